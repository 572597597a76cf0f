"""MOD-Net's baseline and peers: a timm network for each modality, their features side by side."""

from typing import Any

import timm
from torch import Tensor, nn

from oculi.errors import OculiError
from oculi.networks.mod_net import PairedNetwork


class TimmBranch(nn.Module):
    def __init__(self, name: str, shape: tuple[int, ...], *, pretrained: bool) -> None:
        super().__init__()
        config = timm.models.get_pretrained_cfg(name)
        sized: dict[str, Any] = {"img_size": shape[1:]} if config and config.fixed_input_size else {}
        self.body = timm.create_model(
            name, pretrained=pretrained, in_chans=shape[0], features_only=True, out_indices=(-1,), **sized
        )
        self.channels: int = self.body.feature_info.channels()[-1]  # type: ignore[union-attr,operator]

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.body(pixels)[-1]
        return features.permute(0, 3, 1, 2) if getattr(self.body, "output_fmt", "NCHW") == "NHWC" else features


class Concatenation(PairedNetwork):
    def __init__(
        self,
        *,
        classes: int,
        size: int,
        scans: tuple[int, int, int],
        branches: str,
        pretrained: bool,
        branch: str = "resnet34",
    ) -> None:
        if not timm.is_model(branch):
            raise OculiError(f"timm has no network '{branch}'.")

        def build(name: str) -> TimmBranch:
            return TimmBranch(branch, (3, size, size) if name == "image" else scans, pretrained=pretrained)

        super().__init__(build, classes=classes, branches=branches, dff=False)

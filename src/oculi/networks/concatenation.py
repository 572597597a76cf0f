"""MOD-Net's peers: a timm network for each modality, with their features side by side."""

import timm
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.networks.mod_net import PairedNetwork
from oculi.networks.timm_classifier import create_timm_network


class TimmBranch(nn.Module):
    """A timm network up to its last feature map, for inputs of `shape` (channels first)."""

    def __init__(self, name: str, shape: tuple[int, ...], *, pretrained: bool) -> None:
        super().__init__()
        self.body = create_timm_network(
            name,
            shape[1:],
            pretrained=pretrained,
            in_chans=shape[0],
            features_only=True,
            out_indices=(-1,),
        )
        self.channels: int = self.body.feature_info.channels()[-1]

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.body(pixels)[-1]
        has_channels_last = getattr(self.body, "output_fmt", "NCHW") == "NHWC"
        return features.permute(0, 3, 1, 2) if has_channels_last else features


class Concatenation(PairedNetwork):
    """`branch` names the timm network, and `scans` is a volume's (B-scans, depth, width)."""

    def __init__(
        self,
        *,
        num_classes: int,
        size: int,
        scans: tuple[int, int, int],
        branches: str,
        pretrained: bool,
        branch: str = "resnet34",
    ) -> None:
        if not timm.is_model(branch):
            raise OculiError(f"timm has no network '{branch}'.")

        def build(name: str) -> TimmBranch:
            return TimmBranch(
                branch, (3, size, size) if name == "image" else scans, pretrained=pretrained
            )

        super().__init__(build, num_classes=num_classes, branches=branches, dff=False)

"""MOD-Net: diagnosis from a 2D image and an OCT volume, whose B-scans are a branch's channels.

From "Dual-Branch Network with Hybrid Attention for Multimodal Ophthalmic Diagnosis".
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.networks.blocks.dff import DualFeatureFusion
from oculi.networks.classifier import Classifier, Diagnosis, PooledHead
from oculi.networks.residual_branch import ResidualBranch

MODALITIES = ("image", "volume")


class PairedNetwork(Classifier):
    """A branch for each modality, joined by DFF or plain concatenation, under one pooled head.

    `branch` builds the network of a modality, whose `channels` are those of its feature map.
    """

    def __init__(
        self, branch: Callable[[str], Any], *, num_classes: int, branches: str, dff: bool
    ) -> None:
        super().__init__()
        if branches not in (*MODALITIES, "both"):
            raise OculiError(f"branches is image, volume or both, and not '{branches}'.")
        built = {name: branch(name) for name in MODALITIES if branches in (name, "both")}
        channels = next(iter(built.values())).channels
        self.branches = nn.ModuleDict(built)
        # Centred features make 0 an average case, which is what an absent modality counts as. They
        # also let the gate's products learn a label that neither modality predicts alone.
        self.norms = nn.ModuleDict({name: nn.BatchNorm2d(channels, affine=False) for name in built})
        self.fusion = DualFeatureFusion(channels) if dff and branches == "both" else None
        self.head = PooledHead(channels * len(self.branches), num_classes)

    def forward(self, image: Tensor, volume: Tensor, present: Tensor | None = None) -> Tensor:
        """Logits, (batch, classes).

        Args:
            image: (batch, 3, height, width).
            volume: (batch, B-scans, depth, width).
            present: (batch, 2): 1 or 0 for the image and for the volume. Default: both are there.
        """
        return self.diagnose(image, volume, present).logits

    def diagnose(self, image: Tensor, volume: Tensor, present: Tensor | None = None) -> Diagnosis:
        """As `forward`, with maps of (batch, 2, classes, height, width): one for each modality."""
        features = []
        for index, (name, pixels) in enumerate(zip(MODALITIES, (image, volume), strict=True)):
            if name in self.branches:
                own = self.norms[name](self.branches[name](pixels))  # (batch, channels, h, w)
                features.append(
                    own if present is None else own * present[:, index, None, None, None]
                )
        grid = [max(item.shape[axis] for item in features) for axis in (2, 3)]
        features = [nn.functional.interpolate(item, grid, mode="bilinear") for item in features]
        joined = self.fusion(*features) if self.fusion else torch.cat(features, dim=1)
        embedding = joined.mean((2, 3))  # (batch, branches * channels)
        return Diagnosis(self.head(embedding), self._maps(joined), embedding)

    def _maps(self, joined: Tensor) -> Tensor:
        """The head's weights applied to each branch's channels. An unused modality's map is 0."""
        count = len(self.branches)
        parts = zip(joined.chunk(count, dim=1), self.head.weight.chunk(count, dim=1), strict=True)
        maps = [nn.functional.conv2d(part, weight[:, :, None, None]) for part, weight in parts]
        by_name = dict(zip(self.branches, maps, strict=True))
        nothing = torch.zeros_like(maps[0])
        return torch.stack([by_name.get(name, nothing) for name in MODALITIES], dim=1)


class MODNet(PairedNetwork):
    """The network of the paper's figure 2.

    Args:
        num_classes: How many logits it gives.
        slices: The B-scans in each volume.
        branches: `both`, or `image` or `volume` alone.
        ftca: Whether residual blocks have FTCA. This and `dff` are the switches of table 3.
        dff: Whether the branches are joined by DFF, or else concatenated.
        blocks: The residual blocks in each of up to four stages.
        width: The channels of the first stage. Each later one doubles them.
        frozen: The stem and this many stages do not learn, and have no FTCA.

    >>> network = MODNet(num_classes=3, slices=8, blocks=[1, 1], width=8)
    >>> tuple(network(torch.zeros(2, 3, 64, 64), torch.zeros(2, 8, 48, 64)).shape)
    (2, 3)
    """

    def __init__(
        self,
        num_classes: int = 3,
        *,
        slices: int = 16,
        branches: str = "both",
        ftca: bool = True,
        dff: bool = True,
        blocks: Sequence[int] = (3, 4, 6, 3),
        width: int = 64,
        frozen: int = 0,
    ) -> None:
        if not 1 <= len(blocks) <= 4 or min(blocks) < 1:
            raise OculiError(f"MOD-Net has 1 to 4 stages of 1 or more blocks, not {list(blocks)}.")
        if width < 4:
            raise OculiError(f"MOD-Net has a width of 4 or more, not {width}.")
        if not 0 <= frozen <= len(blocks):
            raise OculiError(f"MOD-Net cannot freeze {frozen} of {len(blocks)} stages.")

        def branch(name: str) -> ResidualBranch:
            inputs = 3 if name == "image" else slices
            return ResidualBranch(inputs, blocks=blocks, width=width, ftca=ftca, frozen=frozen)

        super().__init__(branch, num_classes=num_classes, branches=branches, dff=dff)

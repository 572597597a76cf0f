"""MOD-Net: diagnosis from a 2D image and an OCT volume, whose B-scans are the channels of a second branch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.networks.blocks.dff import DualFeatureFusion
from oculi.networks.classifier import Diagnosis, PooledHead
from oculi.networks.residual_branch import ResidualBranch

MODALITIES = ("image", "volume")


class PairedNetwork(nn.Module):
    """A branch for each modality, joined by DFF or plain concatenation, under one pooled head.

    `branch` builds the network of a modality, whose `channels` are those of its feature map.
    """

    def __init__(
        self, branch: Callable[[str], Any], *, classes: int, branches: str, dff: bool
    ) -> None:
        super().__init__()
        built = {name: branch(name) for name in MODALITIES if branches in (name, "both")}
        channels = next(iter(built.values())).channels
        self.branches = nn.ModuleDict(built)
        # Centred features make 0 an average case, which is what an absent modality counts as. They also let
        # the gate's products learn a label that neither modality predicts alone.
        self.norms = nn.ModuleDict({name: nn.BatchNorm2d(channels, affine=False) for name in built})
        self.fusion = DualFeatureFusion(channels) if dff and branches == "both" else None
        self.head = PooledHead(channels * len(self.branches), classes)

    def forward(self, image: Tensor, volume: Tensor, present: Tensor) -> Diagnosis:
        """`present` is (batch, 2): 1 or 0 for the image and for the volume.

        The maps are (batch, 2, classes, height, width): the evidence in each modality.
        """
        features = [
            self.norms[name](self.branches[name](pixels)) * present[:, index, None, None, None]
            for index, (name, pixels) in enumerate(zip(MODALITIES, (image, volume), strict=True))
            if name in self.branches
        ]
        grid = [max(item.shape[axis] for item in features) for axis in (2, 3)]
        features = [nn.functional.interpolate(item, grid, mode="bilinear") for item in features]
        joined = self.fusion(*features) if self.fusion else torch.cat(features, dim=1)
        weights = self.head.weight.reshape(-1, len(features), features[0].shape[1], 1, 1)
        maps = [
            nn.functional.conv2d(part, weights[:, i])
            for i, part in enumerate(joined.chunk(len(features), 1))
        ]
        if len(maps) == 1:
            maps.insert(int("image" in self.branches), torch.zeros_like(maps[0]))
        embedding = joined.mean((2, 3))
        return Diagnosis(self.head(embedding), torch.stack(maps, dim=1), embedding)


class MODNet(PairedNetwork):
    """Figure 2. `ftca` and `dff` switch off one addition each, for the paper's ablation."""

    def __init__(
        self,
        *,
        classes: int,
        scans: tuple[int, int, int],
        branches: str = "both",
        ftca: bool = True,
        dff: bool = True,
        blocks: Sequence[int] = (3, 4, 6, 3),
        width: int = 64,
        frozen: int = 0,
    ) -> None:
        if (
            not 1 <= len(blocks) <= 4
            or min(blocks) < 1
            or width < 4
            or not 0 <= frozen <= len(blocks)
        ):
            raise OculiError(
                "MOD-Net has 1 to 4 stages of 1 or more blocks, a width of 4 or more, and no more frozen than stages."
            )

        def branch(name: str) -> ResidualBranch:
            inputs = 3 if name == "image" else scans[0]
            return ResidualBranch(inputs, blocks=blocks, width=width, ftca=ftca, frozen=frozen)

        super().__init__(branch, classes=classes, branches=branches, dff=dff)

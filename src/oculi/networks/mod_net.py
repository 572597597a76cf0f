"""MOD-Net: diagnosis from a 2D image and an OCT volume, whose B-scans are the channels of a second branch."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from oculi.errors import OculiError
from oculi.networks.blocks.dff import DualFeatureFusion
from oculi.networks.classifier import Diagnosis, PooledHead
from oculi.networks.residual_branch import ResidualBranch

MODALITIES = ("image", "volume")


class PairedNetwork(nn.Module):
    """A branch for each modality, joined by DFF or plain concatenation, under one pooled head.

    `branch` builds a network from its number of input channels, and says how many its feature map has.
    """

    def __init__(
        self, branch: Callable[[int], tuple[nn.Module, int]], *, classes: int, slices: int, branches: str, dff: bool
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleDict()
        for name, inputs in zip(MODALITIES, (3, slices), strict=True):
            if branches in (name, "both"):
                self.branches[name], channels = branch(inputs)
        self.fusion = DualFeatureFusion(channels) if dff and branches == "both" else None
        self.head = PooledHead(channels * len(self.branches), classes)

    def forward(self, image: Tensor, volume: Tensor, present: Tensor) -> Diagnosis:
        """`present` is (batch, 2): 1 or 0 for the image and for the volume.

        The maps are (batch, 2, classes, height, width): the evidence in each modality.
        """
        features = [
            self.branches[name](pixels) * present[:, index, None, None, None]
            for index, (name, pixels) in enumerate(zip(MODALITIES, (image, volume), strict=True))
            if name in self.branches
        ]
        grid = [max(item.shape[axis] for item in features) for axis in (2, 3)]
        features = [nn.functional.interpolate(item, grid, mode="bilinear") for item in features]
        joined = self.fusion(*features) if self.fusion else torch.cat(features, dim=1)
        parts = zip(joined.chunk(len(features), 1), self.head.weight.chunk(len(features), 1), strict=True)
        maps = [nn.functional.conv2d(part, weight[:, :, None, None]) for part, weight in parts]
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
        slices: int,
        branches: str = "both",
        ftca: bool = True,
        dff: bool = True,
        blocks: Sequence[int] = (3, 4, 6, 3),
        width: int = 64,
        frozen: int = 0,
    ) -> None:
        if not 1 <= len(blocks) <= 4 or min(blocks) < 1 or width < 4 or not 0 <= frozen <= len(blocks):
            raise OculiError(
                "MOD-Net has 1 to 4 stages of 1 or more blocks, a width of 4 or more, and no more frozen than stages."
            )

        def branch(inputs: int) -> tuple[nn.Module, int]:
            network = ResidualBranch(inputs, blocks=blocks, width=width, ftca=ftca, frozen=frozen)
            return network, network.channels

        super().__init__(branch, classes=classes, slices=slices, branches=branches, dff=dff)

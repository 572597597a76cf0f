"""ImageNet weights for MOD-Net's branches."""

from collections.abc import Sequence
from pathlib import Path

import timm
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.networks.mod_net import MODNet
from oculi.networks.residual_branch import ResidualBranch
from oculi.networks.transfer import start_additions_as_identity
from oculi.networks.weights_file import read_weights

DONORS = {(3, 4, 6, 3): "resnet34.a1_in1k", (2, 2, 2, 2): "resnet18.a1_in1k"}
_PARTS = {
    "first": ("conv1", "bn1"),
    "second": ("conv2", "bn2"),
    "shortcut": ("downsample.0", "downsample.1"),
}


def load_resnet(network: MODNet, file: Path | None = None) -> None:
    """Fill each branch from a ResNet, in a file or downloaded. The rest starts as the identity."""
    start_additions_as_identity(network)
    weights = None
    for name, branch in network.branches.items():
        assert isinstance(branch, ResidualBranch)
        weights = weights or _read(branch, file)
        try:
            _copy(branch, weights, colour=name == "image")
        except (KeyError, RuntimeError):
            raise OculiError(
                "These weights do not fit: MOD-Net takes a ResNet of its own blocks and width."
            ) from None


def donor_for(blocks: Sequence[int]) -> str | None:
    """The ImageNet ResNet whose first stages have these numbers of blocks."""
    fitting = (name for plan, name in DONORS.items() if plan[: len(blocks)] == tuple(blocks))
    return next(fitting, None)


def _read(branch: ResidualBranch, file: Path | None) -> dict[str, Tensor]:
    if file:
        return read_weights(file)
    donor = donor_for([len(list(stage.children())) for stage in branch.stages])
    if donor is None:
        raise OculiError(
            "ImageNet weights fit blocks = [3, 4, 6, 3] or [2, 2, 2, 2], or their first stages."
        )
    return timm.create_model(donor, pretrained=True).state_dict()


def _copy(branch: ResidualBranch, weights: dict[str, Tensor], *, colour: bool) -> None:
    def fill(layer: nn.Module, source: str) -> None:
        layer.load_state_dict({key: weights[f"{source}.{key}"] for key in layer.state_dict()})

    branch.stem.imitate(weights["conv1.weight"], colour=colour)
    fill(branch.stem.pointwise.norm, "bn1")
    for number, stage in enumerate(branch.stages, start=1):
        for index, block in enumerate(stage.children()):
            for part, sources in _PARTS.items():
                for layer, source in zip(
                    block.get_submodule(part).children(), sources, strict=False
                ):
                    fill(layer, f"layer{number}.{index}.{source}")

"""One branch of MOD-Net: a separable stem, then stages of residual blocks with FTCA (section 3.1)."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.blocks.ftca import FTCA
from oculi.networks.blocks.separable_stem import SeparableStem


class ResidualBlock(nn.Module):
    """Equations 1 and 2."""

    def __init__(self, inputs: int, outputs: int, *, stride: int, ftca: bool) -> None:
        super().__init__()
        self.first = ConvNorm(inputs, outputs, kernel=3, stride=stride, activation=nn.ReLU)
        self.second = ConvNorm(outputs, outputs, kernel=3)
        self.shortcut = ConvNorm(inputs, outputs, stride=stride) if stride > 1 else nn.Identity()
        self.ftca = FTCA(outputs) if ftca else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return (self.shortcut(features) + self.ftca(self.second(self.first(features)))).relu()


class ResidualBranch(nn.Module):
    """The stem and the first `frozen` stages do not learn, if there are any such stages.

    They have no FTCA, which would stay the identity.
    """

    def __init__(
        self, inputs: int, *, blocks: Sequence[int], width: int, ftca: bool, frozen: int
    ) -> None:
        super().__init__()
        self.stem = SeparableStem(inputs, width)
        self.stages, self.channels = nn.Sequential(), width
        for number, count in enumerate(blocks):
            stage = nn.Sequential()
            for index in range(count):
                stride, attends = 2 if number and not index else 1, ftca and number >= frozen
                stage.append(
                    ResidualBlock(
                        self.channels, self.channels * stride, stride=stride, ftca=attends
                    )
                )
                self.channels *= stride
            self.stages.append(stage)
        self.fixed = [self.stem, *list(self.stages)[:frozen]] if frozen else []
        for module in self.fixed:
            module.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.fixed:
            module.eval()  # batch norm keeps its statistics too
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        return self.stages(self.stem(pixels))

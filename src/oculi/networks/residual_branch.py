"""One branch of MOD-Net: a separable stem, then residual blocks with FTCA (section 3.1)."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.blocks.ftca import FTCA
from oculi.networks.blocks.separable_stem import SeparableStem


class ResidualBlock(nn.Module):
    """ResNet's basic block with FTCA on its residual: MOD-Net, equations 1 and 2.

    >>> import torch
    >>> tuple(ResidualBlock(8, 16, stride=2)(torch.zeros(2, 8, 6, 6)).shape)
    (2, 16, 3, 3)
    """

    def __init__(self, inputs: int, outputs: int, *, stride: int = 1, ftca: bool = True) -> None:
        super().__init__()
        self.first = ConvNorm(inputs, outputs, kernel=3, stride=stride, activation=nn.ReLU)
        self.second = ConvNorm(outputs, outputs, kernel=3)
        keeps_shape = stride == 1 and inputs == outputs
        self.shortcut = nn.Identity() if keeps_shape else ConvNorm(inputs, outputs, stride=stride)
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
        self.stages = nn.Sequential()
        self.channels = width
        for number, count in enumerate(blocks):
            stage = nn.Sequential()
            for index in range(count):
                stride = 2 if number > 0 and index == 0 else 1
                attends = ftca and number >= frozen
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

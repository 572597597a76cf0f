"""The convolution, batch norm and activation unit that every network here is made of."""

from torch import nn


class ConvNorm(nn.Sequential):
    """A size-preserving convolution, batch norm and, if given, an activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        activation: type[nn.Module] | None = None,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
        )
        self.norm = nn.BatchNorm2d(outputs)
        if activation:
            self.activation = activation()

"""The inverted residual, and the hybrid attention (HAIR) block: WHA-Net, section 3.3."""

from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.blocks.excitation import SpatialChannelExcitation


class InvertedResidual(nn.Module):
    """Expand, filter depthwise, project, and add the input where the shapes allow.

    As it stands it is MobileNetV2's block. `attention` adds scSE after the depthwise filter, and
    `activated_projection` ends the projection with the activation. HAIR has both.

    >>> import torch
    >>> block = InvertedResidual(16, 32, stride=2, attention=True)
    >>> tuple(block(torch.zeros(2, 16, 8, 8)).shape)
    (2, 32, 4, 4)
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        stride: int = 1,
        expansion: int = 4,
        activation: type[nn.Module] = nn.SiLU,
        attention: bool = False,
        activated_projection: bool = False,
    ) -> None:
        super().__init__()
        hidden = inputs * expansion
        self.expand = (
            ConvNorm(inputs, hidden, activation=activation) if expansion > 1 else nn.Identity()
        )
        self.depthwise = ConvNorm(
            hidden, hidden, kernel=3, stride=stride, groups=hidden, activation=activation
        )
        self.attention = (
            SpatialChannelExcitation(hidden, reduction=6) if attention else nn.Identity()
        )
        self.project = ConvNorm(
            hidden, outputs, activation=activation if activated_projection else None
        )
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        wide = self.depthwise(self.expand(features))  # (batch, hidden, height, width)
        result = self.project(self.attention(wide))  # (batch, outputs, height, width)
        return result + features if self.has_shortcut else result


class HAIR(InvertedResidual):
    """The hybrid attention inverted residual of figure 5.

    >>> import torch
    >>> tuple(HAIR(16, 16)(torch.zeros(2, 16, 8, 8)).shape)
    (2, 16, 8, 8)
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        stride: int = 1,
        expansion: int = 4,
        activation: type[nn.Module] = nn.SiLU,
    ) -> None:
        super().__init__(
            inputs,
            outputs,
            stride=stride,
            expansion=expansion,
            activation=activation,
            attention=True,
            activated_projection=True,
        )

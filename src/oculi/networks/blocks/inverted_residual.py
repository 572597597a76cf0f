"""The inverted residual, and with scSE the hybrid attention (HAIR) block: WHA-Net, section 3.3."""

from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.blocks.excitation import SpatialChannelExcitation


class InvertedResidual(nn.Module):
    """Expand, filter depthwise, attend if `attention`, project, and add the input where shapes allow."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        stride: int,
        expansion: int,
        activation: type[nn.Module],
        attention: bool,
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
        self.project = ConvNorm(hidden, outputs)
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        result = self.project(self.attention(self.depthwise(self.expand(features))))
        return result + features if self.has_shortcut else result

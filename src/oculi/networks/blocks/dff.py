"""Dual feature fusion (DFF): MOD-Net, section 3.3."""

import math

import torch
from torch import Tensor, nn

from oculi.networks.blocks.channel_spatial import ChannelSpatialAttention
from oculi.networks.blocks.convolution import ConvNorm


class MultiScale(nn.Module):
    """The sum of grouped convolutions at three scales, and of a summary of the whole map.

    A photograph and a B-scan show different planes, so a sign in one must reach every place in
    the other.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        groups = math.gcd(inputs, outputs, 16)
        self.scales = nn.ModuleList(
            ConvNorm(inputs, outputs, kernel=kernel, groups=groups) for kernel in (1, 3, 5)
        )
        self.whole = ConvNorm(inputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        small, middle, large = (scale(features) for scale in self.scales)
        return small + middle + large + self.whole(features.amax((2, 3), keepdim=True))


class DualFeatureFusion(nn.Module):
    """A gate shares each channel of each place between the modalities. Attention then refines it.

    The gated maps are joined side by side, not summed, so that each keeps its own heat map.

    >>> tuple(DualFeatureFusion(16)(torch.zeros(2, 16, 4, 4), torch.zeros(2, 16, 4, 4)).shape)
    (2, 32, 4, 4)
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 4, 16)
        self.image = MultiScale(channels, hidden)
        self.volume = MultiScale(channels, hidden)
        self.gate = nn.Conv2d(hidden, channels, 1)
        self.attention = ChannelSpatialAttention(2 * channels)

    def forward(self, image: Tensor, volume: Tensor) -> Tensor:
        """Two maps of (batch, channels, height, width) to one with twice the channels."""
        gate = self.gate((self.image(image) + self.volume(volume)).relu()).sigmoid()  # equation 13
        return self.attention(2 * torch.cat([gate * image, (1 - gate) * volume], dim=1))

    def start_as_identity(self) -> None:
        """It is then plain concatenation."""
        self.attention.start_as_identity()
        for parameter in self.gate.parameters():
            nn.init.zeros_(parameter)

"""Frequency-domain transform convolutional attention (FTCA): MOD-Net, section 3.2."""

from torch import Tensor, nn

from oculi.networks.blocks.channel_spatial import ChannelSpatialAttention
from oculi.networks.blocks.fourier import FourierConvolution


class FTCA(nn.Module):
    """The product of a feature map's channel, spatial and frequency attention.

    >>> import torch
    >>> tuple(FTCA(8)(torch.zeros(2, 8, 5, 6)).shape)
    (2, 8, 5, 6)
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.attention = ChannelSpatialAttention(channels)
        self.fourier = FourierConvolution(channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.attention(features) * (2 * self.fourier(features).sigmoid())

    def start_as_identity(self) -> None:
        self.attention.start_as_identity()
        nn.init.zeros_(self.fourier.norm.weight)
        nn.init.zeros_(self.fourier.norm.bias)

"""Concurrent spatial and channel squeeze and excitation (scSE): WHA-Net, section 3.3."""

from torch import Tensor, nn
from torch.nn import functional


class SpatialChannelExcitation(nn.Module):
    """Reweight a feature map by channel and by position.

    >>> import torch
    >>> tuple(SpatialChannelExcitation(12)(torch.zeros(2, 12, 5, 6)).shape)
    (2, 12, 5, 6)
    """

    def __init__(self, channels: int, *, reduction: int = 6) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(channels, channels // reduction, 1)
        self.excite = nn.Conv2d(channels // reduction, channels, 1)
        self.spatial = nn.Conv2d(channels, 1, 1)

    def forward(self, features: Tensor) -> Tensor:
        hidden = functional.silu(self.squeeze(features.mean((2, 3), keepdim=True)))
        by_channel = functional.hardsigmoid(self.excite(hidden))  # (batch, channels, 1, 1)
        by_position = functional.hardsigmoid(self.spatial(features))  # (batch, 1, height, width)
        return features * (by_channel + by_position)

    def start_as_identity(self) -> None:
        """Both gates then give a half."""
        for parameter in (*self.excite.parameters(), *self.spatial.parameters()):
            nn.init.zeros_(parameter)

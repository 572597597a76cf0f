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
        # Pooling, and gating twice, keep the memory layout. `mean` and a sum of the gates do not,
        # and train a third as fast.
        means = functional.avg_pool2d(features, features.shape[2:])  # (batch, channels, 1, 1)
        hidden = functional.silu(self.squeeze(means))
        by_channel = functional.hardsigmoid(self.excite(hidden))  # (batch, channels, 1, 1)
        by_position = functional.hardsigmoid(self.spatial(features))  # (batch, 1, height, width)
        return features * by_channel + features * by_position

    def start_as_identity(self) -> None:
        """Both gates then give a half."""
        for parameter in (*self.excite.parameters(), *self.spatial.parameters()):
            nn.init.zeros_(parameter)

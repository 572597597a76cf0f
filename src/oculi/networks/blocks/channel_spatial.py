"""Channel attention, then spatial attention: MOD-Net, equations 9 to 12."""

import torch
from torch import Tensor, nn


class ChannelSpatialAttention(nn.Module):
    """Reweight a feature map by channel, and then by position.

    Each gate is doubled, so that an undecided one passes its input unchanged.

    >>> tuple(ChannelSpatialAttention(8)(torch.zeros(2, 8, 5, 6)).shape)
    (2, 8, 5, 6)
    """

    def __init__(self, channels: int, *, reduction: int = 16) -> None:
        super().__init__()
        hidden = max(channels // reduction, 8)
        self.squeeze = nn.Linear(channels, hidden)
        self.excite = nn.Linear(hidden, channels, bias=False)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        pooled = torch.stack([features.mean((2, 3)), features.amax((2, 3))])  # (2, batch, channels)
        by_channel = self.excite(self.squeeze(pooled).relu()).sum(0).sigmoid()  # equation 9
        features = features * (2 * by_channel)[:, :, None, None]  # equation 10
        pooled = torch.stack([features.mean(1), features.amax(1)], dim=1)  # (batch, 2, h, w)
        return features * (2 * self.spatial(pooled).sigmoid())  # equations 11 and 12

    def start_as_identity(self) -> None:
        nn.init.zeros_(self.excite.weight)
        nn.init.zeros_(self.spatial.weight)

"""The wavelet convolution (WTC) block: WHA-Net, section 3.2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

HAAR = 0.5 * torch.tensor(
    [[[1, 1], [1, 1]], [[1, 1], [-1, -1]], [[1, -1], [1, -1]], [[1, -1], [-1, 1]]]
)
"""Equation 1: the LL, LH, HL and HH filters."""


def _filters(channels: int, like: Tensor) -> Tensor:
    return HAAR.to(like).repeat(channels, 1, 1).unsqueeze(1)  # (4 * channels, 1, 2, 2)


def haar_transform(features: Tensor) -> Tensor:
    """Equation 2. Channel c gives channels 4c to 4c + 3 at half the size: LL, LH, HL, HH."""
    channels = features.shape[1]
    return functional.conv2d(features, _filters(channels, features), stride=2, groups=channels)


def inverse_haar_transform(bands: Tensor) -> Tensor:
    channels = bands.shape[1] // 4
    return functional.conv_transpose2d(bands, _filters(channels, bands), stride=2, groups=channels)


class WaveletConvolution(nn.Module):
    """Convolve each Haar sub-band at two levels, and add the result to a 1 x 1 convolution.

    The height and width must be multiples of 2 ** `levels`.

    >>> tuple(WaveletConvolution(4)(torch.zeros(2, 4, 8, 8)).shape)
    (2, 4, 8, 8)
    """

    def __init__(self, channels: int, *, levels: int = 2) -> None:
        super().__init__()
        bands = 4 * channels
        self.base = nn.Conv2d(channels, channels, 1, bias=False)
        self.band_filters = nn.ModuleList(
            nn.Conv2d(bands, bands, 3, padding=1, groups=bands, bias=False) for _ in range(levels)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.base(features) + self._reconstruct(features, level=0)  # equations 5 and 7

    def filter_bands(self, low: Tensor, level: int) -> Tensor:
        bands = haar_transform(low)  # equation 3: (batch, 4 * channels, height / 2, width / 2)
        return inverse_haar_transform(self.band_filters[level](bands))  # equations 4 and 6

    def _reconstruct(self, low: Tensor, level: int) -> Tensor:
        result = self.filter_bands(low, level)
        if level + 1 == len(self.band_filters):
            return result
        # LL is twice a 2 x 2 mean, and what is added to it comes back halved and repeated.
        # The two factors cancel.
        deeper = self._reconstruct(functional.avg_pool2d(low, 2), level + 1)
        return result + functional.interpolate(deeper, scale_factor=2.0)

    def start_as_identity(self) -> None:
        nn.init.dirac_(self.base.weight)
        for weight in self.band_filters.parameters():
            nn.init.zeros_(weight)

"""Fast Fourier convolution: MOD-Net, equations 7 and 8, after Chi et al. (2020)."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm


@lru_cache
def _matrices(height: int, width: int) -> tuple[NDArray[np.float64], ...]:
    """Orthonormal DFTs: the real one of a row, the complex one of a column, the first's inverse."""
    row = np.fft.rfft(np.eye(width), norm="ortho")
    bins = np.eye(width // 2 + 1)
    back = np.fft.irfft(np.vstack([bins, 1j * bins]), width, norm="ortho")
    column = np.fft.fft(np.eye(height), norm="ortho")
    real = np.stack([column.real, -column.imag], -1)
    imaginary = np.stack([column.imag, column.real], -1)
    return (
        np.hstack([row.real, row.imag]),
        np.vstack([real, imaginary]).reshape(2 * height, 2 * height),
        back,
    )


class SpectralTransform(nn.Module):
    """A 1 x 1 convolution of the 2D Fourier transform, by which every place sees every other.

    The transforms are products with DFT matrices, which run in any precision and export as MatMul.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = ConvNorm(2 * channels, 2 * channels, activation=nn.ReLU)

    def forward(self, features: Tensor) -> Tensor:
        batch, channels, height, width = features.shape
        row, column, back = (features.new_tensor(matrix) for matrix in _matrices(height, width))
        spectrum = column @ (features @ row).reshape(batch, channels, 2 * height, -1)
        # Each channel's real and imaginary parts become two channels.
        spectrum = self.mix(spectrum.reshape(batch, 2 * channels, height, -1))
        rows = column.T @ spectrum.reshape(batch, channels, 2 * height, -1)
        return rows.reshape(batch, channels, height, -1) @ back


class FourierConvolution(nn.Module):
    """Local and global channels that feed each other. A quarter of the channels are global.

    >>> tuple(FourierConvolution(8)(torch.zeros(2, 8, 5, 6)).shape)
    (2, 8, 5, 6)
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        wide = channels // 4  # the global ones
        local = channels - wide
        self.groups = [local, wide]
        self.local_to_local = nn.Conv2d(local, local, 3, padding=1, groups=local, bias=False)
        self.global_to_local = nn.Conv2d(wide, local, 1, bias=False)
        self.local_to_global = nn.Conv2d(local, wide, 1, bias=False)
        self.global_to_global = SpectralTransform(wide)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, features: Tensor) -> Tensor:
        local, wide = features.split(self.groups, dim=1)
        to_local = self.local_to_local(local) + self.global_to_local(wide)  # equation 7
        to_global = self.local_to_global(local) + self.global_to_global(wide)  # equation 8
        return self.norm(torch.cat([to_local, to_global], dim=1))

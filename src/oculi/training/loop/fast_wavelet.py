"""The wavelet block in a form with the same outputs and gradients, which trains faster on a CPU.

torch has no quick CPU kernel for the Haar filters' grouped convolutions. The plain form remains
the definition, and is what gets exported.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.networks.blocks.wavelet import WaveletConvolution


def use_fast_wavelets(network: nn.Module) -> None:
    """Replace each wavelet block inside `network`. Its parameters and their names stay."""
    for name, block in list(network.named_modules()):
        if isinstance(block, WaveletConvolution):
            network.set_submodule(name, FastWaveletConvolution(block))


class FastWaveletConvolution(WaveletConvolution):
    """Takes over the layers of a plain block, and computes the Haar transforms by sums."""

    def __init__(self, plain: WaveletConvolution) -> None:
        super().__init__(plain.base.in_channels)
        self.base = plain.base
        self.band_filters = plain.band_filters

    def filter_bands(self, low: Tensor, level: int) -> Tensor:
        # The plain block orders its filters by channel and then band. Here it is the other way.
        weight = self.band_filters[level].get_parameter("weight")  # (4 * channels, 1, 3, 3)
        weight = weight.unflatten(0, (-1, 4)).transpose(0, 1).flatten(0, 1)
        bands = _DoubledHaar.apply(low, False)  # (batch, 4 * channels, height / 2, width / 2)
        # Each of the two transforms doubles its input.
        filtered = functional.conv2d(bands, weight / 4, padding=1, groups=len(weight))
        return _DoubledHaar.apply(filtered, True)


class _DoubledHaar(torch.autograd.Function):
    """Twice the Haar transform, or twice its inverse.

    Each is the other's transpose, and so gives the other's gradient.
    """

    @staticmethod
    def forward(context: Any, source: Tensor, inverse: bool) -> Tensor:
        context.inverse = inverse
        source = source.permute(0, 2, 3, 1)
        batch, height, width, channels = source.shape
        if inverse:
            result = source.new_empty(batch, 2 * height, 2 * width, channels // 4)
            a, b, c, d = _bands(source)
            targets = _corners(result)
        else:
            result = source.new_empty(batch, height // 2, width // 2, 4 * channels)
            a, b, c, d = _corners(source)
            targets = _bands(result)
        for index, (upper, lower) in enumerate([(a + b, c + d), (a - b, c - d)]):
            torch.add(upper, lower, out=targets[2 * index])
            torch.sub(upper, lower, out=targets[2 * index + 1])
        return result.permute(0, 3, 1, 2)  # (batch, channels, height, width)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _DoubledHaar.apply(gradient, not context.inverse), None


def _bands(values: Tensor) -> tuple[Tensor, ...]:
    """Views of LL, LH, HL and HH in (batch, height, width, 4 * channels)."""
    return values.chunk(4, dim=3)


def _corners(values: Tensor) -> tuple[Tensor, ...]:
    """Views of the four pixels of each 2 x 2 block in (batch, height, width, channels)."""
    return tuple(values[:, y::2, x::2] for y in (0, 1) for x in (0, 1))

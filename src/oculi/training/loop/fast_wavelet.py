"""The wavelet block in a form with the same outputs and gradients, which trains faster on a CPU.

torch has no quick CPU kernel for the Haar filters' grouped convolutions. The plain form remains the definition, and
is what gets exported.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.networks.blocks.wavelet import WaveletConvolution


def use_fast_wavelets(network: nn.Module) -> None:
    """Change how `network` computes, and none of its parameters or their names."""
    for module in network.modules():
        if isinstance(module, WaveletConvolution):
            module.__class__ = _FastWavelet


class _FastWavelet(WaveletConvolution):
    def filter_bands(self, low: Tensor, level: int) -> Tensor:
        """Each band's channels lie side by side here. The two transforms' halvings go into the weights."""
        weight = self.band_filters[level].get_parameter("weight")
        weight = weight.unflatten(0, (-1, 4)).transpose(0, 1).flatten(0, 1) / 4
        bands = functional.conv2d(
            _Butterfly.apply(low, False), weight, padding=1, groups=len(weight)
        )
        return _Butterfly.apply(bands, True)


class _Butterfly(torch.autograd.Function):
    """Twice the Haar transform, or twice its inverse. Each is the other's transpose, and so gives its gradient."""

    @staticmethod
    def forward(context: Any, source: Tensor, inverse: bool) -> Tensor:
        context.inverse = inverse
        source = source.permute(0, 2, 3, 1)
        batch, height, width, channels = source.shape
        shape = (
            (2 * height, 2 * width, channels // 4)
            if inverse
            else (height // 2, width // 2, 4 * channels)
        )
        result = source.new_empty(batch, *shape)
        a, b, c, d = _quarters(source, are_bands=inverse)
        targets = _quarters(result, are_bands=not inverse)
        for index, (upper, lower) in enumerate([(a + b, c + d), (a - b, c - d)]):
            torch.add(upper, lower, out=targets[2 * index])
            torch.sub(upper, lower, out=targets[2 * index + 1])
        return result.permute(0, 3, 1, 2)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Butterfly.apply(gradient, not context.inverse), None


def _quarters(values: Tensor, *, are_bands: bool) -> tuple[Tensor, ...]:
    """Views of the four bands, or of the four pixels of each 2 x 2 block."""
    return (
        values.chunk(4, dim=3)
        if are_bands
        else tuple(values[:, y::2, x::2] for y in (0, 1) for x in (0, 1))
    )

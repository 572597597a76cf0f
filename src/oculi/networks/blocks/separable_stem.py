"""The depthwise-separable stem: MOD-Net's stage 0."""

import math

import torch
from torch import Tensor, nn

from oculi.networks.blocks.convolution import ConvNorm

BASIS = 32
"""This many 7 x 7 filters span nearly all of an ImageNet ResNet's first layer."""


class SeparableStem(nn.Sequential):
    """A few 7 x 7 filters on each input channel, a 1 x 1 convolution across them, a max pool.

    >>> tuple(SeparableStem(3, 16)(torch.zeros(2, 3, 32, 32)).shape)
    (2, 16, 8, 8)
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        filters = min(math.ceil(1.5 * outputs / inputs), BASIS)
        self.depthwise = nn.Conv2d(inputs, inputs * filters, 7, 2, 3, groups=inputs, bias=False)
        self.pointwise = ConvNorm(inputs * filters, outputs, activation=nn.ReLU)
        self.pool = nn.MaxPool2d(3, 2, 1)

    @torch.no_grad()
    def imitate(self, weight: Tensor, *, colour: bool) -> None:
        """Factor a plain (outputs, 3, 7, 7) convolution by its singular vectors.

        A colour channel gets a basis of its own. B-scans take turns at the basis of the filters
        summed over colour, so a run of like B-scans gives the answer to one grey picture.
        """
        count = self.depthwise.out_channels
        if colour:
            factors = [_factor(weight[:, channel], count // 3) for channel in range(3)]
            mixes = torch.cat([mix for mix, _ in factors], dim=1)  # (outputs, count)
            filters = torch.cat([basis for _, basis in factors])  # (count, 49)
        else:
            mixes, filters = _factor(weight.sum(1), BASIS)
            turns = torch.arange(count) % BASIS
            mixes = mixes[:, turns] / turns.bincount()[turns]
            filters = filters[turns]
        self.depthwise.weight.copy_(filters.view_as(self.depthwise.weight))
        self.pointwise.conv.weight.copy_(mixes[:, :, None, None])


def _factor(weight: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """The factors that err least on pictures, whose neighbouring pixels are alike."""
    places = torch.cartesian_prod(torch.arange(7.0), torch.arange(7.0))
    colouring = torch.linalg.cholesky(0.9 ** torch.cdist(places, places))
    left = torch.linalg.svd(weight.flatten(1) @ colouring, full_matrices=False)[0][:, :rank]
    return left, left.T @ weight.flatten(1)

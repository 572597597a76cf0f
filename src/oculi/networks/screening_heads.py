"""Two small outputs beside a classifier's answer: what hides the disc, and a fine heat map."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.models.spec import Obstacle
from oculi.networks.blocks.convolution import ConvNorm

WIDTH = 48


class Inspection(NamedTuple):
    maps: Tensor  # (batch, classes, size / 8, size / 8): z-scores of how much each place matters
    lost_detail: Tensor  # (batch,): the share of the disc's fine detail that the picture lost
    obstacles: Tensor  # (batch, obstacles): logits for what it was lost to


class ScreeningHeads(nn.Module):
    """Reads a classifier's features at strides 4, 8, 16 and 32, whose `channels` are given.

    It learns after the classifier has, from features that no longer change, so it cannot alter an
    answer. Until then its parameters are frozen.
    """

    def __init__(self, channels: Sequence[int], *, classes: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            ConvNorm(count, WIDTH, activation=nn.ReLU) for count in channels
        )
        self.maps = nn.Sequential(*_mixing(), *_mixing(), nn.Conv2d(WIDTH, classes, 1))
        self.quality = nn.Sequential(*_mixing(stride=2), *_mixing(stride=2))
        self.verdict = nn.Sequential(
            nn.Linear(2 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, 1 + len(Obstacle))
        )
        self.requires_grad_(False)

    def forward(self, levels: Sequence[Tensor]) -> Inspection:
        finest, fine, coarse, coarsest = (
            lateral(level) for lateral, level in zip(self.laterals, levels, strict=True)
        )
        joined = functional.avg_pool2d(finest, 2) + fine + _doubled(coarse + _doubled(coarsest))
        quality = self.quality(joined)  # (batch, WIDTH, size / 32, size / 32)
        verdict = self.verdict(torch.cat([quality.mean((2, 3)), quality.amax((2, 3))], dim=1))
        maps = self.maps(joined)
        maps = maps - maps.mean((2, 3), keepdim=True)
        return Inspection(
            maps=maps / (maps.square().mean((2, 3), keepdim=True) + 1e-6).sqrt(),
            lost_detail=verdict[:, 0].sigmoid(),
            obstacles=verdict[:, 1:],
        )


def _mixing(*, stride: int = 1) -> list[nn.Module]:
    """A depthwise-separable convolution."""
    return [
        ConvNorm(WIDTH, WIDTH, kernel=3, stride=stride, groups=WIDTH),
        ConvNorm(WIDTH, WIDTH, activation=nn.ReLU),
    ]


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")

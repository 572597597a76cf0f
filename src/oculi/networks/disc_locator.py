"""The disc locator: a grid of cells that each say whether the disc is there, and give a box."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.networks.blocks.convolution import ConvNorm
from oculi.networks.wha_net import PLANS


class DiscLocator(nn.Module):
    """MobileNetV2 to stride 16, joined with its stride 8 features and a summary of the picture.

    The output is (batch, 5, size / 8, size / 8): a logit, where 0 ties with "no disc here", then
    the box's cx, cy, width and height as fractions of the input's side.
    """

    def __init__(self, *, size: int) -> None:
        super().__init__()
        plan = PLANS["mobilenet"]
        channels = plan.stem
        stages = []
        for stage in plan.stages[:5]:
            stages.append(nn.Sequential(*stage.residuals(channels, attention=False)))
            channels = stage.channels
        self.fine = nn.Sequential(plan.first_convolution(), *stages[:3])
        self.coarse = nn.Sequential(*stages[3:])
        self.lateral = ConvNorm(plan.stages[2].channels, channels)
        self.context = nn.Conv2d(channels, channels, 1)
        self.head = nn.Sequential(
            ConvNorm(channels, channels, kernel=5, groups=channels, activation=nn.ReLU6),
            ConvNorm(channels, 64, activation=nn.ReLU6),
            nn.Conv2d(64, 5, 1),
        )
        steps = (torch.arange(size // 8) + 0.5) / (size // 8)
        self.cells: Tensor
        self.register_buffer(
            "cells", torch.stack(torch.meshgrid(steps, steps, indexing="xy")), persistent=False
        )

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        coarse = self.coarse(fine)
        coarse = coarse + self.context(coarse.mean((2, 3), keepdim=True))
        joined = self.lateral(fine) + functional.interpolate(coarse, scale_factor=2.0)
        logit, offset, log_size = self.head(joined).float().split([1, 2, 2], dim=1)
        return torch.cat(
            [logit - 4, self.cells + 0.1 * offset, 0.25 * (0.5 * log_size).exp()], dim=1
        )

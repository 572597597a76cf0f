"""Teaching a trained classifier's screening heads: gradability and the heat map."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from oculi.core.arrays import Floats, Pixels
from oculi.core.disc import Disc
from oculi.models.preprocessing import flatten
from oculi.models.spec import Obstacle, QualityLimits
from oculi.networks.wha_net import WHANet
from oculi.pipeline.quality import measure_quality
from oculi.training.data.augmentation.obstacles import obscure
from oculi.training.data.augmentation.retouching import radial_weight
from oculi.training.data.sampling import batches_on, best_device
from oculi.training.data.views import DiscViews
from oculi.training.loop.precision import bfloat16_where_native
from oculi.training.tasks.task import Batch, Sample, Task

LEARNING_RATE = 4e-3
OBSCURED_SHARE = 0.7
HIDDEN_SHARES = (0.14, 0.26)
"""How much of a picture the heat map is asked to point at."""
SMOOTHNESS = 0.15
"""Keeps a heat map to patches. Scattered dots would confuse the network, and explain nothing."""
DISTINCTNESS = 0.3
"""Keeps the classes' maps apart. Blotting out the whole disc would lower any answer's odds."""


class ObscuredPairs(Dataset[Sample]):
    """Views of `rows` before and after an obstacle, with how much detail it cost.

    Rows are drawn by their `weights`. A photograph that was unclear to begin with has lost detail
    that nobody can measure, so its samples are marked.
    """

    def __init__(self, task: Task, views: DiscViews, rows: Floats, weights: Floats) -> None:
        self.task = task
        self.views = views
        self.rows = rows
        self.chances = weights / weights.sum()

    def __getitem__(self, draw: int) -> Sample:
        rng = np.random.default_rng([self.task.recipe.seed, draw, 1])
        row = int(rng.choice(self.rows, p=self.chances))
        clear, disc = self.views.as_another_camera(row, rng, keep_clear=True)
        obstacle = int(rng.integers(len(Obstacle)))
        square = clear
        if rng.random() < OBSCURED_SHARE:
            square = obscure(clear, disc, list(Obstacle)[obstacle], rng)
        normalize = self.task.recipe.preprocessing.normalize
        return {
            "image": normalize(square),
            "clear_image": normalize(clear),
            "row": row,
            "obstacle": obstacle,
            "lost_detail": np.float32(lost_detail(clear, square, disc)),
            "was_clear": _is_clear(*self.task.store[row]),
        }


def lost_detail(clear: Pixels, obscured: Pixels, disc: Disc) -> float:
    """The share of the fine detail on and around the disc that `obscured` no longer has.

    It is 1 less the squared correlation, so a mere change of contrast loses nothing.
    """
    window = radial_weight(len(clear), disc, 0.6, 0.9)[..., 0]

    def detail(square: Pixels) -> Floats:
        green = cv2.extractChannel(flatten(square), 1)
        fine = cv2.GaussianBlur(green, (0, 0), 0.012 * disc.diameter)
        return window * (fine - cv2.GaussianBlur(green, (0, 0), 0.04 * disc.diameter))

    before = detail(clear)
    after = detail(obscured)
    shared = max(float((before * after).sum()), 0) ** 2
    return max(1 - shared / float((before**2).sum() * (after**2).sum() + 1e-9), 0)


def _is_clear(pixels: Pixels, disc: Disc) -> bool:
    quality = measure_quality(pixels, disc)
    good = QualityLimits().doubt
    is_sharp = quality.sharpness >= good.sharpness and quality.contrast >= good.contrast
    return is_sharp and quality.visible >= good.visible and quality.glare <= good.glare


def train_screening_heads(network: WHANet, task: Task, views: DiscViews) -> None:
    """Take the recipe's `screening_steps`. The classifier's own weights do not change."""
    heads = network.screening_heads
    steps = task.recipe.screening_steps
    assert heads is not None
    device = best_device()
    network.to(device).eval().requires_grad_(False)
    heads.train().requires_grad_(True)
    optimizer = torch.optim.AdamW(heads.parameters(), LEARNING_RATE)
    rate = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: (1 + math.cos(math.pi * step / max(steps, 1))) / 2
    )
    torch.manual_seed(task.recipe.seed)
    samples = ObscuredPairs(task, views, task.train, task.weights)
    size = task.recipe.schedule.batch_size
    for batch in batches_on(device, samples, range(steps * size), size):
        with bfloat16_where_native(device):
            loss = _loss(network, batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        rate.step()
    network.cpu().eval().requires_grad_(False)


def _loss(network: WHANet, batch: Batch) -> Tensor:
    with torch.no_grad():
        levels = network.feature_levels(batch["image"])
        logits = network.head.diagnose(levels[-1]).logits.float()
    assert network.screening_heads is not None
    maps, lost, obstacles = (item.float() for item in network.screening_heads(levels))
    truth = batch["lost_detail"]
    error = 10 * (lost - truth) ** 2
    blame = truth * functional.cross_entropy(obstacles, batch["obstacle"], reduction="none")
    gradability = (batch["was_clear"] * (error + blame)).mean()
    half = slice(len(maps) // 2)  # the heat map's loss costs a second pass, forwards and back
    return gradability + _heat_map_loss(network, batch["image"][half], logits[half], maps[half])


def _heat_map_loss(network: WHANet, images: Tensor, logits: Tensor, maps: Tensor) -> Tensor:
    """Hiding the hottest part of a class's map should lower that class's odds."""
    classes = torch.multinomial((logits / 2).softmax(1), 1)  # (batch, 1): mostly the answer
    heat = maps[torch.arange(len(maps)), classes[:, 0]][:, None]  # (batch, 1, rows, columns)
    share = float(torch.empty(()).uniform_(*HIDDEN_SHARES))
    level = heat.flatten(1).quantile(1 - share, dim=1)[:, None, None, None]
    enlarged = functional.interpolate(heat, images.shape[2:], mode="bilinear")
    mask = (4 * (enlarged - level)).sigmoid()

    after = network.head.diagnose(network.features(_hide(images, mask))).logits.float()
    others = after.scatter(1, classes, -math.inf).logsumexp(1)
    log_odds = after.gather(1, classes)[:, 0] - others
    roughness = heat.diff(dim=2).square().mean() + heat.diff(dim=3).square().mean()
    correlations = (heat * maps.detach()).mean((2, 3)).scatter(1, classes, 0)  # (batch, classes)
    likeness = correlations.relu().square().sum(1).mean()
    remaining = functional.softplus(log_odds / 3 + 1).mean()
    return remaining + SMOOTHNESS * roughness + DISTINCTNESS * likeness


def _hide(images: Tensor, mask: Tensor) -> Tensor:
    """Each sample hides in its own way, between a blur and flat colour, so no way is relied on."""
    coarse = functional.adaptive_avg_pool2d(images, 8)
    blurred = functional.interpolate(coarse, images.shape[2:], mode="bilinear")
    draws = torch.rand(2, len(images), 1, 1, 1, device=images.device)
    fill = blurred * (draws[0] < 0.35) + (draws[0] > 0.6) * (draws[1] - 0.7) * 2
    return images + mask * (fill - images)

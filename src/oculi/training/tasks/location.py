"""Teaching the locator: whole fields, close-ups, and pictures with no disc."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.policy import Policy
from oculi.models.spec import Calibration, QualityLimits
from oculi.pipeline.locator import CLOSE_UP_DIAMETERS
from oculi.training.data.augmentation.camera import change_camera
from oculi.training.data.augmentation.decoys import draw_decoy
from oculi.training.data.augmentation.framing import add_border, any_tilt, log_uniform, reframe
from oculi.training.data.augmentation.obstacles import add_flare
from oculi.training.data.augmentation.retouching import (
    engorge_disc,
    fade_disc,
    graft,
    paint_out_disc,
)
from oculi.training.data.sources import Row
from oculi.training.data.store import Store
from oculi.training.recipe import Recipe
from oculi.training.tasks.task import Batch, Finished, Sample, Task


class LocatorGraph(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor]:
        return (self.network(image),)  # (batch, 5, rows, columns)


class LocationTask(Task):
    def __init__(self, recipe: Recipe, rows: list[Row], store: Store) -> None:
        super().__init__(recipe, rows, store)
        self.classes = []
        self.crops = [index for index in self.train if rows[index].source.centred]

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        disc: Disc | None
        if augment:
            square, disc = self._random_view(index, rng)
            if rng.random() < 0.25:
                square = _flare_beside(square, disc, rng)
            blur = max(0.04 * disc.diameter, 0.8) if disc else 1.5
            square = change_camera(square, rng, blur=blur)
        else:
            pixels, disc = self.store[index]
            square = self.store.square(index)
            disc = disc.moved(scale=self.size / len(pixels))
        box = (disc.cx, disc.cy, disc.width, disc.height) if disc else (1, 1, 1, 1)
        return {
            "image": self.recipe.preprocessing.normalize(square),
            "box": np.array(box, np.float32) / self.size,
            "present": disc is not None,
        }

    def _random_view(self, index: int, rng: Generator) -> tuple[Pixels, Disc | None]:
        if rng.random() < 0.06:
            return draw_decoy(self.size, rng), None
        pixels, disc = self.store[index]
        is_crop = self.rows[index].source.centred
        region = _close_up(disc, rng) if is_crop else _random_region(pixels, disc, rng)
        squeeze = rng.choice([1.1, 1.1, 1.6])
        square, disc = reframe(
            pixels, disc, region, self.size, rng, degrees=any_tilt(rng), squeeze=squeeze
        )
        if not (0 <= disc.cx <= self.size and 0 <= disc.cy <= self.size):
            return square, None
        if rng.random() < 0.09:
            return paint_out_disc(square, disc, rng), None
        if is_crop:
            return engorge_disc(square, disc, rng) if rng.random() < 0.1 else square, disc
        square, disc = self._swell(square, disc, rng)
        if disc.diameter > self.size / 5 and rng.random() < 0.4:
            square = add_border(square, disc, rng)
        return square, disc

    def _swell(self, square: Pixels, disc: Disc, rng: Generator) -> tuple[Pixels, Disc]:
        """Whole photographs show few swollen discs, so about half are given one's look."""
        change = rng.random()
        if change < 0.12:
            return fade_disc(square, disc, rng), disc
        if change < 0.28:
            return engorge_disc(square, disc, rng), disc
        if change < 0.5 and self.crops:
            grown = log_uniform(rng, 1, 1.35)
            place = Disc(disc.cx, disc.cy, grown * disc.width, grown * disc.height)
            return graft(square, place, *self.store[rng.choice(self.crops)], rng), place
        return square, disc

    def score(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        output = network(batch["image"])
        logits = output[:, 0].flatten(1)  # (batch, cells)
        boxes = output[:, 1:].flatten(2)  # (batch, 4, cells)
        truth = batch["box"][..., None]  # (batch, 4, 1)
        present = batch["present"].float()
        diameter = truth[:, 2:].mean(1)
        steps = (torch.arange(output.shape[-1], device=output.device) + 0.5) / output.shape[-1]
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
        distance = (cells - truth[:, :2]).norm(dim=1)  # (batch, cells)
        spread = (0.1 * diameter).clamp(min=0.03)
        target = (-0.5 * (distance / spread) ** 2).softmax(1) * present[:, None]

        # The cells and "no disc here", whose logit is 0, compete in one softmax.
        log_chances = functional.pad(logits, (0, 1)).log_softmax(1)
        choice = -(target * log_chances[:, :-1]).sum(1) - (1 - present) * log_chances[:, -1]
        # Far cells must also lose to "no disc" on their own, so that a second disc can be noticed.
        far_logit = logits.masked_fill(distance < diameter, -99).logsumexp(1)
        stray = functional.softplus(far_logit) * present
        miss = (boxes[:, :2] - truth[:, :2]).norm(dim=1) / diameter
        size_error = (boxes[:, 2:] / truth[:, 2:]).log().abs().mean(1)
        loss = choice + 0.3 * stray + (target * (4 * miss + 4 * size_error)).sum(1)

        is_near = miss.gather(1, logits.argmax(1, keepdim=True))[:, 0] < 0.25
        is_found = logits.logsumexp(1) > 0
        return loss, torch.where(batch["present"], is_found & is_near, ~is_found)

    def finish(self, network: nn.Module, policy: Policy) -> Finished:
        return Finished(LocatorGraph(network), ("cells",), Calibration(), QualityLimits())


def _flare_beside(square: Pixels, disc: Disc | None, rng: Generator) -> Pixels:
    """A bright patch over vessels, which is not a disc. It leaves the real one's middle in view."""
    size = len(square)
    cx, cy = rng.uniform(0, size, 2).tolist()
    width = size * log_uniform(rng, 0.08, 0.5)
    flare = Disc(cx, cy, width, width * log_uniform(rng, 0.5, 2))
    if disc and flare.distance(disc) < 0.6 * max(flare.width, flare.height):
        return square
    return add_flare(square, flare, rng)


def _close_up(disc: Disc, rng: Generator) -> Square:
    side = disc.diameter * CLOSE_UP_DIAMETERS * log_uniform(rng, 0.5, 1.5)
    dx, dy = rng.normal(0, 0.08 * side, 2).tolist()
    return Square(disc.cx + dx, disc.cy + dy, side)


def _random_region(pixels: Pixels, disc: Disc, rng: Generator) -> Square:
    size = len(pixels)
    kind = rng.random()
    if kind < 0.45:  # the whole field
        x, y = size * rng.normal(0.5, 0.03, 2)
        return Square(x, y, size * log_uniform(rng, 0.85, 1.4))
    if kind < 0.55:  # a narrower camera, pointed near the disc
        side = size * rng.uniform(0.5, 0.9)
        dx, dy = rng.uniform(-0.35, 0.35, 2) * side
        return Square(disc.cx + dx, disc.cy + dy, side)
    if kind < 0.8:
        return _close_up(disc, rng)
    for _ in range(10):  # some other part of the retina
        x, y = size * rng.uniform(0.1, 0.9, 2)
        side = size * log_uniform(rng, 0.2, 0.7)
        if np.hypot(x - disc.cx, y - disc.cy) > 0.7 * (side + disc.diameter):
            break
    return Square(x, y, side)

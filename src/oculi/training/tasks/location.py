"""Teaching the locator: whole fields, close-ups, and pictures with no disc."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.models.spec import Calibration
from oculi.pipeline.locator import CLOSE_UP_DIAMETERS
from oculi.training.data.augmentation.camera import change_camera
from oculi.training.data.augmentation.decoys import draw_decoy
from oculi.training.data.augmentation.framing import add_border, log_uniform, reframe
from oculi.training.data.augmentation.retouching import fade_disc, graft, paint_out_disc
from oculi.training.data.sources import Row
from oculi.training.data.store import Store
from oculi.training.recipe import Recipe
from oculi.training.tasks.task import Batch, Sample, Task


class LocatorGraph(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor]:
        return (self.network(image),)  # (batch, 5, rows, columns)


class LocationTask(Task):
    outputs = ("cells",)

    def __init__(self, recipe: Recipe, rows: list[Row], store: Store) -> None:
        super().__init__(recipe, rows, store)
        self.classes = []
        self.crops = [index for index in self.train if rows[index].source.centred]

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        disc: Disc | None
        if augment:
            square, disc = self._random_view(index, rng)
            square = change_camera(
                square, rng, blur=max(0.03 * disc.diameter, 0.8) if disc else 1.5
            )
        else:
            pixels, disc = self.store[index]
            square, disc = (
                Square.covering(pixels).cut(pixels, self.size),
                disc.moved(scale=self.size / len(pixels)),
            )
        box = (disc.cx, disc.cy, disc.width, disc.height) if disc else (1, 1, 1, 1)
        image = self.recipe.preprocessing.normalize(square)
        return {
            "image": image,
            "box": np.array(box, np.float32) / self.size,
            "present": disc is not None,
        }

    def _random_view(self, index: int, rng: Generator) -> tuple[Pixels, Disc | None]:
        if rng.random() < 0.07:
            return draw_decoy(self.size, rng), None
        pixels, disc = self.store[index]
        is_crop = self.rows[index].source.centred
        region = _close_up(disc, rng) if is_crop else _random_region(pixels, disc, rng)
        square, disc = reframe(
            pixels, disc, region, self.size, rng, degrees=25, squeeze=rng.choice([1.1, 1.1, 1.6])
        )
        outside = max(abs(disc.cx - self.size / 2), abs(disc.cy - self.size / 2)) - self.size / 2
        if outside > 0:
            return square, None
        change = rng.random()
        if change < 0.09:
            return paint_out_disc(square, disc, rng), None
        if change < 0.3 and not is_crop:
            square = fade_disc(square, disc, rng)
        elif change < 0.5 and self.crops and not is_crop:
            grown = log_uniform(rng, 1, 1.35)
            disc = Disc(disc.cx, disc.cy, grown * disc.width, grown * disc.height)
            square = graft(square, disc, *self.store[rng.choice(self.crops)], rng)
        if disc.diameter > self.size / 5 and not is_crop and rng.random() < 0.4:
            square = add_border(square, disc, rng)
        return square, disc

    def score(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        output = network(batch["image"])
        logits, boxes = (
            output[:, 0].flatten(1),
            output[:, 1:].flatten(2),
        )  # (b, cells), (b, 4, cells)
        truth, present = batch["box"][..., None], batch["present"].float()
        diameter = truth[:, 2:].mean(1)
        steps = (torch.arange(output.shape[-1], device=output.device) + 0.5) / output.shape[-1]
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
        distance = (cells - truth[:, :2]).norm(dim=1)
        target = (-0.5 * (distance / (0.1 * diameter).clamp(min=0.03)) ** 2).softmax(1) * present[
            :, None
        ]

        # The cells and "no disc here", whose logit is 0, compete in one softmax.
        log_chances = nn.functional.pad(logits, (0, 1)).log_softmax(1)
        choice = -(target * log_chances[:, :-1]).sum(1) - (1 - present) * log_chances[:, -1]
        # Far cells must also lose to "no disc" on their own, so that a second disc can be noticed.
        stray = (
            nn.functional.softplus(logits.masked_fill(distance < diameter, -99).logsumexp(1))
            * present
        )
        miss = (boxes[:, :2] - truth[:, :2]).norm(dim=1) / diameter
        size_error = (boxes[:, 2:] / truth[:, 2:]).log().abs().mean(1)
        loss = choice + 0.3 * stray + (target * (4 * miss + 4 * size_error)).sum(1)

        is_near = miss.gather(1, logits.argmax(1, keepdim=True))[:, 0] < 0.25
        is_found = logits.logsumexp(1) > 0
        return loss, torch.where(batch["present"], is_found & is_near, ~is_found)

    def finish(self, network: nn.Module) -> tuple[nn.Module, Calibration]:
        return LocatorGraph(network), Calibration()


def _close_up(disc: Disc, rng: Generator) -> Square:
    side = disc.diameter * CLOSE_UP_DIAMETERS * log_uniform(rng, 0.5, 1.5)
    dx, dy = rng.normal(0, 0.08 * side, 2)
    return Square(disc.cx + dx, disc.cy + dy, side)


def _random_region(pixels: Pixels, disc: Disc, rng: Generator) -> Square:
    size, kind = len(pixels), rng.random()
    if kind < 0.45:  # the whole field
        x, y = size * rng.normal(0.5, 0.03, 2)
        return Square(x, y, size * log_uniform(rng, 0.85, 1.3))
    if kind < 0.55:  # a narrower camera, pointed near the disc
        side = size * rng.uniform(0.5, 0.9)
        dx, dy = rng.uniform(-0.35, 0.35, 2) * side
        return Square(disc.cx + dx, disc.cy + dy, side)
    if kind < 0.8:
        return _close_up(disc, rng)
    for _ in range(10):  # some other part of the retina
        (x, y), side = size * rng.uniform(0.15, 0.85, 2), size * log_uniform(rng, 0.2, 0.7)
        if max(abs(x - disc.cx), abs(y - disc.cy)) > side / 2 + 0.7 * disc.diameter:
            break
    return Square(x, y, side)

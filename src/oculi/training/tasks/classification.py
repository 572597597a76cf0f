"""Teaching a classifier."""

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from oculi.core.arrays import Pixels
from oculi.core.disc import Disc
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.models.spec import Calibration
from oculi.training.data.augmentation.camera import change_camera, change_like_the_paper
from oculi.training.data.augmentation.framing import add_border, log_uniform, reframe
from oculi.training.data.augmentation.retouching import change_vessel_contrast, graft
from oculi.training.data.sources import Row
from oculi.training.data.store import Store
from oculi.training.export.calibration import ClassifierGraph, calibrate
from oculi.training.recipe import Recipe
from oculi.training.tasks.losses import focal_loss
from oculi.training.tasks.task import Batch, Sample, Task


class ClassificationTask(Task):
    outputs = ("logits", "maps", "familiarity")

    def __init__(self, recipe: Recipe, rows: list[Row], store: Store) -> None:
        super().__init__(recipe, rows, store)
        self.classes = recipe.classes or sorted({row.case.label for row in rows if row.case.label})
        for row in rows:
            if row.case.label not in self.classes:
                raise OculiError(
                    f"{row.case.name}: its label is not one of {', '.join(self.classes)}."
                )
        if len({row.case.label for row in rows if row.case.split == "train"}) < 2:
            raise OculiError(
                "The training rows all have the same label: a classifier needs at least two."
            )
        self.labels = np.array([self.classes.index(str(row.case.label)) for row in rows])
        class_weights = np.bincount(self.labels[self.train], self.weights)
        self.weights /= class_weights[self.labels[self.train]] ** recipe.balance
        self.hosts = [index for index in self.train if rows[index].case.label in recipe.graft_onto]

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        pixels, disc = self.store[index]
        region = Square.around(disc, self.recipe.preprocessing.diameters)
        if not augment or self.recipe.augmentation == "none":
            square = self.store.square(index)
        elif self.recipe.augmentation == "paper":
            region = _jitter(region, rng, zoom=(0.85, 1), shift=0.03)
            square = reframe(pixels, disc, region, self.size, rng, degrees=20, squeeze=1)[0]
            square = change_like_the_paper(square, rng)
        else:
            square = self._as_another_camera(pixels, disc, region, rng)
        return {"image": self.recipe.preprocessing.normalize(square), "label": self.labels[index]}

    def _as_another_camera(
        self, pixels: Pixels, disc: Disc, region: Square, rng: Generator
    ) -> Pixels:
        """Show every class in every look, so that none can be told by its camera."""
        if self.recipe.preprocessing.view == "whole":
            region = _jitter(region, rng, zoom=(0.9, 1.1), shift=0.02)
            square = reframe(pixels, disc, region, self.size, rng, degrees=20, squeeze=1.1)[0]
            return change_camera(square, rng, blur=0.8)
        if self.hosts and rng.random() < 0.35:
            host, place = self.store[rng.choice(self.hosts)]
            pixels, disc = graft(host, place, pixels, disc, rng), place
        region = _jitter(region, rng, zoom=(0.8, 1.25), shift=0.03)
        square, disc = reframe(
            pixels, disc, region, self.size, rng, degrees=30, squeeze=rng.choice([1.1, 1.1, 1.5])
        )
        if rng.random() < 0.5:
            square = change_vessel_contrast(square, disc, rng)
        square = change_camera(square, rng, blur=0.025 * disc.diameter)
        return add_border(square, disc, rng) if rng.random() < 0.45 else square

    def score(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        logits, labels = network(*self.feed(batch)).logits.float(), batch["label"]
        loss = focal_loss(
            logits, labels, gamma=self.recipe.focal_gamma, smoothing=self.recipe.label_smoothing
        )
        return loss, logits.argmax(1) == labels

    def finish(self, network: nn.Module) -> tuple[nn.Module, Calibration]:
        graph = ClassifierGraph(network, mirror=self.recipe.mirror)
        return graph, calibrate(graph, self)


def _jitter(region: Square, rng: Generator, *, zoom: tuple[float, float], shift: float) -> Square:
    dx, dy = rng.normal(0, shift * region.side, 2)
    return Square(region.cx + dx, region.cy + dy, region.side * log_uniform(rng, *zoom))

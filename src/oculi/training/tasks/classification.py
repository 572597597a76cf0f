"""Teaching a classifier."""

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from oculi.core.arrays import Floats, Pixels
from oculi.core.errors import OculiError
from oculi.core.geometry import Square
from oculi.models.policy import Policy
from oculi.models.spec import DetailLimits, Obstacle, QualityLimits
from oculi.networks.wha_net import WHANet
from oculi.training.data.augmentation.camera import change_camera, change_like_the_paper
from oculi.training.data.augmentation.framing import jitter, reframe
from oculi.training.data.augmentation.obstacles import obscure
from oculi.training.data.clinical import draw_history
from oculi.training.data.sources import Row
from oculi.training.data.store import Store
from oculi.training.data.views import DiscViews
from oculi.training.export.calibration import calibrate
from oculi.training.export.graphs import ClassifierGraph, ScreeningGraph
from oculi.training.export.quality_limits import fit_detail_limits, measure_obstacles
from oculi.training.recipe import Recipe
from oculi.training.tasks.losses import focal_loss
from oculi.training.tasks.screening import ObscuredPairs, train_screening_heads
from oculi.training.tasks.task import Batch, Finished, Sample, Task

UNLABELLED = -1
VIEWS_FOR_LIMITS = 8
"""Obscured views of each validation row."""


class ClassificationTask(Task):
    """A row with no label is drawn only if the recipe has teachers to label it."""

    def __init__(self, recipe: Recipe, rows: list[Row], store: Store) -> None:
        super().__init__(recipe, rows, store)
        labels = [row.case.label for row in rows]
        self.classes = recipe.classes or sorted({label for label in labels if label})
        for row in rows:
            if {row.case.label, row.or_label} - {None, *self.classes}:
                raise OculiError(
                    f"{row.case.name}: its label is not one of {', '.join(self.classes)}."
                )
        if len({labels[index] for index in self.train} - {None}) < 2:
            raise OculiError(
                "The training rows all have the same label: a classifier needs at least two."
            )
        self.labels = np.array(
            [self.classes.index(label) if label else UNLABELLED for label in labels]
        )
        self.val = self.val[self.labels[self.val] != UNLABELLED]
        self._balance_classes()
        hosts = [int(index) for index in self.train if labels[index] in recipe.graft_onto]
        self.views = DiscViews(store, recipe.preprocessing, hosts)

    def _balance_classes(self) -> None:
        """Unlabelled rows are drawn like those of the commonest class, as most of them are."""
        labels = self.labels[self.train]
        is_labelled = labels != UNLABELLED
        totals = np.bincount(labels[is_labelled], self.weights[is_labelled])
        self.weights /= np.where(is_labelled, totals[labels], totals.max()) ** self.recipe.balance
        if not self.recipe.teachers:
            self.weights *= is_labelled

    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        is_plain = not augment or self.recipe.augmentation == "none"
        square = self.store.square(index) if is_plain else self._augmented(index, rng)
        image = self.recipe.preprocessing.normalize(square)
        return {"image": image} | self.facts(index, rng, augment=augment)

    def facts(self, index: int, rng: Generator, *, augment: bool) -> Sample:
        """What the manifest says of a row: its label, and any clinical history."""
        facts: Sample = {"label": self.labels[index]}
        or_label = self.rows[index].or_label
        if augment and or_label and rng.random() < self.recipe.doubt:
            facts["label"] = np.int64(self.classes.index(or_label))
        if columns := self.recipe.preprocessing.clinical:
            facts["clinical"] = draw_history(columns, self.rows[index], rng, withhold=augment)
        return facts

    def _augmented(self, index: int, rng: Generator) -> Pixels:
        preprocessing = self.recipe.preprocessing
        if self.recipe.augmentation == "robust" and preprocessing.view == "disc":
            square, disc = self.views.as_another_camera(index, rng)
            if rng.random() < self.recipe.obscured:
                obstacle = list(Obstacle)[rng.integers(len(Obstacle))]
                return obscure(square, disc, obstacle, rng)
            return square

        pixels, disc = self.store[index]
        region = Square.around(disc, preprocessing.diameters)
        if self.recipe.augmentation == "paper":
            region = jitter(region, rng, zoom=(0.85, 1), shift=0.03)
            square, _ = reframe(
                pixels, disc, region, self.size, rng, degrees=20, squeeze=1, upright=True
            )
            return change_like_the_paper(square, rng)
        region = jitter(region, rng, zoom=(0.9, 1.1), shift=0.02)
        square, _ = reframe(pixels, disc, region, self.size, rng, degrees=20, squeeze=1.1)
        return change_camera(square, rng, blur=0.8)

    def score(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        logits = network(*self.feed(batch)).float()  # (batch, classes)
        if "clinical" in batch:
            logits = network.get_submodule("clinical_head")(logits, batch["clinical"])
        labels = batch["label"]
        loss = focal_loss(
            logits, labels, gamma=self.recipe.focal_gamma, smoothing=self.recipe.label_smoothing
        )
        return loss, logits.argmax(1) == labels

    def finish(self, network: nn.Module, policy: Policy) -> Finished:
        is_harmless = np.isin(self.classes, policy.harmless)
        mirror = self.recipe.mirror
        quality = self.recipe.quality
        sees_discs = self.recipe.preprocessing.view == "disc"
        graph: ClassifierGraph
        if sees_discs and isinstance(network, WHANet) and network.screening_heads is not None:
            train_screening_heads(network, self, self.views)
            graph = ScreeningGraph(network, mirror=mirror)
            calibration = calibrate(graph, self, is_harmless)
            limits = quality.lost_detail or self._fit_detail_limits(graph, is_harmless)
        else:
            graph = ClassifierGraph(network, mirror=mirror)
            calibration = calibrate(graph, self, is_harmless)
            limits = None
        if limits is None and quality.lost_detail:  # the inherited limits relied on the heads
            quality = QualityLimits()
        quality = quality.model_copy(update={"lost_detail": limits})
        return Finished(graph, graph.outputs, calibration, quality)

    def _fit_detail_limits(self, graph: ScreeningGraph, is_harmless: Floats) -> DetailLimits | None:
        """On validation rows, with harmless and other discs drawn equally often."""
        sides = is_harmless[self.labels[self.val]].astype(int)
        pairs = ObscuredPairs(self, self.views, self.val, 1 / np.bincount(sides)[sides])
        count = VIEWS_FOR_LIMITS * len(self.val)
        return fit_detail_limits(*measure_obstacles(graph, pairs, count, is_harmless))

"""What the training loop needs to know about the thing being learnt."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from oculi.models.policy import Policy
from oculi.models.spec import Calibration, QualityLimits
from oculi.training.data.sources import Row
from oculi.training.data.store import Store
from oculi.training.recipe import Recipe

Sample = dict[str, Any]
Batch = dict[str, Tensor]


class Finished(NamedTuple):
    """A trained network as prediction runs it, and the settings that were fitted to it."""

    graph: nn.Module
    outputs: tuple[str, ...]
    """The names of the graph's outputs."""
    calibration: Calibration
    quality: QualityLimits


class Task(ABC):
    """Samples, their loss, and the graph to export.

    It is sent to worker processes, so it holds no network.
    """

    classes: list[str]
    pictures: tuple[str, ...] = ("image",)
    """The names of the network's own inputs."""

    def __init__(self, recipe: Recipe, rows: list[Row], store: Store) -> None:
        self.recipe = recipe
        self.rows = rows
        self.store = store
        self.train = np.flatnonzero([row.case.split == "train" for row in rows])
        self.val = np.flatnonzero([row.case.split == "val" for row in rows])
        self.weights = np.array([rows[index].source.weight for index in self.train], float)
        self.size = recipe.preprocessing.size

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the exported graph's inputs."""
        return (*self.pictures, "clinical") if self.recipe.preprocessing.clinical else self.pictures

    def draw(self, rng: Generator) -> int:
        """The index of a training row."""
        return int(rng.choice(self.train, p=self.weights / self.weights.sum()))

    def feed(self, batch: Batch) -> list[Tensor]:
        return [batch[name] for name in self.pictures]

    @abstractmethod
    def sample(self, index: int, rng: Generator, *, augment: bool) -> Sample: ...

    @abstractmethod
    def score(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each sample's loss, and whether it was answered correctly."""

    @abstractmethod
    def finish(self, network: nn.Module, policy: Policy) -> Finished:
        """Wrap the trained network for export, and fit its settings on the validation rows."""

"""Batches that depend only on the seed and the epoch, so that a resumed run sees what the whole run would."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, Dataset, Sampler

from oculi.core.parallel import map_in_order
from oculi.training.tasks.task import Sample, Task


class Draws(Sampler[int]):
    """Numbers each draw of the run, and deals them out among the training processes."""

    def __init__(self, per_epoch: int, *, rank: int, processes: int) -> None:
        self.per_epoch, self.rank, self.processes, self.epoch = per_epoch, rank, processes, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.per_epoch // self.processes

    def __iter__(self) -> Iterator[int]:
        start = self.epoch * self.per_epoch
        return iter(range(start + self.rank, start + self.per_epoch, self.processes))


class ThreadedLoader(DataLoader[Sample]):
    """Makes batches ahead on threads, which take up what time the network leaves on a CPU."""

    def __iter__(self) -> Any:
        assert self.batch_sampler
        return map_in_order(
            lambda batch: self.collate_fn([self.dataset[index] for index in batch]),
            self.batch_sampler,
        )


class TrainingSamples(Dataset[Sample]):
    def __init__(self, task: Task) -> None:
        self.task = task

    def __getitem__(self, draw: int) -> Sample:
        rng = np.random.default_rng([self.task.recipe.seed, draw])
        return self.task.sample(self.task.draw(rng), rng, augment=True)


class ValidationSamples(Dataset[Sample]):
    """Each validation row as it is, then `augmented` more times as another camera might have shown it."""

    def __init__(self, task: Task, *, augmented: int) -> None:
        self.task, self.augmented = task, augmented

    def __len__(self) -> int:
        return len(self.task.val) * (1 + self.augmented)

    def __getitem__(self, number: int) -> Sample:
        repeat, position = divmod(number, len(self.task.val))
        return self.task.sample(
            self.task.val[position], np.random.default_rng(number), augment=repeat > 0
        )

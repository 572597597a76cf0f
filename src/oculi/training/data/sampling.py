"""Batches that depend only on the seed and the epoch, so a resumed run sees the same ones."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, Sampler

from oculi.core.parallel import map_in_order, usable_cores
from oculi.training.tasks.task import Batch, Sample, Task

MOST_WORKERS = 12
"""Processes that make batches for one GPU."""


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
        assert self.batch_sampler is not None
        return map_in_order(
            lambda batch: self.collate_fn([self.dataset[index] for index in batch]),
            self.batch_sampler,
        )


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches_on(
    device: torch.device, samples: Dataset[Sample], order: Iterable[int], batch_size: int
) -> Iterator[Batch]:
    """For the passes that follow training, outside Lightning."""
    if device.type == "cpu":
        yield from ThreadedLoader(samples, batch_size, sampler=order)
        return
    workers = min(usable_cores(), MOST_WORKERS)
    for batch in DataLoader(samples, batch_size, sampler=order, num_workers=workers):
        yield {name: item.to(device) for name, item in batch.items()}


class TrainingSamples(Dataset[Sample]):
    def __init__(self, task: Task) -> None:
        self.task = task

    def __getitem__(self, draw: int) -> Sample:
        rng = np.random.default_rng([self.task.recipe.seed, draw])
        return self.task.sample(self.task.draw(rng), rng, augment=True)


class ValidationSamples(Dataset[Sample]):
    """Each validation row as it is, then `augmented` more times as other cameras might show it."""

    def __init__(self, task: Task, *, augmented: int) -> None:
        self.task, self.augmented = task, augmented

    def __len__(self) -> int:
        return len(self.task.val) * (1 + self.augmented)

    def __getitem__(self, number: int) -> Sample:
        repeat, position = divmod(number, len(self.task.val))
        return self.task.sample(
            self.task.val[position], np.random.default_rng(number), augment=repeat > 0
        )

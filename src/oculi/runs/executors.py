"""Executors examine cases in batches and answer in order. This one uses threads: see cluster/."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from oculi.core.case import Case
from oculi.core.parallel import map_in_order, usable_cores
from oculi.pipeline.predictor import Examination, Predictor
from oculi.runs.journal import Answer

BATCH_SIZE = 4
"""The cases that a thread examines at once. Their pixels are all in memory."""


@dataclass(frozen=True)
class Task:
    """One case of a run. It is examined only if its answer is not `known`."""

    case: Case
    known: Answer | None
    finish: Callable[[Examination], Answer]
    """Stores an examination. It is called on this machine, perhaps from several threads."""


class Executor(Protocol):
    def run(self, tasks: Iterable[Task]) -> Generator[Answer, None, None]:
        """One answer for each task, in order and in bounded memory. Closing it stops the work."""


@dataclass(frozen=True)
class ThreadExecutor:
    """Every core of this machine. Its examinations have pixels and heat maps."""

    predictor: Predictor

    def run(self, tasks: Iterable[Task]) -> Generator[Answer, None, None]:
        for answers in map_in_order(self._answer, _growing_batches(tasks)):
            yield from answers

    def _answer(self, batch: list[Task]) -> list[Answer]:
        cases = [task.case for task in batch if task.known is None]
        examinations = iter(self.predictor.examine_batch(cases) if cases else [])
        return [task.known or task.finish(next(examinations)) for task in batch]


def _growing_batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """Single tasks at first, so that the first answer is prompt and a short run uses every core."""
    remaining = iter(tasks)
    cores = usable_cores()
    given = 0
    while batch := list(islice(remaining, min(1 + given // (2 * cores), BATCH_SIZE))):
        given += len(batch)
        yield batch

"""Executors examine cases in batches and answer in order. This one uses threads: see cluster/."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

from oculi.core.case import Case
from oculi.core.parallel import map_in_batches
from oculi.pipeline.predictor import Examination, Predictor
from oculi.runs.journal import Answer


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
        yield from map_in_batches(self._answer, tasks)

    def _answer(self, batch: list[Task]) -> list[Answer]:
        cases = [task.case for task in batch if task.known is None]
        examinations = iter(self.predictor.examine_batch(cases) if cases else [])
        return [task.known or task.finish(next(examinations)) for task in batch]

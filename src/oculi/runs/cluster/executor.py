"""Cases through Ray Data: one record for each, in order, in bounded memory."""

import functools
import pickle
import warnings
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.parallel import batched
from oculi.core.record import Record
from oculi.pipeline.predictor import Examination, Predictor
from oculi.runs.cluster.session import ray, ray_session
from oculi.runs.cluster.worker import Job, PackedModel, answer_jobs
from oculi.runs.executors import Task
from oculi.runs.journal import Answer

WINDOW = 20_000
"""The most cases that the driver holds. Each window is one Ray dataset."""
BLOCK = 32
"""Cases in one of Ray's tasks: about a second's work, which is what a lost worker costs."""
RETRIES = 5


@dataclass(frozen=True)
class RayExecutor:
    """Every core of a Ray cluster. No pixels cross it, so an examination has only its record."""

    predictor: Predictor
    address: str
    """As `ray_session` takes it."""

    def run(self, tasks: Iterable[Task]) -> Generator[Answer, None, None]:
        with ray_session(self.address):
            model = ray.put(PackedModel.pack(self.predictor))
            for window in batched(tasks, WINDOW):
                cases = [task.case for task in window if task.known is None]
                records = _compute(model, cases) if cases else iter(())
                for task in window:
                    yield task.known or task.finish(Examination(next(records)))
                next(records, None)  # Ray Data stops its threads only once it is read to the end


def _compute(model: Any, cases: list[Case]) -> Iterator[Record]:
    """`model` refers to a PackedModel in Ray's object store."""
    # Pickled, since Arrow's text cannot hold every file name.
    blocks = [
        {"number": number, "jobs": pickle.dumps([Job.of(case) for case in block])}
        for number, block in enumerate(batched(cases, BLOCK))
    ]
    dataset = ray.data.from_items(blocks, override_num_blocks=len(blocks))
    work = functools.partial(_work, [model])  # in a list, which Ray passes on without fetching it
    # Ray deprecates max_retries, but without it retries for ever.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        answers = dataset.map(work, max_retries=RETRIES)
    try:
        tables: Iterable[Any] = answers.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        )
        rows = (row for table in tables for row in table.to_pylist())
        for number, row in zip(range(len(blocks)), rows, strict=True):
            if row["fault"]:
                raise OculiError(f"A worker cannot run this model: {row['fault']}.")
            if row["number"] != number:
                raise OculiError(
                    "Ray returned answers out of order. "
                    "The rows so far are right: run the command again."
                )
            yield from pickle.loads(row["records"])
    except ray.exceptions.RayError as error:
        raise OculiError(
            f"Ray gave up ({type(error).__name__}). Check that every node has Oculi and enough "
            "memory, then run the command again: it carries on."
        ) from None


def _work(model: list[Any], block: dict[str, Any]) -> dict[str, Any]:
    """A fault is returned, since Ray may log the input of a task that raises."""
    try:
        predictor = _predictor(*model)
    except Exception as error:
        fault = str(error) or type(error).__name__
        return {"number": block["number"], "records": b"", "fault": fault}
    records = answer_jobs(pickle.loads(block["jobs"]), predictor)
    return {"number": block["number"], "records": pickle.dumps(records), "fault": ""}


@functools.lru_cache(maxsize=1)
def _predictor(model: Any) -> Predictor:
    """Loaded once in each worker process."""
    return ray.get(model).unpack()

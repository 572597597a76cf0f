"""Cases through Ray Data: one record for each, in order, in bounded memory."""

import functools
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from oculi.runs.cluster.session import ray
from oculi.runs.cluster.session import ray_session
from oculi.runs.cluster.worker import Job
from oculi.runs.cluster.worker import Shipment
from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.pipeline.predictor import Predictor
from oculi.core.record import Record
from oculi.reports.batch import ResultsFolder
from oculi.reports.summary import Entry

WINDOW = 20_000
"""The most cases that the driver holds. Each window is one Ray dataset."""
TASK = 32
"""Cases in a task: about a second's work, which is what a lost worker costs."""
RETRIES = 5


class ClusterFolder(ResultsFolder):
    """A results folder whose answers come from Ray. It has no overlays, so no pixels cross the cluster."""

    def __init__(self, path: Path, predictor: Predictor, shipment: Shipment, address: str) -> None:
        super().__init__(path, predictor)
        self._shipment, self._address = shipment, address

    def _entries(self, cases: Iterable[Case]) -> Iterator[Entry]:
        with ray_session(self._address):
            work = functools.partial(_work, [ray.put(self._shipment)])
            for window in _chunks(cases, WINDOW):
                keys = [self._key(case) for case in window]
                known = [self._journal.get(key) for key in keys]
                fresh = _compute(work, [case for case, record in zip(window, known, strict=True) if not record])
                for key, record in zip(keys, known, strict=True):
                    if record is None:
                        record = next(fresh)
                        if record.status != "error":
                            self._journal.put(key, record)
                    yield Entry(record, None)


def _compute(work: Callable[..., Any], cases: list[Case]) -> Iterator[Record]:
    # Pickled, since Arrow's text cannot hold every file name.
    tasks = [
        {"number": number, "jobs": pickle.dumps([Job.of(case) for case in chunk])}
        for number, chunk in enumerate(_chunks(cases, TASK))
    ]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Ray's default is to retry for ever
        answers = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(work, max_retries=RETRIES)
    try:
        blocks: Iterable[Any] = answers.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        for number, row in zip(range(len(tasks)), (row for block in blocks for row in block.to_pylist()), strict=True):
            if row["fault"]:
                raise OculiError(f"A worker cannot run this model: {row['fault']}.")
            if row["number"] != number:
                raise OculiError("Ray returned answers out of order. The rows so far are right: run the command again.")
            yield from pickle.loads(row["records"])
    except ray.exceptions.RayError as error:
        raise OculiError(
            f"Ray gave up ({type(error).__name__}). Check that every node has Oculi and enough memory, "
            "then run the command again: it carries on."
        ) from None


def _work(shipment: list[Any], task: dict[str, Any]) -> dict[str, Any]:
    """A fault is returned, since Ray may log the input of a task that raises."""
    try:
        predictor = _predictor(*shipment)
    except Exception as error:
        return {"number": task["number"], "records": b"", "fault": str(error) or type(error).__name__}
    records = [job.answer(predictor) for job in pickle.loads(task["jobs"])]
    return {"number": task["number"], "records": pickle.dumps(records), "fault": ""}


@functools.lru_cache(maxsize=1)
def _predictor(shipment: Any) -> Predictor:
    """Loaded once in each worker process."""
    return ray.get(shipment).unpack()


def _chunks(cases: Iterable[Case], size: int) -> Iterator[list[Case]]:
    remaining = iter(cases)
    while chunk := list(islice(remaining, size)):
        yield chunk

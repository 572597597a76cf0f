"""Work on every core, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 16
BATCH_SIZE = 4
"""The cases that a thread works on at once, with their pixels in memory. More are no faster."""


def usable_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on a thread for each core.

    Threads suffice: decoders, OpenCV and ONNX Runtime all release the interpreter lock.

    >>> list(map_in_order(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    workers = min(usable_cores(), MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def map_in_batches(
    work: Callable[[list[Item]], list[Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """As `map_in_order`, for work that takes a list and gives a result for each of its items.

    The first batches are of one item, so that a first result is prompt and a short job uses every
    core.

    >>> list(map_in_batches(lambda batch: [abs(item) for item in batch], [-1, 2, -3]))
    [1, 2, 3]
    """

    def growing_batches() -> Iterator[list[Item]]:
        remaining = iter(items)
        per_size = 2 * usable_cores()
        given = 0
        while batch := list(islice(remaining, min(1 + given // per_size, BATCH_SIZE))):
            given += len(batch)
            yield batch

    for results in map_in_order(work, growing_batches()):
        yield from results


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items, the last perhaps shorter. Python 3.12 has this in itertools.

    >>> list(batched("abc", 2))
    [['a', 'b'], ['c']]
    """
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch

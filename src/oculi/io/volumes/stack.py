"""What every reader gives: a volume that has been measured and not yet decoded."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.pixels import check_size

MAX_BYTES = 2 * 1024**3
MOST_SCANS = 20_000

Size = tuple[int, int]
"""Depth and width."""


@dataclass(frozen=True)
class Stack:
    numbers: Sequence[int]
    """What the file calls each B-scan, in spatial order."""
    decode: Callable[[list[int], Size | None], Iterable[NDArray[Any]]]
    """The B-scans at some positions. A codec may reduce them, though not below the size."""
    identity: Identity = field(default_factory=Identity)
    fundus: Callable[[], Pixels | None] = lambda: None


def measure(count: int, depth: int, width: int, *, itemsize: int) -> range:
    """Refuse a volume by its header, or number its B-scans from 1."""
    if min(count, depth, width) < 1:
        raise UnreadableError("The volume is empty")
    if count * depth * width * itemsize > MAX_BYTES:
        raise UnreadableError(
            f"The volume is {count} x {depth} x {width}, past the limit of 2 GB of voxels"
        )
    if count > MOST_SCANS:
        raise UnreadableError(f"The volume has {count} B-scans: the limit is {MOST_SCANS:,}")
    check_size(width, depth)
    return range(1, count + 1)

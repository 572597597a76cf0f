"""What every reader gives: a volume that has been measured and not yet decoded."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import SIDES, Identity
from oculi.io.pixels import check_size

MAX_BYTES = 2 * 1024**3

Size = tuple[int, int]
"""Depth and width."""
Item = TypeVar("Item")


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
    check_size(width, depth)
    return range(1, count + 1)


def of_one_eye(
    items: list[tuple[str | None, Item]], eye: str | None
) -> tuple[str | None, list[Item]]:
    """From a file that may hold both eyes, the scans of `eye`. A file of one eye is returned whole."""
    eyes = {side for side, _ in items}
    if len(eyes & set(SIDES)) < 2:
        return next(filter(None, eyes), None), [item for _, item in items]
    if eye is None:
        raise UnreadableError(
            "The volume holds scans of both eyes: say which in a manifest's 'eye' column"
        )
    return eye, [item for side, item in items if side == eye]

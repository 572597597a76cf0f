"""Which of a file's scans is read. Scans are never joined, and only a raster is a volume."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from oculi.core.errors import UnreadableError
from oculi.core.identity import SIDES

MOST_TILT = math.radians(10)
"""Eye tracking turns the lines of a raster by a few degrees."""

NOT_A_RASTER = (
    "The B-scans cross, as in a radial scan, so they do not form a volume: "
    "export a cube or raster scan"
)

Content = TypeVar("Content")


@dataclass(frozen=True, kw_only=True)
class Scan(Generic[Content]):
    """One acquisition of one eye."""

    eye: str | None
    count: int
    """How many B-scans it has."""
    is_raster: bool
    content: Content


def choose_scan(scans: Sequence[Scan[Content]], eye: str | None) -> Scan[Content]:
    """The raster with the most B-scans. `eye` matters only if the file holds both eyes."""
    if {scan.eye for scan in scans} >= set(SIDES):
        if eye is None:
            raise UnreadableError(
                "The volume holds scans of both eyes: say which in a manifest's 'eye' column"
            )
        scans = [scan for scan in scans if scan.eye == eye]
    rasters = [scan for scan in scans if scan.is_raster]
    longest = max((scan.count for scan in rasters), default=0)
    # One line beside a radial scan is not what was meant to be read.
    if not rasters or (longest == 1 and len(rasters) < len(scans)):
        raise UnreadableError(NOT_A_RASTER)
    chosen = [scan for scan in rasters if scan.count == longest]
    if len(chosen) > 1:
        raise UnreadableError(
            "The volume holds several like scans or stacks of the eye: export the one to be read"
        )
    return chosen[0]


def are_parallel(lines: Iterable[Sequence[float]]) -> bool:
    """Whether B-scans run one way, from each one's (x, y) at its start and then at its end.

    A line with no length says nothing.

    >>> are_parallel([(0, 0, 6, 0), (6, 1, 0, 1)]), are_parallel([(0, 3, 6, 3), (3, 0, 3, 6)])
    (True, False)
    """
    steps = [complex(line[2] - line[0], line[3] - line[1]) for line in lines]
    angles = [cmath.phase(step) for step in steps if step and cmath.isfinite(step)]
    return all(abs(math.sin(angle - angles[0])) < math.sin(MOST_TILT) for angle in angles)

"""The one way in for a volume, whatever its format."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.depth import usual_white
from oculi.io.photograph import Source
from oculi.io.pixels import to_8_bits
from oculi.io.volumes.opening import open_stack
from oculi.io.volumes.stack import Size


@dataclass(frozen=True)
class Volume:
    scans: NDArray[Any]
    """uint8, (B-scan, depth, width)."""
    numbers: list[int]
    """Each one's number: that in its file's name, or else its place in the file, from 1."""
    count: int
    """How many B-scans there are in all."""
    identity: Identity
    fundus: Pixels | None
    """The file's own picture of the fundus."""


def read_volume(
    source: Source,
    *,
    most: int | None = None,
    size: Size | None = None,
    depth_samples: int | None = None,
    eye: str | None = None,
    fundus: bool = True,
) -> Volume:
    """Read a folder, a file, its bytes or a (B-scan, depth, width) array, or raise UnreadableError.

    At `most` evenly spaced B-scans are decoded. Each is thinned, unfiltered, to `depth_samples`
    rows, and then resized to `size`. `eye` chooses between two eyes in one file.

    >>> volume = read_volume(np.zeros((12, 40, 56), np.uint8), most=3, size=(20, 28))
    >>> volume.scans.shape, volume.numbers
    ((3, 20, 28), [3, 7, 11])
    """
    try:
        with ExitStack() as resources:
            stack = open_stack(source, eye, resources)
            count = len(stack.numbers)
            chosen = spread(min(most or count, count), count)
            decoded = stack.decode(chosen, None if depth_samples else size)
            scans = _to_8_bits([_fit(scan, size, depth_samples) for scan in _alike(decoded)])
            numbers = [stack.numbers[index] for index in chosen]
            return Volume(scans, numbers, count, stack.identity, stack.fundus() if fundus else None)
    except UnreadableError:
        raise
    except Exception as error:  # decoders raise nearly anything on damaged bytes
        raise UnreadableError("The volume is truncated or damaged") from error


def spread(wanted: int, count: int) -> list[int]:
    """The middles of `wanted` equal parts of range(count). They repeat if there are too few.

    >>> spread(3, 12)
    [2, 6, 10]
    """
    return [(2 * part + 1) * count // (2 * wanted) for part in range(wanted)]


def _alike(scans: Iterable[NDArray[Any]]) -> Iterable[NDArray[Any]]:
    """Grey B-scans, all of one size."""
    shapes = set()
    for scan in scans:
        shapes.add(scan.shape[:2])
        if len(shapes) > 1:
            raise UnreadableError(
                "The B-scans differ in size: keep one scan's pictures together, and no others"
            )
        if scan.dtype.kind not in "buif":
            raise UnreadableError(f"Voxels must be numbers, not {scan.dtype}")
        if scan.ndim == 3:
            if _is_in_colour(scan):
                raise UnreadableError(
                    "The volume is in colour: give grey B-scans, and the photograph as the image"
                )
            scan = scan[..., 1 if scan.shape[2] > 2 else 0]
        yield scan


def _is_in_colour(scan: NDArray[Any]) -> bool:
    """Whether more of it is coloured than lines drawn on a grey scan would cover."""
    sample = scan[::4, ::4, :3].astype(np.float32)
    return bool(np.mean(np.ptp(sample, axis=2) > sample.max() / 10) > 0.3)


def _fit(scan: NDArray[Any], size: Size | None, depth_samples: int | None) -> NDArray[Any]:
    if depth_samples and depth_samples < len(scan):
        scan = scan[np.arange(depth_samples) * len(scan) // depth_samples]
    scan = np.array(scan, np.uint8 if scan.dtype == np.uint8 else np.float32, order="C")
    if size:
        # One axis at a time, since one may shrink while the other grows.
        for depth, width in ((len(scan), size[1]), size):
            method = cv2.INTER_AREA if depth * width < scan.size else cv2.INTER_LINEAR
            scan = cv2.resize(scan, (width, depth), interpolation=method)
    return scan


def _to_8_bits(scans: list[NDArray[Any]]) -> NDArray[Any]:
    """One scale for the whole volume, so that a dark B-scan stays dark."""
    voxels = np.stack(scans)
    if voxels.dtype == np.uint8:
        return voxels
    voxels -= min(voxels.min(), 0)  # decibels and signed integers
    scaled = to_8_bits(voxels, usual_white(voxels))
    is_crushed = scaled.max() < 64 and voxels.any()
    return to_8_bits(voxels, voxels.max()) if is_crushed else scaled

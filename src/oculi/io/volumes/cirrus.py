"""Zeiss Cirrus `.img` cubes: bare voxels, with no header at all.

The scanner writes the pattern and the eye into the file's name instead:
`P1_Optic Disc Cube 200x200_1-31-2020_9-30-5_OD_sn1_cube_z.img`.
"""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.formats import identify
from oculi.io.volumes.stack import Size, Stack, measure
from oculi.io.volumes.vendor import read_array

DEPTH = 1024

_CUBES = {width * count * DEPTH: (width, count) for width, count in ((200, 200), (512, 128))}
"""By a file's length: the usual cubes' A-scans in a B-scan, and their B-scans."""
_PATTERN = re.compile(r"Cube[ _](\d+)x(\d+)_")
_EYE = re.compile(r"_(OD|OS)_sn\d+_")


def is_cirrus(file: BinaryIO, name: str) -> bool:
    """A file of no other format that has the suffix or, since an upload has no name, the length."""
    return identify(file) is None and (name.lower().endswith(".img") or _length(file) in _CUBES)


def open_cirrus(file: BinaryIO, name: str) -> Stack:
    width, count = _shape(_length(file), name)
    numbers = measure(count, DEPTH, width, itemsize=1)

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            stored = read_array(file, index * DEPTH * width, "u1", (DEPTH, width))
            yield stored[::-1, ::-1]  # each is stored upside down and mirrored

    eye = _EYE.search(name)
    return Stack(numbers, decode, Identity(eye=eye[1] if eye else None))


def _shape(length: int, name: str) -> tuple[int, int]:
    pattern = _PATTERN.search(name)
    named = (int(pattern[1]), int(pattern[2])) if pattern else _CUBES.get(length)
    if named is None or named[0] * named[1] * DEPTH != length:
        raise UnreadableError(
            "This .img file is truncated, or is no Cirrus cube: "
            "give the export's cube_z.img or cube_raw.img, under the name that it came with"
        )
    return named


def _length(file: BinaryIO) -> int:
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    return length

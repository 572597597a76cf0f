"""Topcon `.fda` and `.fds` exports: named chunks, with B-scans in JPEG 2000 or uncompressed.

The layout is the one that OCT-Converter documents. Its reader takes only a path.
"""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.pixels import check_size, to_raster
from oculi.io.volumes.choice import NOT_A_RASTER
from oculi.io.volumes.pictures import decode_scan, open_picture
from oculi.io.volumes.stack import Size, Stack, measure
from oculi.io.volumes.vendor import check_length, read_array, read_day, read_id, unpack

MOST_CHUNKS = 10_000

_SCAN_CHUNKS = (b"@IMG_JPEG", b"@IMG_SCAN_03", b"@IMG_MOT_COMP_03")
"""The best first: beside either of the others, the last holds scans for correcting motion."""
_CROSSING_MODES = (3, 4)
"""Radial and cross."""

Chunks = dict[bytes, int]
"""Where each chunk's content starts."""


def open_fda(file: BinaryIO, eye: str | None) -> Stack:
    chunks = _find_chunks(file)
    name = next((name for name in _SCAN_CHUNKS if name in chunks), None)
    if name is None:
        raise UnreadableError("This Topcon file holds no B-scans: export it as .fda or DICOM")
    open_scans = _open_compressed if name == b"@IMG_JPEG" else _open_uncompressed
    scans = open_scans(file, chunks[name])
    (mode,) = unpack(file, chunks[name], "B")
    if mode in _CROSSING_MODES and len(scans.numbers) > 1:
        raise UnreadableError(NOT_A_RASTER)
    identity = _read_identity(file, chunks)
    return Stack(scans.numbers, scans.decode, identity, lambda: _read_fundus(file, chunks))


def _find_chunks(file: BinaryIO) -> Chunks:
    chunks: Chunks = {}
    position = 15
    for _ in range(MOST_CHUNKS):
        (length,) = unpack(file, position, "B")
        if length == 0:
            return chunks
        name, size = unpack(file, position + 1, f"<{length}sI")
        chunks[name] = position + length + 5
        position = chunks[name] + size
    raise UnreadableError(f"This Topcon file has more than {MOST_CHUNKS:,} chunks")


def _open_compressed(file: BinaryIO, start: int) -> Stack:
    width, depth, count = unpack(file, start + 9, "<3I")
    numbers = measure(count, depth, width, itemsize=1)
    offsets = [start + 25]
    for _ in range(count - 1):
        offsets.append(offsets[-1] + 4 + unpack(file, offsets[-1], "<I")[0])
    return Stack(
        numbers, lambda chosen, size: (_read_picture(file, offsets[one], size) for one in chosen)
    )


def _open_uncompressed(file: BinaryIO, start: int) -> Stack:
    width, depth, bits, count = unpack(file, start + 1, "<4I")
    itemsize = 1 if bits == 8 else 2
    numbers = measure(count, depth, width, itemsize=itemsize)
    check_length(file, start + 22 + count * depth * width * itemsize)

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            offset = start + 22 + index * depth * width * itemsize
            yield read_array(file, offset, f"<u{itemsize}", (depth, width))

    return Stack(numbers, decode)


def _read_picture(file: BinaryIO, offset: int, size: Size | None = None) -> NDArray[Any]:
    """A compressed picture, after its length."""
    (length,) = unpack(file, offset, "<I")
    (content,) = unpack(file, offset + 4, f"{length}s")
    return decode_scan(open_picture(io.BytesIO(content)), size)


def _read_fundus(file: BinaryIO, chunks: Chunks) -> Pixels | None:
    if b"@IMG_FUNDUS" in chunks:
        bgr = _read_picture(file, chunks[b"@IMG_FUNDUS"] + 20)
    elif b"@IMG_OBS" in chunks:
        width, height, bits = unpack(file, chunks[b"@IMG_OBS"], "<3I")
        check_size(width, height)
        bgr = read_array(file, chunks[b"@IMG_OBS"] + 21, "u1", (height, width, bits // 8))
    else:
        return None
    return np.ascontiguousarray(to_raster(bgr).pixels[..., ::-1])


def _read_identity(file: BinaryIO, chunks: Chunks) -> Identity:
    person = chunks.get(b"@PATIENT_INFO_02")
    patient = read_id(*unpack(file, person, "32s")) if person else None
    for name, layout in ((b"@CAPTURE_INFO_02", "<B105x3H"), (b"@CAPTURE_INFO", "<B3H")):
        if name in chunks:
            side, *day = unpack(file, chunks[name], layout)
            return Identity(patient=patient, eye={0: "OD", 1: "OS"}.get(side), date=read_day(*day))
    return Identity(patient=patient)

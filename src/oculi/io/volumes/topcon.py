"""Topcon `.fda` exports: named chunks, with the B-scans and the photograph in JPEG 2000.

The layout is the one that OCT-Converter reads. The release of it that eyepy requires fails under NumPy 2.3.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity
from oculi.io.pixels import to_raster
from oculi.io.volumes.pictures import decode_scan, open_picture
from oculi.io.volumes.stack import Size, Stack, measure
from oculi.io.volumes.vendor import read_day, read_id


def open_fda(file: BinaryIO, eye: str | None, resources: ExitStack) -> Stack:
    def unpack(layout: str, offset: int) -> tuple[int, ...]:
        file.seek(offset)
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    def picture(offset: int, size: Size | None = None) -> NDArray[Any]:
        (length,) = unpack("<I", offset)
        return decode_scan(open_picture(io.BytesIO(file.read(length))), size)

    chunks = _find_chunks(file)
    if b"@IMG_JPEG" not in chunks:
        raise UnreadableError(
            "This Topcon file holds no compressed B-scans: export it as .fda or DICOM"
        )
    width, depth, count = unpack("<9x3I", chunks[b"@IMG_JPEG"])
    numbers = measure(count, depth, width, itemsize=1)
    offsets = [chunks[b"@IMG_JPEG"] + 25]
    for _ in range(count - 1):
        offsets.append(offsets[-1] + 4 + unpack("<I", offsets[-1])[0])
    capture = chunks.get(b"@CAPTURE_INFO_02") or chunks.get(b"@CAPTURE_INFO")
    side = {0: "OD", 1: "OS"}.get(unpack("B", capture)[0]) if capture else None
    date_offset = 106 if b"@CAPTURE_INFO_02" in chunks else 1
    date = read_day(*unpack("<3H", capture + date_offset)) if capture else None
    person = chunks.get(b"@PATIENT_INFO_02")
    patient = read_id(bytes(unpack("32B", person))) if person else None

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        return (picture(offsets[index], size) for index in chosen)

    def fundus() -> Pixels | None:
        if b"@IMG_FUNDUS" not in chunks:
            return None
        return np.ascontiguousarray(
            to_raster(picture(chunks[b"@IMG_FUNDUS"] + 20)).pixels[..., ::-1]
        )  # stored as BGR

    return Stack(numbers, decode, Identity(patient=patient, eye=side, date=date), fundus)


def _find_chunks(file: BinaryIO) -> dict[bytes, int]:
    """Where each chunk's content starts."""
    chunks = {}
    file.seek(15)
    while length := file.read(1)[0]:
        name, size = struct.unpack(f"<{length}sI", file.read(length + 4))
        chunks[name] = file.tell()
        file.seek(size, io.SEEK_CUR)
    return chunks

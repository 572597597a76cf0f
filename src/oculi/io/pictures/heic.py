"""HEIC, as phones write it. libheif turns each picture upright, and keeps its maps apart."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from oculi.io.frames import Picture
from oculi.io.pixels import Raster, to_raster


def list_heic(file: BinaryIO) -> Iterator[Picture]:
    import pi_heif  # loaded only for such a file, to keep the start quick

    content = file.read()
    _check_item_types(content)

    def decode(index: int, short_side: int | None) -> Raster:
        image = pi_heif.open_heif(content)[index]  # anew, since an image keeps its pixels
        return to_raster(np.asarray(image)[:, : image.size[0]], short_side=short_side)

    for index, image in enumerate(pi_heif.open_heif(content)):
        width, height = image.size
        yield Picture(width, height, partial(decode, index))


def _check_item_types(content: bytes) -> None:
    """pi-heif crashes the whole process on an item whose type is not text. Raise instead."""
    start = content.index(b"meta") - 4
    (length,) = struct.unpack_from(">I", content, start)
    meta = content[start : start + length] if length > 1 else content[start:]
    for entry in re.finditer(rb"(.{4})infe(?=(.))", meta, re.DOTALL):
        end = entry.start() + int.from_bytes(entry[1])
        numbers = 10 if entry[2] == b"\3" else 8  # its version, flags, id and protection
        texts = meta[entry.end() + numbers : min(end, entry.end() + 1000)]
        texts[:4].decode("ascii")
        texts.decode("utf-8")

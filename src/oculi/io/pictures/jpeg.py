"""JPEG, and the further pictures that an MPO file keeps after the first."""

import io
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from PIL import Image
from PIL.MpoImagePlugin import MpoImageFile

from oculi.io.frames import Picture
from oculi.io.pictures.pillow import open_image, orientation_of, raster_of
from oculi.io.pixels import Raster

_START = b"\xff\xd8\xff"
_MP_ENTRIES = 0xB002
_MAP_MARKS = (b"hdrgm:GainMap", b"apdi:AuxiliaryImageType", b"urn:iso:std:iso:ts:21496")
"""How Adobe and Google, Apple, and ISO 21496 label a gain or depth map."""


def list_jpeg(file: BinaryIO) -> Iterator[Picture]:
    content = file.read()
    first = open_image(io.BytesIO(content))
    yield Picture(*first.size, partial(decode_jpeg, content, 0), orientation_of(first))
    for offset in _further_offsets(first, content):
        image = open_image(io.BytesIO(content[offset:]))
        if not _is_map(image, first):
            yield Picture(*image.size, partial(decode_jpeg, content, offset), orientation_of(image))


def decode_jpeg(content: bytes, offset: int, short_side: int | None) -> Raster:
    """A JPEG decodes many times faster at a half, a quarter or an eighth of its size."""
    image = open_image(io.BytesIO(content[offset:]))
    if short_side:
        image.draft(None, (short_side, short_side))
    return raster_of(image)


def _further_offsets(first: Image.Image, content: bytes) -> Iterator[int]:
    """An editor may remove the further pictures and leave their index, which then leads nowhere."""
    if not isinstance(first, MpoImageFile) or first.mpinfo is None:
        return
    index = next(data for _, data in first.applist if data.startswith(b"MPF\0"))
    origin = content.index(index) + len(b"MPF\0")
    for entry in first.mpinfo[_MP_ENTRIES][1:]:
        if content.startswith(_START, origin + entry["DataOffset"]):
            yield origin + entry["DataOffset"]


def _is_map(image: Image.Image, first: Image.Image) -> bool:
    """A phone's gain or depth map is labelled as one, or is a small grey plane beside colour."""
    segments = b"".join(data for _, data in getattr(image, "applist", []))
    is_grey_plane = image.mode == "L" and first.mode != "L" and image.width < first.width
    return is_grey_plane or any(mark in segments for mark in _MAP_MARKS)

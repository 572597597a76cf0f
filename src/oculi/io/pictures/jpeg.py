"""JPEG and JPEG 2000 files, and the further pictures that an MPO keeps after its first."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from PIL import Image

from oculi.io.codecs import jpeg2000
from oculi.io.codecs.jpeg import decode_jpeg
from oculi.io.codecs.jpeg_header import JpegHeader, find_end, read_header
from oculi.io.frames import Picture
from oculi.io.pictures.pillow import open_image, orientation_of
from oculi.io.pixels import Raster, check_size, to_raster

_START = re.compile(rb"\xff\xd8\xff([\xe0-\xef]..[A-Za-z]{3}|\xdb[\0\1].[\0\x10])", re.DOTALL)
"""A start marker and a first segment: strict enough not to occur in a phone's trailing video."""
_MAP_MARKS = (b"hdrgm:GainMap", b"apdi:AuxiliaryImageType", b"urn:iso:std:iso:ts:21496")
"""How Adobe and Google, Apple, and ISO 21496 label a gain or depth map."""


def list_jpeg(file: BinaryIO) -> Iterator[Picture]:
    content = file.read()
    header = read_header(content)
    check_size(header.width, header.height)
    if not (header.is_ordinary and header.has_metadata):
        yield jpeg_picture(content, header, orientation=1)
        return
    first = open_image(io.BytesIO(content))
    for place, stream in enumerate(_split(content, first)):
        image = open_image(io.BytesIO(stream)) if place else first
        if image is first or not _is_map(image, first):
            yield jpeg_picture(stream, read_header(stream), orientation_of(image))


def jpeg_picture(stream: bytes, header: JpegHeader, orientation: int) -> Picture:
    def decode(short_side: int | None) -> Raster:
        samples = decode_jpeg(stream, header, short_side=short_side)
        bits = min(header.bits, 8 * samples.itemsize)
        return to_raster(samples, bits=bits, short_side=None if header.is_ordinary else short_side)

    is_scalable = header.is_ordinary and not header.is_progressive
    return Picture(header.width, header.height, decode, orientation, is_scalable)


def list_jpeg2000(file: BinaryIO) -> Iterator[Picture]:
    stream = file.read()
    header = jpeg2000.read_header(stream)

    def decode(short_side: int | None) -> Raster:
        samples = jpeg2000.decode_jpeg2000(stream)
        is_palette = samples.ndim == 3 and header.channels == 1  # the depth is then an index's
        return to_raster(samples, bits=None if is_palette else header.bits, short_side=short_side)

    yield Picture(header.width, header.height, decode)


def _split(content: bytes, first: Image.Image) -> Iterator[bytes]:
    """An MPO's pictures are sought, since its index may be malformed or outlive their removal."""
    if not any(data.startswith(b"MPF\0") for _, data in getattr(first, "applist", [])):
        yield content
        return
    start = 0
    while following := _START.search(content, find_end(content, start)):
        yield content[start : following.start()]
        start = following.start()
    yield content[start:]


def _is_map(image: Image.Image, first: Image.Image) -> bool:
    """A phone's gain or depth map is labelled as one, or is a small grey plane beside colour."""
    segments = b"".join(data for _, data in getattr(image, "applist", []))
    is_grey_plane = image.mode == "L" and first.mode != "L" and image.width < first.width
    return is_grey_plane or any(mark in segments for mark in _MAP_MARKS)

"""JPEG 2000, as a bare stream or in its JP2 wrapper."""

import struct
from dataclasses import dataclass
from typing import Any

import imagecodecs
from numpy.typing import NDArray

from oculi.io.pixels import check_size

_IMAGE_SIZE_MARKER = b"\xff\x4f\xff\x51"
MOST_TILES = 2**14
"""OpenJPEG sets memory aside for every tile that a header declares."""


@dataclass(frozen=True, kw_only=True)
class Jpeg2000Header:
    width: int
    height: int
    bits: int
    channels: int


def read_header(stream: bytes) -> Jpeg2000Header:
    """From the stream itself, which is what gets decoded. Raise ValueError if it is unsound."""
    fields = struct.unpack_from(">8x8IHB", stream, stream.index(_IMAGE_SIZE_MARKER))
    right, bottom, left, top, tile_width, tile_height, _, _, channels, depth = fields
    width = right - left
    height = bottom - top
    check_size(width, height)
    if min(width, height, tile_width, tile_height) < 1 or channels > 4:
        raise ValueError("The JPEG 2000 header is unsound")
    if (right // tile_width) * (bottom // tile_height) > MOST_TILES:
        raise ValueError("The JPEG 2000 stream has too many tiles")
    return Jpeg2000Header(width=width, height=height, bits=(depth & 0x7F) + 1, channels=channels)


def decode_jpeg2000(stream: bytes) -> NDArray[Any]:
    """(height, width) or (height, width, channels). The stream's own colour transform is undone."""
    read_header(stream)
    return imagecodecs.jpeg2k_decode(stream, planar=False)

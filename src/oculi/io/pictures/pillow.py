"""Formats that Pillow decodes whole, and what the other readers share of it."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.formats import identify
from oculi.io.frames import Picture
from oculi.io.pixels import Raster, check_size, to_raster
from oculi.io.shrinking import shrink

# Pillow warns from 89 megapixels; check_size sets the limit instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # of malformed metadata
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)  # it also raises what it logs


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header only. Pillow may try just the format that the first bytes show."""
    plugin = (identify(file) or "").upper().replace(" ", "")
    try:
        return Image.open(file, formats=[plugin])
    except Image.DecompressionBombError:
        raise UnreadableError("The picture is past the limit of 100 megapixels") from None


def list_with_pillow(file: BinaryIO) -> Iterator[Picture]:
    """A still picture, or each frame of an animation. All have the size of its canvas."""
    image = open_image(file)
    orientation = orientation_of(image)
    for index in range(getattr(image, "n_frames", 1)):
        yield Picture(*image.size, partial(decode_frame, image, index), orientation)


def decode_frame(image: Image.Image, index: int, short_side: int | None) -> Raster:
    image.seek(index)
    return raster_of(image, short_side)


def raster_of(image: Image.Image, short_side: int | None) -> Raster:
    check_size(*image.size)  # a frame may be larger than its file's header said
    if image.mode.startswith(("I", "F")):
        return to_raster(np.asarray(image), short_side=short_side)
    mode = "RGBA" if image.has_transparency_data else "RGB"

    def read_rows(top: int, bottom: int) -> Pixels:
        rows = image.crop((0, top, image.width, bottom))
        return to_raster(np.asarray(rows if rows.mode == mode else rows.convert(mode))).pixels

    return Raster(shrink(read_rows, *image.size, short_side))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation. Malformed EXIF leaves the picture as it is stored."""
    try:
        # A PNG's own method would decode every pixel, to look for EXIF after them.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except Exception:
        return 1

"""Formats that Pillow decodes whole, and what the other readers share of it."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from oculi.core.errors import UnreadableError
from oculi.io.frames import Picture
from oculi.io.pixels import Raster, to_raster

FORMATS = ("JPEG", "PNG", "TIFF", "BMP")

# Pillow warns from 89 megapixels; check_size sets the limit instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header only."""
    try:
        return Image.open(file, formats=FORMATS)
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
    return raster_of(image)


def raster_of(image: Image.Image) -> Raster:
    if not image.mode.startswith(("I", "F")):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return to_raster(np.asarray(image))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation. Malformed EXIF leaves the picture as it is stored."""
    try:
        # A PNG's own method would decode every pixel, to look for EXIF after them.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except Exception:
        return 1

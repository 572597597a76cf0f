"""JPEG, PNG, TIFF and BMP files to upright pixels."""

import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import BITSPERSAMPLE, PLANAR_CONFIGURATION, TiffImageFile

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.pixels import check_size, to_rgb

FORMATS = ("JPEG", "PNG", "TIFF", "BMP")

# Pillow warns from 89 megapixels; check_size sets the limit instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode_picture(file: BinaryIO, *, short_side: int | None) -> tuple[Pixels, tuple[int, int]]:
    """Return the pixels, which `short_side` may reduce, and the upright full size."""
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        raise UnreadableError(
            "Not a JPEG, PNG, TIFF, BMP or DICOM file, or its header is damaged"
        ) from None
    except Image.DecompressionBombError:
        raise UnreadableError("The picture is past the limit of 100 megapixels") from None
    check_size(*image.size)
    if image.format == "TIFF" and _has_second_page(image):
        raise UnreadableError("This TIFF holds several pictures: save each in a file of its own")
    if _is_deep_colour(image):
        pixels = _decode_deep_colour(file, image)
        return pixels, (pixels.shape[1], pixels.shape[0])

    width, height = image.size
    if short_side:
        image.draft(None, (short_side, short_side))
    is_reduced = image.size != (width, height)
    if is_reduced and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    ImageOps.exif_transpose(image, in_place=True)
    if not image.mode.startswith(("I", "F")):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)  # type: ignore[assignment]
    return to_rgb(np.asarray(image)), (width, height) if is_reduced else image.size


def _has_second_page(image: Image.Image) -> bool:
    """Whether the next page is a picture in its own right, and not a thumbnail of the first."""
    if not getattr(image, "is_animated", False):
        return False
    width = image.width
    image.seek(1)
    is_thumbnail = image.width <= width / 2
    image.seek(0)
    return not is_thumbnail


def _is_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, which all but erases 12-bit data."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(image, TiffImageFile):
        return 16 in image.tag_v2[BITSPERSAMPLE]
    return isinstance(image, PngImageFile) and ";16" in str(image.tile)


def _decode_deep_colour(file: BinaryIO, image: Image.Image) -> Pixels:
    file.seek(0)
    # OpenCV scrambles a TIFF with separate colour planes unless it is asked for 8 bits.
    is_planar = isinstance(image, TiffImageFile) and image.tag_v2.get(PLANAR_CONFIGURATION) == 2
    array = cv2.imdecode(
        np.frombuffer(file.read(), np.uint8),
        cv2.IMREAD_COLOR if is_planar else cv2.IMREAD_UNCHANGED,
    )
    if array is None:
        raise UnreadableError("The file is truncated or damaged")
    upright = Image.fromarray(to_rgb(array)[..., ::-1])
    if image.format == "PNG":  # OpenCV has already turned a TIFF
        upright.getexif().update(image.getexif())
    return np.asarray(ImageOps.exif_transpose(upright))

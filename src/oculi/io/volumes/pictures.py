"""B-scans in picture files: one in a JPEG, PNG or BMP, and any number in a TIFF."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from oculi.core.errors import UnreadableError
from oculi.io.pictures.pillow import FORMATS
from oculi.io.volumes.stack import Size, Stack, measure


def open_picture(file: BinaryIO) -> Image.Image:
    try:
        return Image.open(file, formats=(*FORMATS, "JPEG2000"))
    except UnidentifiedImageError:
        raise UnreadableError(
            "The volume is not a DICOM, TIFF, NIfTI, .npy, .vol, .e2e or .fda file, a B-scan or a folder of them"
        ) from None
    except Image.DecompressionBombError:
        raise UnreadableError("The B-scan is past the limit of 100 megapixels") from None


def measure_pictures(count: int, image: Image.Image) -> range:
    itemsize = 2 if "16" in image.mode else 4 if image.mode in ("I", "F") else 1
    return measure(count, image.height, image.width, itemsize=itemsize)


def decode_scan(image: Image.Image, size: Size | None) -> NDArray[Any]:
    """Values keep their depth, so that the volume can be scaled as a whole."""
    measure_pictures(1, image)
    if size:
        image.draft(None, size[::-1])
    image = ImageOps.exif_transpose(image)
    return np.asarray(
        image if image.mode == "L" or image.mode.startswith(("I", "F")) else image.convert("RGB")
    )


def open_pages(file: BinaryIO) -> Stack:
    image = open_picture(file)
    pages = [0]
    if image.format == "TIFF":
        width = image.width
        pages = [
            page.tell() for page in ImageSequence.Iterator(image) if page.width > width / 2
        ]  # no thumbnails
        image.seek(0)

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            image.seek(pages[index])
            yield decode_scan(image, size)

    return Stack(measure_pictures(len(pages), image), decode)

"""B-scans in picture files: any number in a TIFF, and one in any other."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence

from oculi.core.errors import UnreadableError
from oculi.io.formats import identify
from oculi.io.pictures.pillow import open_image
from oculi.io.pictures.tiff import open_tiff
from oculi.io.volumes.stack import MOST_SCANS, Size, Stack, measure
from oculi.io.volumes.vendor import check_length, read_array

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "JPEG 2000", "WebP")


def open_picture(file: BinaryIO) -> Image.Image:
    if identify(file) not in _FORMATS:
        raise UnreadableError(f"A B-scan must be DICOM, {', '.join(_FORMATS[:-1])} or WebP")
    return open_image(file)


def measure_pictures(count: int, image: Image.Image) -> range:
    itemsize = 2 if "16" in image.mode else 4 if image.mode in ("I", "F") else 1
    return measure(count, image.height, image.width, itemsize=itemsize)


def decode_scan(image: Image.Image, size: Size | None) -> NDArray[Any]:
    """Values keep their depth, so that the volume can be scaled as a whole."""
    measure_pictures(1, image)
    if size:
        image.draft(None, size[::-1])
    image = ImageOps.exif_transpose(image)
    is_grey = image.mode == "L" or image.mode.startswith(("I", "F"))
    return np.asarray(image if is_grey else image.convert("RGB"))


def open_pages(file: BinaryIO) -> Stack:
    """Pages of half the widest's width or less are thumbnails."""
    image = open_picture(file)
    pages = [0]
    if image.format == "TIFF":
        widths = [page.width for page in islice(ImageSequence.Iterator(image), MOST_SCANS + 1)]
        if len(widths) == 1 and (stack := _open_one_directory(file)):
            return stack
        least = max(widths) / 2
        pages = [place for place, width in enumerate(widths) if width > least]
        image.seek(pages[0])

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            image.seek(pages[index])
            yield decode_scan(image, size)

    return Stack(measure_pictures(len(pages), image), decode)


def _open_one_directory(file: BinaryIO) -> Stack | None:
    """ImageJ may describe only the first page, and put the others' pixels straight after its."""
    tiff = open_tiff(file)
    page = tiff.pages.first
    count = int((tiff.imagej_metadata or {}).get("images", 1))
    if count == 1:
        return None
    if not page.is_contiguous or page.dtype is None:
        raise UnreadableError("The volume is truncated or damaged")
    numbers = measure(count, *page.shape[:2], itemsize=page.dtype.itemsize)
    first = page.dataoffsets[0]
    check_length(file, first + count * page.nbytes)
    dtype = tiff.byteorder + page.dtype.char

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        return (
            read_array(file, first + index * page.nbytes, dtype, page.shape) for index in chosen
        )

    return Stack(numbers, decode)

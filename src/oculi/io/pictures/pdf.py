"""The photographs in a PDF printout, each at the size at which it was put in."""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from oculi.core.errors import UnreadableError
from oculi.io.codecs.jpeg_header import read_header
from oculi.io.frames import Picture, within_limits
from oculi.io.pictures.jpeg import jpeg_picture
from oculi.io.pixels import Raster, check_size, to_raster

MOST_PAGES = 50
SMALLEST_SIDE = 64
"""A picture with fewer pixels across is an icon or a rule."""
STRIP_SHAPE = 4
"""A picture that is so many times longer than wide is a banner, or a strip of a photograph."""
PAGE_DPI = 300
DRAWING_COLOURS = 8
DRAWING_SHARE = 0.8
"""A few exact colours cover so much of a logo, and never of a photograph."""

_PDFIUM = threading.Lock()
"""PDFium must not be called from two threads at once, even for different documents."""

_ORIENTATIONS = {
    # Where a picture's rows and its columns run on the paper: the EXIF code for that.
    ("right", "up"): 1,
    ("left", "up"): 2,
    ("left", "down"): 3,
    ("right", "down"): 4,
    ("down", "left"): 5,
    ("down", "right"): 6,
    ("up", "right"): 7,
    ("up", "left"): 8,
}


@dataclass(frozen=True)
class _Printed:
    picture: Picture
    side: float
    """Its shorter side on the paper, in points."""


def list_pdf(file: BinaryIO) -> Iterator[Picture]:
    content = file.read()
    with _open_document(content) as document:
        if len(document) > MOST_PAGES:
            raise UnreadableError(f"The PDF has over {MOST_PAGES} pages: keep the photographs' own")
        printed = [
            one
            for number in range(len(document))
            for one in _list_page(content, document[number], number)
        ]
    if not printed:
        raise UnreadableError("The PDF holds no photograph")
    within_limits(one.picture for one in printed)
    largest = max(one.side for one in printed)
    for one in printed:
        if one.side > largest / 2 or not _is_drawing(one.picture):
            yield one.picture


@contextmanager
def _open_document(content: bytes) -> Iterator[Any]:
    import pypdfium2  # loaded only for such a file, to keep the start quick

    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise UnreadableError("The PDF has a password: save it without one") from None
            raise
        try:
            yield document
        finally:
            document.close()


def _images_of(page: Any) -> Iterator[Any]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE])


def _list_page(content: bytes, page: Any, number: int) -> list[_Printed]:
    """Printer drivers cut a photograph into strips. Such a page is drawn, as one picture."""
    printed = []
    strips: Counter[int] = Counter()
    for index, image in enumerate(_images_of(page)):
        width, height = image.get_px_size()
        matrix = _placing(image, page)
        if max(width, height) > STRIP_SHAPE * min(width, height):
            strips[max(width, height)] += min(width, height)
        elif min(width, height) >= SMALLEST_SIDE:
            decode = partial(_decode_image, content, number, index)
            turn = (_direction(matrix.a, matrix.b), _direction(matrix.c, matrix.d))
            side = min(math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))
            picture = Picture(width, height, decode, _ORIENTATIONS.get(turn, 1))
            printed.append(_Printed(picture, side))
    # Strips of one length that add up to the shape of a photograph.
    if any(length >= SMALLEST_SIDE and 2 * total >= length for length, total in strips.items()):
        width, height = (math.ceil(points * (PAGE_DPI / 72)) for points in page.get_size())
        picture = Picture(width, height, partial(_draw_page, content, number))
        return [_Printed(picture, min(page.get_size()))]
    return printed


def _placing(image: Any, page: Any) -> Any:
    """The matrix from a picture to the paper, through the forms that hold it."""
    matrix = image.get_matrix()
    while (image := image.container) is not None:
        matrix = matrix.multiply(image.get_matrix())
    return matrix.rotate(page.get_rotation())


def _direction(x: float, y: float) -> str:
    if abs(x) >= abs(y):
        return "right" if x > 0 else "left"
    return "up" if y > 0 else "down"


def _decode_image(content: bytes, number: int, index: int, short_side: int | None) -> Raster:
    """A JPEG is taken out as it is, so that it gives the answer of the camera's own file."""
    with _open_document(content) as document:
        image = next(islice(_images_of(document[number]), index, None))
        if image.get_filters(skip_simple=True) != ["DCTDecode"]:
            return _to_raster(image.get_bitmap(), short_side)
        stream = bytes(image.get_data(decode_simple=True))
        header = read_header(stream)
        check_size(header.width, header.height)
        if (header.width, header.height) != image.get_px_size():
            raise ValueError("The JPEG has not the size that the PDF states")
        if header.channels == 4:  # only the PDF says whether its inks are inverted
            return _to_raster(image.get_bitmap(), short_side)
    return jpeg_picture(stream, header, orientation=1).decode(short_side)


def _draw_page(content: bytes, number: int, short_side: int | None) -> Raster:
    """Without smoothing, which would leave seams and hide that a picture has few colours."""
    with _open_document(content) as document:
        bitmap = document[number].render(scale=PAGE_DPI / 72, no_smoothimage=True)
        return _to_raster(bitmap, short_side)


def _to_raster(bitmap: Any, short_side: int | None) -> Raster:
    """Copied, since PDFium's memory must be freed while its lock is held."""
    try:
        samples = bitmap.to_numpy()
        rgb = samples[..., 2::-1] if bitmap.n_channels >= 3 else samples  # PDFium gives BGR
        return Raster(to_raster(rgb, short_side=short_side).pixels.copy())
    finally:
        bitmap.warn_on_close = False
        bitmap.close()


def _is_drawing(picture: Picture) -> bool:
    pixels = picture.read(4 * SMALLEST_SIDE).pixels
    step = max(min(pixels.shape[:2]) // SMALLEST_SIDE, 1)
    _, counts = np.unique(pixels[::step, ::step].reshape(-1, 3), axis=0, return_counts=True)
    return bool(np.sort(counts)[-DRAWING_COLOURS:].sum() > DRAWING_SHARE * counts.sum())

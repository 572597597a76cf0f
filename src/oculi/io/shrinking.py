"""Reducing a decoded picture in bands of rows, so that it is never copied whole."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from oculi.core.arrays import Pixels

BAND_PIXELS = 2**20
HEADROOM = 2
"""So much more is kept than was asked for, since a small disc would cost a second decoding."""
FEW_COLOURS = 1024
"""Enough for a page with several pictures that were each reduced to 256 colours."""
SAMPLED_ROWS = 64

ReadRows = Callable[[int, int], Pixels]
"""The rows from a top to a bottom, as 8-bit RGB."""


def shrink(read_rows: ReadRows, width: int, height: int, short_side: int | None) -> Pixels:
    """The picture, reduced by a whole factor if its shorter side stays well over `short_side`.

    >>> pixels = np.zeros((90, 120, 3), np.uint8)
    >>> shrink(lambda top, bottom: pixels[top:bottom], 120, 90, short_side=15).shape
    (30, 40, 3)
    """
    factor = max(min(width, height) // (HEADROOM * short_side), 1) if short_side else 1
    if factor == 1 and width * height <= BAND_PIXELS:
        return read_rows(0, height)
    # Averaging would give a palette new colours, and so hide it from the check that refuses it.
    is_picked = factor == 1 or _has_few_colours(read_rows, width, height)
    reduced = np.empty((height // factor, width // factor, 3), np.uint8)
    step = max(BAND_PIXELS // (width * factor), 1)
    for top in range(0, len(reduced), step):
        band = reduced[top : top + step]
        rows = read_rows(top * factor, (top + len(band)) * factor)[:, : band.shape[1] * factor]
        if is_picked:
            band[:] = rows[factor // 2 :: factor, factor // 2 :: factor]
        else:
            band[:] = cv2.resize(rows, band.shape[1::-1], interpolation=cv2.INTER_AREA)
    return reduced


def _has_few_colours(read_rows: ReadRows, width: int, height: int) -> bool:
    """A grey picture does not count: it always has few."""
    tops = range(0, height, max(height // SAMPLED_ROWS, 1))
    sample = np.concatenate([read_rows(top, top + 1) for top in tops])
    is_grey = np.array_equal(sample[..., 0], sample[..., 2])
    return not is_grey and Image.fromarray(sample).getcolors(FEW_COLOURS) is not None

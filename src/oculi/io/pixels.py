"""Samples of any depth and channel count to upright 8-bit RGB."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.depth import is_black_or_unlabelled, white_level
from oculi.io.shrinking import shrink

MAX_PIXELS = 100_000_000

BLACK_OR_UNLABELLED = (
    "The picture is too dark, or holds 12 bits or fewer while its file says 16: "
    "retake it with more light, or export it with 8 bits"
)

_TO_UPRIGHT = {
    # By the orientation tag of EXIF and TIFF.
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Raster:
    """A decoded picture, before it is turned upright."""

    pixels: Pixels
    refusal: str | None = None
    """Why it cannot be graded, where only its decoder can tell."""


def check_size(width: int, height: int) -> None:
    """Refuse a picture by its header, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"The picture is {width} x {height}, past the limit of 100 megapixels"
        )


def to_raster(
    samples: NDArray[Any], *, bits: int | None = None, short_side: int | None = None
) -> Raster:
    """From grey or RGB, each with or without alpha. Transparent pixels become black.

    >>> to_raster(np.full((1, 1), 4095, np.uint16), bits=12).pixels.tolist()
    [[[255, 255, 255]]]
    """
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.size == 0:
        raise UnreadableError(
            f"Expected an array of (height, width) or (height, width, 3), not {samples.shape}"
        )
    height, width, channels = samples.shape
    check_size(width, height)
    has_alpha = channels in (2, 4)
    colour = samples[..., :-1] if has_alpha else samples
    white = white_level(colour, bits)
    opaque = white_level(samples[..., -1]) if has_alpha else 0

    def read_rows(top: int, bottom: int) -> Pixels:
        rows = np.ascontiguousarray(to_8_bits(samples[top:bottom], white))
        rgb = rows if channels == 3 else _without_alpha(rows)
        if not has_alpha:
            return rgb
        return _darken(rgb, to_8_bits(samples[top:bottom, :, -1], opaque))

    refusal = BLACK_OR_UNLABELLED if is_black_or_unlabelled(colour, white) else None
    return Raster(shrink(read_rows, width, height, short_side), refusal)


def to_8_bits(samples: NDArray[Any], white: float) -> NDArray[np.uint8]:
    """Scale so that `white` becomes 255. Values outside the range are clipped."""
    if samples.dtype == np.uint8 and white == 255:
        return samples
    scaled = np.multiply(samples, 255 / white, dtype=np.float32)
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)


def turn_upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Apply an EXIF orientation. An unknown one changes nothing."""
    if orientation not in _TO_UPRIGHT:
        return pixels
    return np.asarray(Image.fromarray(pixels).transpose(_TO_UPRIGHT[orientation]))


def _without_alpha(rows: NDArray[np.uint8]) -> Pixels:
    if rows.shape[2] == 4:
        return cv2.cvtColor(rows, cv2.COLOR_RGBA2RGB)
    return cv2.cvtColor(rows[..., 0], cv2.COLOR_GRAY2RGB)


def _darken(rgb: Pixels, alpha: NDArray[np.uint8]) -> Pixels:
    """As if laid over black."""
    if alpha.min() == 255:
        return rgb
    return cv2.multiply(rgb, cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB), scale=1 / 255)

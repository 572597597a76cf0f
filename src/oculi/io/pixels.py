"""Samples of any depth and channel count to upright 8-bit RGB."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.io.depth import is_black_or_unlabelled, white_level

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


def to_raster(samples: NDArray[Any], *, bits: int | None = None) -> Raster:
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
    check_size(samples.shape[1], samples.shape[0])
    has_alpha = samples.shape[2] in (2, 4)
    colour = samples[..., :-1] if has_alpha else samples
    white = white_level(colour, bits)
    refusal = BLACK_OR_UNLABELLED if is_black_or_unlabelled(colour, white) else None
    colour = to_8_bits(colour, white)
    if has_alpha:
        alpha = to_8_bits(samples[..., -1:], white_level(samples[..., -1:]))
        colour = (colour.astype(np.uint16) * alpha // 255).astype(np.uint8)
    return Raster(np.ascontiguousarray(np.broadcast_to(colour, (*colour.shape[:2], 3))), refusal)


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

"""Arrays of any depth and channel count to 8-bit RGB."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError

MAX_PIXELS = 100_000_000


def check_size(width: int, height: int) -> None:
    """Refuse a picture by its header, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"The picture is {width} x {height}, past the limit of 100 megapixels"
        )


def to_8_bits(array: NDArray[Any]) -> NDArray[Any]:
    """Scale by the smallest usual depth that holds the data: cameras put 10 to 14 bits in 16."""
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise UnreadableError(f"Pixels must be numbers, not {array.dtype}")
    peak = float(array.max())
    if not np.isfinite(peak):
        raise UnreadableError("The picture holds values that are not finite")
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if peak < 2**bits), peak)
    return np.rint(np.multiply(array, 255 / white, dtype=np.float32).clip(0, 255)).astype(np.uint8)


def to_rgb(array: NDArray[Any]) -> Pixels:
    """Accept grey or RGB, each with or without alpha. Transparent pixels become black."""
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] > 4 or array.size == 0:
        raise UnreadableError(
            f"Expected an array of (height, width) or (height, width, 3), not {array.shape}"
        )
    check_size(array.shape[1], array.shape[0])
    has_alpha = array.shape[2] in (2, 4)
    colour = to_8_bits(array[..., :-1] if has_alpha else array)
    if has_alpha:
        colour = (colour.astype(np.uint16) * to_8_bits(array[..., -1:]) // 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(colour, (*colour.shape[:2], 3)))

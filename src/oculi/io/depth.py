"""Which value is white in a picture of more than 8 bits.

A photograph is never scaled by its brightest value: that would pass a dark one as well lit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculi.core.errors import UnreadableError

CAMERA_DEPTHS = (8, 10, 12, 14)
"""The depths that software puts, unscaled and unlabelled, into 16 bits."""
CLIPPED_SAMPLES = 16
"""So many samples at the very top of a range are clipping, not chance."""


def white_level(samples: NDArray[Any], bits: int | None = None) -> float:
    """The value of white. `bits` is the depth that the file states beyond its samples' type.

    >>> dark = np.array([[5, 301]], np.uint16)
    >>> white_level(dark), white_level(dark, bits=12)
    (65535, 4095)
    """
    if bits:
        return 2**bits - 1
    if samples.dtype == np.uint8:
        return 255
    if samples.dtype.kind == "u" and samples.itemsize == 2:
        return 2 ** _proven_depth(samples) - 1
    return usual_white(samples)  # floats and wide integers have no white of their own


def usual_white(samples: NDArray[Any]) -> float:
    """The top of the smallest usual range that holds the values: 0 to 1, 0 to 255 and so on."""
    if samples.dtype.kind not in "buif":
        raise UnreadableError(f"Pixels must be numbers, not {samples.dtype}")
    peak = float(samples.max())
    if not np.isfinite(peak):
        raise UnreadableError("The picture holds values that are not finite")
    return next((2**bits - 1 for bits in (1, *CAMERA_DEPTHS, 16) if peak < 2**bits), peak)


def bits_if_they_fit(samples: NDArray[Any], bits: int | None) -> int | None:
    """A stated depth, unless the values pass it: they were then scaled up to their type's range."""
    return bits if bits and bits >= 8 and samples.max() < 2**bits else None


def is_black_or_unlabelled(samples: NDArray[Any], white: float) -> bool:
    """Whether 16-bit samples would fit 12 bits, which leaves them all but black."""
    return white == 2**16 - 1 and 0 < samples.max() < 2**12


def _proven_depth(samples: NDArray[Any]) -> int:
    """16, unless the values show what dim light cannot cause.

    They are clipped at the top of a smaller range, or are 8-bit values followed by zero bits.
    """
    peak = int(samples.max())
    if peak >= 2 ** max(CAMERA_DEPTHS):
        return 16
    used_bits = int(np.bitwise_or.reduce(samples, axis=None))
    zero_bits = (used_bits & -used_bits).bit_length() - 1
    for bits in CAMERA_DEPTHS:
        white = 2**bits - 1
        is_padded = 0 < zero_bits == bits - 8 and peak <= white
        is_clipped = peak == white and np.count_nonzero(samples == white) >= CLIPPED_SAMPLES
        if is_padded or is_clipped:
            return bits
    return 16

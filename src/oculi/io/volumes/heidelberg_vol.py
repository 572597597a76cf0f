"""Heidelberg `.vol` exports: a header, a picture of the fundus, and B-scans of floats.

The layout is the one that eyepy documents. Its reader refuses any accent in the header.
"""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.arrays import Pixels
from oculi.core.errors import UnreadableError
from oculi.core.identity import Identity, side_of
from oculi.io.pixels import check_size, to_raster
from oculi.io.volumes.choice import NOT_A_RASTER, are_parallel
from oculi.io.volumes.stack import Size, Stack, measure
from oculi.io.volumes.vendor import check_length, read_array, read_id, read_windows_day, unpack

HEADER_BYTES = 2048
RADIAL_PATTERN = 5


def open_vol(file: BinaryIO, eye: str | None) -> Stack:
    width, count, depth = unpack(file, 12, "<3I")
    numbers = measure(count, depth, width, itemsize=4)
    fundus_width, fundus_height = unpack(file, 48, "<2I")
    check_size(fundus_width, fundus_height)
    side, ticks, pattern = unpack(file, 84, "<4sQi")
    first = HEADER_BYTES + fundus_width * fundus_height
    (scan_header_bytes,) = unpack(file, first + 12, "<I")
    stride = scan_header_bytes + 4 * depth * width
    check_length(file, first + count * stride)
    lines = (unpack(file, first + index * stride + 16, "<4d") for index in range(count))
    if count > 1 and (pattern == RADIAL_PATTERN or not are_parallel(lines)):
        raise UnreadableError(NOT_A_RASTER)

    def decode(chosen: list[int], size: Size | None) -> Iterator[NDArray[Any]]:
        for index in chosen:
            offset = first + index * stride + scan_header_bytes
            intensities = read_array(file, offset, "<f4", (depth, width))
            yield to_display(np.where(intensities > 1e38, 0, intensities))  # that marks no data

    def fundus() -> Pixels | None:
        samples = read_array(file, HEADER_BYTES, "u1", (fundus_height, fundus_width))
        return to_raster(samples).pixels if samples.size else None

    identity = Identity(
        patient=read_id(*unpack(file, 140, "21s")),
        eye=side_of(read_id(side)),
        date=read_windows_day(ticks),
    )
    return Stack(numbers, decode, identity, fundus)


def to_display(intensities: NDArray[Any]) -> NDArray[np.uint8]:
    """From linear intensities of 0 to 1 to the logarithmic scale of eyepy's pictures."""
    linear = np.nan_to_num(intensities).clip(0, None)
    logarithmic = np.where(linear > 1, 1, (np.log(linear + 2.44e-4) + 8.3) / 8.285)
    return np.rint(255 * logarithmic.clip(0, 1)).astype(np.uint8)

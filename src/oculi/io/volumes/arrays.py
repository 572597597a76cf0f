"""NumPy arrays and `.npy` files."""

import io
import math
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.io.volumes.stack import Stack, measure


def open_array(array: NDArray[Any]) -> Stack:
    """(B-scan, depth, width) or one B-scan, each with or without a last axis of colours."""
    has_colours = array.ndim > 2 and array.shape[-1] <= 4
    if array.ndim - has_colours not in (2, 3):
        raise UnreadableError(f"Expected a volume of (B-scan, depth, width), not {array.shape}")
    scans = array if array.ndim - has_colours == 3 else array[None]
    numbers = measure(*scans.shape[:3], itemsize=scans.itemsize)
    return Stack(numbers, lambda chosen, _: (scans[index] for index in chosen))


def open_npy(file: BinaryIO, eye: str | None) -> Stack:
    """A file on disk is mapped, so that only the chosen B-scans are read."""
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, is_fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise UnreadableError(
            "This .npy file holds pickled objects, which are never loaded: save an array of numbers"
        )
    open_array(np.broadcast_to(np.zeros((), dtype), shape))  # refuses by the header alone
    order: Literal["C", "F"] = "F" if is_fortran else "C"
    if isinstance(file, io.BytesIO):
        return open_array(
            np.frombuffer(file.read(), dtype, math.prod(shape)).reshape(shape, order=order)
        )
    return open_array(np.memmap(file, dtype, "r", file.tell(), shape, order))

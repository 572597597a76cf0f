"""The fields of scanners' own files. A malformed id or date states nothing."""

import datetime
import io
import math
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oculi.core.errors import UnreadableError
from oculi.core.identity import tidy_id


def unpack(file: BinaryIO, offset: int, layout: str) -> tuple[Any, ...]:
    """The values at an offset, by a layout of the `struct` module."""
    file.seek(offset)
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def read_array(file: BinaryIO, offset: int, dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    length = math.prod(shape) * np.dtype(dtype).itemsize
    file.seek(offset)
    return np.frombuffer(file.read(length), dtype).reshape(shape)


def check_length(file: BinaryIO, least: int) -> None:
    """So that a cut file is refused even if the B-scans that are wanted come before the cut."""
    if file.seek(0, io.SEEK_END) < least:
        raise UnreadableError("The volume is truncated or damaged")


def read_id(field: bytes) -> str | None:
    """A patient's id from a field that ends at its first zero byte."""
    text = tidy_id(field.split(b"\0")[0].decode("latin-1"))
    return None if text == "unknown" else text  # as eyepy fills the field


def read_day(year: int, month: int, day: int) -> str | None:
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None


def read_windows_day(ticks: int) -> str | None:
    """From a count of tenths of a microsecond since 1601, where 0 means no date."""
    days = ticks // (24 * 3600 * 10**7)
    if not 0 < days < 10**6:
        return None
    return (datetime.date(1601, 1, 1) + datetime.timedelta(days)).isoformat()

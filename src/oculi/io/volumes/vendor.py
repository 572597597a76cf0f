"""The text and dates in scanners' own files. A malformed value states nothing."""

import datetime

from oculi.core.identity import tidy_id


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

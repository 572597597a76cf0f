"""Telling a file's format from its first bytes. The suffix is never trusted."""

import re
from typing import BinaryIO

from oculi.core.errors import UnreadableError

HEADER_BYTES = 348
"""Enough for every mark below."""

_MARKS = {
    "DICOM": rb".{128}DICM",  # first, since its preamble may be a TIFF header
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM",
    "NumPy": rb"\x93NUMPY",
    "Heidelberg .vol": rb"HSF-OCT|ep-v",  # the second as eyepy writes it
    "Heidelberg .e2e": rb"CMDb",
    "Topcon": rb"FOCT",
    "NIfTI": rb".{344}n\+1\0|.{4}n\+2\0",
    "gzip": rb"\x1f\x8b",
}


def format_of(header: bytes) -> str | None:
    """The name of the format that begins with these bytes, if Oculi knows it.

    >>> format_of(b"\\x89PNG\\r\\n")
    'PNG'
    """
    return next((name for name, mark in _MARKS.items() if re.match(mark, header, re.DOTALL)), None)


def identify(file: BinaryIO) -> str | None:
    """The format of an open file, which is left at its start. An empty file is an error."""
    file.seek(0)
    header = file.read(HEADER_BYTES)
    file.seek(0)
    if not header:
        raise UnreadableError("The file is empty")
    return format_of(header)

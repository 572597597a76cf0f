"""What must be known of a workbook before Calamine loads it: its size, and what would be missed."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from oculi.core.errors import OculiError
from oculi.io.sheets.sheet import check_size

MAX_CELLS = 20_000_000
"""From A1 to a sheet's last filled row and column. Each takes 32 bytes, even if it is empty."""

_XLSX_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3}\d{1,7})"[^<>]*(?<!/)>')
_XLSX_LEADING_ZEROS = re.compile(rb"""formatCode=["']00+["']""")
_XLS_NUMBER_FORMAT = re.compile(rb"\x1e\x04....(.)\x00(?:\x00(00+)|\x01((?:0\x00){2,}))", re.DOTALL)
"""A FORMAT record: type, size, index, the count of its characters, then its leading zeros."""
_ODS_LEADING_ZEROS = re.compile(rb'min-integer-digits="(?![01]")')
_ODS_TALL_MERGE = re.compile(rb'number-rows-spanned="(?!1")')


@dataclass(frozen=True, kw_only=True)
class Features:
    can_read_merges: bool = True
    has_leading_zeros: bool = False


def check_workbook(path: Path, file: BinaryIO) -> Features:
    """Refuse a workbook that is too large, or whose ids would not be read as they are shown."""
    if file.read(2) != b"PK":
        formats = _XLS_NUMBER_FORMAT.findall(file.read())
        if any(ord(length) == (narrow + wide).count(b"0") for length, narrow, wide in formats):
            raise _only_from_xlsx(path, "numbers that are shown with leading zeros")
        return Features()
    with zipfile.ZipFile(file) as archive:
        check_size(path, sum(part.file_size for part in archive.infolist()))
        names = archive.namelist()
        if "content.xml" in names:
            if _holds(archive, ["content.xml", "styles.xml"], _ODS_LEADING_ZEROS):
                raise _only_from_xlsx(path, "numbers that are shown with leading zeros")
            if _holds(archive, ["content.xml"], _ODS_TALL_MERGE):
                raise _only_from_xlsx(path, "cells that are merged over several rows")
            return Features(can_read_merges=False)
        for name in names:
            if "worksheets/" in name:
                _check_extent(path, archive, name)
        return Features(has_leading_zeros=_holds(archive, ["xl/styles.xml"], _XLSX_LEADING_ZEROS))


def _only_from_xlsx(path: Path, feature: str) -> OculiError:
    return OculiError(f"{path} has {feature}, which are read only from .xlsx. Save it as .xlsx.")


def _check_extent(path: Path, archive: zipfile.ZipFile, name: str) -> None:
    columns = {b"A"}
    last_row = 1
    for piece in _pieces(archive, name):
        if cells := _XLSX_FILLED_CELL.findall(piece):
            columns.update(cell.rstrip(b"0123456789") for cell in cells)
            last_row = int(re.sub(rb"\D", b"", cells[-1]))
    last_column = max(columns, key=_column_number)
    if last_row * _column_number(last_column) > MAX_CELLS:
        raise OculiError(
            f"{path} has a sheet that reaches to {last_column.decode()}{last_row}, past the limit "
            f"of {MAX_CELLS:,} cells. Delete any stray value far from the table, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _holds(archive: zipfile.ZipFile, names: list[str], pattern: re.Pattern[bytes]) -> bool:
    present = set(names).intersection(archive.namelist())
    return any(pattern.search(piece) for name in present for piece in _pieces(archive, name))


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """An XML part in pieces of about a megabyte, each of which ends between two tags."""
    rest = b""
    with archive.open(name) as part:
        while block := part.read(2**20):
            piece, closing, rest = (rest[-1000:] + block).rpartition(b">")
            yield piece + closing

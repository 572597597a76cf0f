"""Excel and OpenDocument workbooks.

Calamine reads their values. It does not read number formats, so the rare workbook that shows 7 as
007 is also read by openpyxl.
"""

import datetime
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oculi.core.errors import OculiError
from oculi.io.sheets.sheet import IsHeadings, Row, Sheet, find_sheet
from oculi.io.sheets.workbook_checks import Features, check_workbook

Digits = dict[int, dict[int, int]]
"""How many digits a cell is shown with, by row and column, both counted from 0."""


def read_workbook(path: Path, is_headings: IsHeadings) -> list[Sheet]:
    """The visible sheets that have the headings sought."""
    try:
        with path.open("rb") as file:
            features = check_workbook(path, file)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                return list(_find_sheets(book, file, features, is_headings))
    except PasswordError:
        raise OculiError(f"{path} has a password. Save a copy without one.") from None
    except (OculiError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # damaged bytes raise nearly anything, and a Rust panic is no Exception
        raise OculiError(
            f"{path} is damaged, or is not a workbook. Save it as .xlsx or CSV."
        ) from None


def _find_sheets(
    book: CalamineWorkbook, file: BinaryIO, features: Features, is_headings: IsHeadings
) -> Iterator[Sheet]:
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        table = book.get_sheet_by_name(about.name, load_merged_cells=features.can_read_merges)
        merges = table.merged_cell_ranges if features.can_read_merges else []
        tall_merges = defaultdict(list)
        for (top, left), (bottom, _) in merges:
            if bottom > top:
                tall_merges[top].append((left, bottom))
        digits = _read_digits(file, table) if features.has_leading_zeros else {}
        read = partial(_read_rows, table, tall_merges, digits)
        yield from find_sheet(about.name, read, is_headings)


def _read_rows(
    table: CalamineSheet, tall_merges: dict[int, list[tuple[int, int]]], digits: Digits
) -> Iterator[Row]:
    """A cell merged over several rows, such as a patient's id, counts for each that is filled.

    `tall_merges` gives the column and the last row of the merges that begin in each row.
    """
    first_column = table.start[1] if table.start else 0
    merged: dict[int, tuple[int, str]] = {}
    for row, values in enumerate(table.iter_rows()):
        if values.count("") == len(values):
            continue
        cells = [value if isinstance(value, str) else _to_text(value) for value in values]
        for column, count in digits.get(row, {}).items():
            cells[column - first_column] = cells[column - first_column].zfill(count)
        for column, last_row in tall_merges.get(row, ()):
            if 0 <= column - first_column < len(cells):
                merged[column - first_column] = last_row, cells[column - first_column]
        for position, (last_row, text) in merged.items():
            if row <= last_row:
                cells[position] = text
        yield row + 1, cells


def _to_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _read_digits(file: BinaryIO, table: CalamineSheet) -> Digits:
    """Find the whole numbers whose format is all zeros."""
    import openpyxl  # slow to import

    digits: Digits = defaultdict(dict)
    if table.end is None:
        return digits
    last_row, last_column = table.end
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        rows = book[table.name].iter_rows(max_row=last_row + 1, max_col=last_column + 1)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                is_whole = cell.data_type == "n" and str(cell.value).removesuffix(".0").isdecimal()
                if is_whole and not cell.number_format.strip("0"):
                    digits[row][column] = len(cell.number_format)
    return digits

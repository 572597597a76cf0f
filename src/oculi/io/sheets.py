"""CSV and XLSX files to rows of text, as their author saw them."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oculi.core.errors import OculiError

MAX_BYTES = 500_000_000
MAX_TITLE_ROWS = 50

_INVISIBLE = " \t\xa0\x1a\u200b\u200e\u200f\u202a\u202c\ufeff"
_FORMULA = re.compile(r"'*\s*(?!-[\d.]+\Z)[=+\-@]")
_FILE_NAME = re.compile(r"\w\.[a-zA-Z]\w{2,3}$")

Row = tuple[int, list[str]]
"""The number that a spreadsheet shows beside a row, and its cells."""


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: list[str]
    rows: list[Row]
    """Those below the headings that are not empty."""

    def blocks(self) -> Iterator[list[tuple[str, ...]]]:
        """The cells under each heading, for some thousands of rows at a time."""
        width = len(self.headings)
        for start in range(0, len(self.rows), 4096):
            rows = self.rows[start : start + 4096]
            yield list(zip(*((cells + [""] * width)[:width] for _, cells in rows), strict=True))


def read_sheets(path: Path, is_headings: Callable[[list[str]], bool]) -> list[Sheet]:
    """Each sheet that has a row of headings near its top. Headings are put in lower case."""
    try:
        _check_size(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}.") from None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise OculiError(
            f"{path} is an old .xls workbook, or has a password. Save it as .xlsx with no password."
        )
    tables = (
        _read_workbook(path, content)
        if content.startswith(b"PK\3\4")
        else _read_csv(path, content, is_headings)
    )
    sheets = []
    for name, rows in tables.items():
        if (start := _find_headings(rows, is_headings)) is not None:
            headings = _lower(rows[start][1])
            below = [row for row in rows[start + 1 :] if any(row[1]) and _lower(row[1]) != headings]
            sheets.append(Sheet(name, headings, below))
    return sheets


def protect(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. `read_sheets` undoes this."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise OculiError(
            f"{path} holds more than {MAX_BYTES // 10**6} MB of cells. "
            "Divide it into several files."
        )


def _lower(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _clean(cell: str) -> str:
    cell = cell.strip(_INVISIBLE).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _find_headings(rows: list[Row], is_headings: Callable[[list[str]], bool]) -> int | None:
    """The fullest row that qualifies, since a title may happen to be one of the words."""
    found = [
        index
        for index, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS])
        if is_headings(_lower(cells))
    ]
    return max(found, key=lambda index: sum(map(bool, rows[index][1])), default=None)


def _read_csv(
    path: Path, content: bytes, is_headings: Callable[[list[str]], bool]
) -> dict[str, list[Row]]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OculiError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None
    top = text[:100_000].splitlines()[:MAX_TITLE_ROWS]

    def columns_found(separator: str) -> int:
        rows = [list(map(_clean, next(csv.reader([line], delimiter=separator)))) for line in top]
        return max((len(cells) for cells in rows if is_headings(_lower(cells))), default=0)

    separator = max(",;\t|", key=columns_found)
    if not columns_found(separator):
        return {}
    rows: list[Row] = []
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width = columns_found(separator)
    first_line = 0
    try:
        for cells in reader:
            if _has_stray_quotes(lines[first_line : reader.line_num], separator, width):
                raise csv.Error
            first_line = reader.line_num
            rows.append((len(rows) + 1, list(map(_clean, cells))))
    except csv.Error:
        raise OculiError(
            f"{path}, row {len(rows) + 1}: a quotation mark (\") is not closed at its cell's end. "
            "If it is a ditto mark, write the value out. Otherwise remove it."
        ) from None
    return {path.name: rows}


def _has_stray_quotes(lines: list[str], separator: str, width: int) -> bool:
    """Whether quotation marks have joined what are really several cells or rows.

    Two ditto marks are valid CSV: they quote all that lies between them. So the lines of one row
    are read again as if the marks meant nothing, to see whether they then make whole rows.
    """
    if '"' not in lines[0]:
        return False
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines]
    if len(rows[0]) == len(rows[-1]) == width and '"' in rows[0] and '"' in rows[-1]:
        return True
    file_columns = Counter(
        position for row in rows for position, cell in enumerate(row) if _FILE_NAME.search(cell)
    )
    return any(
        count > 1 and position < len(rows[0]) and not rows[0][position].startswith('"')
        for position, count in file_columns.items()
    )


def _read_workbook(path: Path, content: bytes) -> dict[str, list[Row]]:
    import zipfile

    import openpyxl  # slow to import

    try:
        _check_size(
            path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        )
        with warnings.catch_warnings(
            action="ignore"
        ):  # about styles and extensions, which hold no data
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    except OculiError:
        raise
    except Exception:  # the reader raises nearly anything on damaged bytes
        raise OculiError(
            f"{path} is damaged, or is not an Excel workbook. Save it as .xlsx or CSV."
        ) from None
    return {
        sheet.title: _sheet_rows(sheet)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _sheet_rows(sheet: Any) -> list[Row]:
    # iter_rows would create every cell up to the last formatted one, often in row 1,048,576.
    texts = {place: text for place, cell in sheet._cells.items() if (text := _cell_text(cell))}
    for merged in sheet.merged_cells.ranges:  # such as one patient's id over two rows
        if shared := texts.get((merged.min_row, merged.min_col)):
            texts.update(dict.fromkeys(merged.left, shared))
    columns = sorted({column for _, column in texts})
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in texts.items():
        rows[row][column] = text
    return [(row, [rows[row].get(column, "") for column in columns]) for row in sorted(rows)]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        is_padded = not cell.number_format.strip("0")  # 7 shown as 0007
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else _clean(str(value))

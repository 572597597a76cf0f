"""CSV and its kin, streamed from the file."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.io.sheets.cells import FILE_NAME
from oculi.io.sheets.sheet import MAX_TITLE_ROWS, IsHeadings, Row, Sheet, find_headings, find_sheet

MAX_LINE = 100_000
"""In characters."""

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, encoding: str, is_headings: IsHeadings) -> list[Sheet]:
    """The file's one sheet, split by the separator that gives the most headings."""
    top = list(islice(_read_lines(path, encoding), MAX_TITLE_ROWS))

    def count_headings(separator: str) -> int:
        rows = (next(csv.reader([line], delimiter=separator), []) for line in top)
        found = find_headings(enumerate(rows), is_headings)
        return len(found[1]) if found else 0

    separator = max(_SEPARATORS, key=count_headings)
    width = count_headings(separator)
    if not width:
        return []
    return find_sheet(path.name, partial(_read_rows, path, encoding, separator, width), is_headings)


def _read_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise OculiError(
                        f"{path} has a line of {MAX_LINE:,} characters or more. "
                        "Give each case a row of its own."
                    )
                yield line
    except UnicodeError:
        # Excel's plain "CSV" does not say which code page it is in, and a guess garbles names.
        raise OculiError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None
    except OSError as error:
        raise OculiError(f"{path}: {error.strerror}.") from None


def _read_rows(path: Path, encoding: str, separator: str, width: int) -> Iterator[Row]:
    lines_of_row: list[str] = []

    def lines() -> Iterator[str]:
        for line in _read_lines(path, encoding):
            lines_of_row.append(line)
            yield line

    number = 1
    with suppress(csv.Error):
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
            is_plain = len(lines_of_row) == 1 and len(cells) >= width
            if not is_plain and _has_stray_quotes(lines_of_row, separator, width):
                break
            yield number, cells
            number += 1
            lines_of_row.clear()
    if lines_of_row:
        raise OculiError(
            f"{path}, row {number}: a quotation mark (\") is not closed at its cell's end. "
            "If it is a ditto mark, write the value out. Otherwise remove it."
        )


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
        position for row in rows for position, cell in enumerate(row) if FILE_NAME.search(cell)
    )
    return any(
        count > 1 and position < len(rows[0]) and not rows[0][position].startswith('"')
        for position, count in file_columns.items()
    )

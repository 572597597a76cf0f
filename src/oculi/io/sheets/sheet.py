"""A table under its headings, whichever kind of file holds it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.io.sheets.cells import FILE_NAME, clean

MAX_BYTES = 500_000_000
"""Of a file, after unpacking."""
MAX_TITLE_ROWS = 50
"""The headings must be within this many rows of the top."""

_BLOCK_ROWS = 4096

Row = tuple[int, list[str]]
"""The number that a spreadsheet shows beside a row, and its cells."""
IsHeadings = Callable[[list[str]], bool]
"""Whether cells, in lower case, could be the headings that are sought."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Its rows are read anew on each pass, so that they never all lie in memory as text."""

    name: str
    headings: list[str]
    """In lower case."""
    heading_row: Row
    read: Callable[[], Iterator[Row]]
    """Every row of the file, as it is stored."""

    def rows(self) -> Iterator[Row]:
        """The rows below the headings, but for empty ones and repeats of the headings."""
        for number, stored in self._below_headings():
            cells = [clean(cell) for cell in stored]
            if any(cells) and [cell.lower() for cell in cells] != self.headings:
                yield number, cells

    def blocks(self, positions: Collection[int]) -> Iterator[dict[int, list[str]]]:
        """A quick pass over some columns, a few thousand rows at a time. Cells are not cleaned."""
        rows = (cells for _, cells in self._below_headings())
        while block := list(islice(rows, _BLOCK_ROWS)):
            yield {
                position: [cells[position] if position < len(cells) else "" for cells in block]
                for position in positions
            }

    def _below_headings(self) -> Iterator[Row]:
        first, headings = self.heading_row
        return (row for row in self.read() if row[0] > first and row[1] != headings)


def find_headings(rows: Iterable[Row], is_headings: IsHeadings) -> Row | None:
    """The fullest row that qualifies above the data, since a title may be a word that is sought."""
    found: list[Row] = []
    for row in islice(rows, MAX_TITLE_ROWS):
        cells = _as_headings(row)
        if is_headings(cells):
            found.append(row)
        elif found and any(map(FILE_NAME.search, cells)):
            break
    return max(found, key=lambda row: sum(map(bool, _as_headings(row))), default=None)


def find_sheet(
    name: str, read: Callable[[], Iterator[Row]], is_headings: IsHeadings
) -> list[Sheet]:
    """The sheet that these rows make, or nothing if they have no headings."""
    row = find_headings(read(), is_headings)
    if row is None:
        return []
    return [Sheet(name=name, headings=_as_headings(row), heading_row=row, read=read)]


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise OculiError(
            f"{path} holds more than {MAX_BYTES // 10**6} MB of cells. "
            "Divide it into several files."
        )


def _as_headings(row: Row) -> list[str]:
    return [clean(cell).lower() for cell in row[1]]

"""The manifest: a spreadsheet with a row for each case, or for each pair of eyes."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from oculi.core.case import WHOLE_ROW, Case
from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import PARSERS, is_ditto, is_unknown, parse_path
from oculi.datasets.columns import FIELDS, Columns, Positions, choose_columns, distinct_headings
from oculi.datasets.dates import parse_day
from oculi.datasets.headings import FILE_FIELDS, find_columns, may_be_headings
from oculi.io.sheets import Sheet, protect, read_sheets

_FELLOW_EYE = {"OD": "OS", "OS": "OD"}


class NoHeadingsError(OculiError):
    """The file is a spreadsheet, but not a manifest."""


def read_manifest(path: Path) -> list[Case]:
    """Read a spreadsheet of cases, whose paths are relative to its own folder.

    Files are not checked, and a bad cell only leaves a note in its case's `faults`.
    `load_cases` refuses both.

        cases = read_manifest(Path("study/labels.xlsx"))
    """
    sheet, columns = _choose_sheet(path)
    reader = _RowReader(sheet, columns, path.parent)
    return [case for number, cells in sheet.rows for case in reader.read(number, cells)]


def write_manifest(cases: Iterable[Case], path: Path) -> None:
    """Write a CSV that reads back as the same cases. Files outside its folder get absolute paths.

    write_manifest(cases, Path("study/manifest.csv"))
    """
    folder = path.parent.absolute()
    rows = [_to_row(case, folder) for case in cases]
    every_heading = dict.fromkeys(heading for row in rows for heading in row)
    others = [heading for heading in every_heading if heading not in FIELDS]
    # An empty field keeps its column if another column would otherwise be taken for it.
    fields = [
        name for name in FIELDS if any(row[name] for row in rows) or find_columns(name, others)
    ]
    headings = fields + others
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(protect, headings))
        for row in rows:
            writer.writerow(protect(row.get(heading, "")) for heading in headings)


def _to_row(case: Case, folder: Path) -> dict[str, str]:
    row = case.columns | {name: _to_cell(getattr(case, name), folder) for name in FIELDS}
    row["date"] = case.date or case.columns.get("date", "")  # words such as "baseline" are kept
    return row


def _to_cell(value: object, folder: Path) -> str:
    if isinstance(value, Path):
        file = value.absolute()
        return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
    text = "" if value is None else str(value)
    looks_like_thousands = isinstance(value, float) and 1 <= value < 10 and len(text) == 5
    return text + "0" if looks_like_thousands else text


def _choose_sheet(path: Path) -> tuple[Sheet, Columns]:
    candidates = [
        (sheet, choose_columns(sheet, path)) for sheet in read_sheets(path, may_be_headings)
    ]
    with_files = [(sheet, columns) for sheet, columns in candidates if columns.has_files]
    if not with_files:
        raise NoHeadingsError(
            f"{path}: no 'image' or 'volume' column. Give the column of file names that heading."
        )
    with_rows = [(sheet, columns) for sheet, columns in with_files if sheet.rows]
    if not with_rows:
        raise OculiError(f"{path}: no rows below the headings.")
    if len(with_rows) > 1:
        names = ", ".join(repr(sheet.name) for sheet, _ in with_rows)
        raise OculiError(
            f"{path}: the sheets {names} all list cases. Join them in one, or hide all but one."
        )
    return with_rows[0]


class _RowReader:
    """Turns each row of one sheet into its cases."""

    def __init__(self, sheet: Sheet, columns: Columns, folder: Path) -> None:
        self.columns = columns
        self.folder = folder
        self.width = len(sheet.headings)
        one_eye_only = {place for own in columns.by_eye.values() for place in own.values()}
        self.kept = {
            heading: position
            for position, heading in enumerate(distinct_headings(sheet.headings))
            if heading and position not in one_eye_only
        }

    def read(self, number: int, cells: list[str]) -> Iterator[Case]:
        """A case for each eye that has a file, and at least one for the row."""
        cells = cells + [""] * (self.width - len(cells))
        shared = self.columns.shared
        if not self.columns.by_eye:
            yield self._case(number, cells, shared)
            return
        eyes = {side: own for side, own in self.columns.by_eye.items() if _has_file(own, cells)}
        if _has_file(shared, cells) or not eyes:
            yield self._case(number, cells, shared, eye=self._eye_of_plain_columns(cells))
        common = {name: shared[name] for name in shared if name not in (*FILE_FIELDS, "eye")}
        for side, own in eyes.items():
            yield self._case(number, cells, common | own, eye=side)

    def _eye_of_plain_columns(self, cells: list[str]) -> str | None:
        """Beside `image_left` alone, `image` is the right eye, unless an `eye` column says."""
        shared = self.columns.shared
        sides = [side for side, own in self.columns.by_eye.items() if "image" in own]
        if len(sides) == 1 and "image" in shared and "eye" not in shared:
            return _FELLOW_EYE[sides[0]] if _has_file(shared, cells) else None
        return None

    def _case(
        self, number: int, cells: list[str], positions: Positions, *, eye: str | None = None
    ) -> Case:
        faults = dict(self.columns.faults)
        if any(cells[self.width :]):
            faults[WHOLE_ROW] = (
                "more cells than headings. "
                "Put quotation marks around a cell that holds the separator"
            )
        values: dict[str, Any] = {"eye": eye}
        for name, position in positions.items():
            try:
                values[name] = self._parse(name, cells[position])
            except ValueError as error:
                faults[name] = f'the {name} "{cells[position]}" {error}'
        texts = {heading: cells[position] for heading, position in self.kept.items()}
        if self.columns.by_eye:
            texts |= {name: cells[position] for name, position in positions.items()}
        return Case(**values, columns=texts, row=number, faults=faults)

    def _parse(self, name: str, cell: str) -> Any:
        if is_ditto(cell):
            raise ValueError("is a ditto mark. Write the value out in every row")
        if name != "label" and is_unknown(cell):
            return None
        if name in FILE_FIELDS:
            if "\0" in cell:
                raise ValueError("is not a file name")
            return self.folder / parse_path(cell)
        if name == "date":
            return parse_day(cell, self.columns.date_orders)
        return PARSERS[name](cell)


def _has_file(positions: Positions, cells: list[str]) -> bool:
    return any(not is_unknown(cells[positions[name]]) for name in FILE_FIELDS if name in positions)

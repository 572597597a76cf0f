"""The manifest: a spreadsheet with a row for each case, or for each pair of eyes."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from oculi.core.case import WHOLE_ROW, Case
from oculi.core.errors import OculiError
from oculi.datasets.column_parsers import PARSERS, is_ditto, is_unknown
from oculi.datasets.columns import FIELDS, Positions, choose_columns, distinct_headings
from oculi.datasets.dates import parse_day
from oculi.datasets.file_search import FileFinder
from oculi.datasets.headings import FILE_FIELDS, find_columns, may_be_headings
from oculi.datasets.renaming import ColumnNames, Renaming
from oculi.io.sheets import Sheet, protect, read_sheets

_FELLOW_EYE = {"OD": "OS", "OS": "OD"}


class NoHeadingsError(OculiError):
    """The file is a spreadsheet, but not a manifest."""


def read_manifest(path: Path, *, columns: ColumnNames | None = None) -> list[Case]:
    """Read a spreadsheet of cases, whose paths are relative to its own folder.

    Files are not checked, and a bad cell only leaves a note in its case's `faults`.
    `load_cases` refuses both.

        cases = read_manifest(Path("study/labels.xlsx"), columns={"image": "Foto"})
    """
    return list(stream_manifest(path, columns=columns))


def stream_manifest(path: Path, *, columns: ColumnNames | None = None) -> Iterator[Case]:
    """As `read_manifest`, a case at a time. A sheet that cannot be used raises before the first."""
    sheet, reader = _choose_sheet(path, Renaming(columns))
    return (case for number, cells in sheet.rows() for case in reader.read(number, cells))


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


def _choose_sheet(path: Path, renaming: Renaming) -> tuple[Sheet, "_RowReader"]:
    sheets = read_sheets(path, lambda cells: may_be_headings(renaming.apply(cells)))
    if renaming.names:
        sheets = [sheet for sheet in sheets if renaming.fits(sheet.headings)] or sheets
    readers = [(sheet, _RowReader(sheet, path, renaming)) for sheet in sheets]
    with_files = [(sheet, reader) for sheet, reader in readers if reader.columns.has_files]
    if not with_files:
        raise NoHeadingsError(
            f"{path}: no 'image' or 'volume' column. Give the column of file names that heading, "
            "or name it with --column image=HEADING, spelt as in the sheet."
        )
    with_rows = [(sheet, reader) for sheet, reader in with_files if any(sheet.rows())]
    if not with_rows:
        raise OculiError(f"{path}: no rows below the headings.")
    if len(with_rows) > 1:
        names = ", ".join(repr(sheet.name) for sheet, _ in with_rows)
        raise OculiError(
            f"{path}: the sheets {names} all list cases. Join them in one, or hide all but one."
        )
    sheet, reader = with_rows[0]
    renaming.check(sheet.headings, path)
    return sheet, reader


class _RowReader:
    """Turns each row of one sheet into its cases."""

    def __init__(self, sheet: Sheet, path: Path, renaming: Renaming) -> None:
        headings = renaming.apply(sheet.headings)
        ignored = renaming.ignored(sheet.headings)
        self.columns = choose_columns(replace(sheet, headings=headings), path, ignored=ignored)
        self.files = FileFinder(path.parent)
        self.width = len(headings)
        self.headings = set(sheet.headings) - {""}
        self.faults = dict(self.columns.faults)
        """Of every row from here on."""
        one_eye_only = {place for own in self.columns.by_eye.values() for place in own.values()}
        # A renamed column goes by both of its headings.
        self.kept = {
            heading: position
            for names in (sheet.headings, headings)
            for position, heading in enumerate(distinct_headings(names))
            if heading and position not in ignored | one_eye_only
        }

    def read(self, number: int, cells: list[str]) -> Iterator[Case]:
        """A case for each eye that has a file, and at least one for the row."""
        cells = cells + [""] * (self.width - len(cells))
        if self._begins_another_table(cells):
            self.faults[WHOLE_ROW] = (
                f"another table begins in row {number}. Give the whole sheet one row of headings"
            )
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

    def _begins_another_table(self, cells: list[str]) -> bool:
        """Whether a row has our headings, but in another order or with more."""
        texts = [cell.lower() for cell in cells]
        return len(self.headings.intersection(texts)) >= 2 and may_be_headings(texts)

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
        faults = dict(self.faults)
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
            return self.files.find(cell)
        if name == "date":
            return parse_day(cell, self.columns.date_orders)
        return PARSERS[name](cell)


def _has_file(positions: Positions, cells: list[str]) -> bool:
    return any(not is_unknown(cells[positions[name]]) for name in FILE_FIELDS if name in positions)

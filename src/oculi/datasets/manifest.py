"""The manifest: one row per case."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from oculi.core.case import WHOLE_ROW, Case
from oculi.core.errors import OculiError
from oculi.datasets import column_parsers
from oculi.io.sheets import Sheet, protect, read_sheets

_FILES = ("image", "volume")
_PARSERS: dict[str, Callable[[str], Any]] = {
    "label": column_parsers.parse_label,
    "patient": column_parsers.parse_patient,
    "eye": column_parsers.parse_eye,
    "site": column_parsers.parse_site,
    "split": column_parsers.parse_split,
    **dict.fromkeys(("cx", "cy", "width", "height"), column_parsers.parse_pixels),
}
_FIELDS = (*_FILES, *_PARSERS)
_OTHER_HEADINGS = {
    "image": {
        "images",
        "imagepath",
        "imagefile",
        "imagename",
        "imagefilename",
        "file",
        "filename",
        "filepath",
        "path",
    },
    "volume": {"volumes", "volumepath"},
    "label": {"labels", "class", "diagnosis"},
    "patient": {
        "patients",
        "patientid",
        "patientno",
        "patientnumber",
        "subject",
        "subjectid",
        "participantid",
        "mrn",
    },
    "eye": {"laterality"},
}
"""Each stands in for a column only if the sheet lacks the column's own heading."""


class NoHeadingsError(OculiError):
    """The file is a spreadsheet, but not a manifest."""


def read_manifest(path: Path) -> list[Case]:
    """Read a CSV or XLSX whose paths are relative to its own folder.

    Files are not checked, and a bad cell only leaves a note in `faults`: `load_cases` refuses both.
    """
    sheets = read_sheets(
        path, lambda headings: any(_find_column(name, headings) for name in _FILES)
    )
    if not sheets:
        raise NoHeadingsError(
            f"{path}: no 'image' or 'volume' column. Give the column of file names that heading."
        )
    sheet, *others = [sheet for sheet in sheets if sheet.rows] or sheets[:1]
    if others:
        names = ", ".join(repr(each.name) for each in (sheet, *others))
        raise OculiError(
            f"{path}: the sheets {names} all list cases. Join them in one, or hide all but one."
        )
    if not sheet.rows:
        raise OculiError(f"{path}: no rows below the headings.")
    return _read_cases(sheet, path)


def write_manifest(cases: Iterable[Case], path: Path) -> None:
    """Write a CSV that `read_manifest` reads back as the same cases. Files outside its folder get absolute paths."""
    folder = path.parent.absolute()
    rows = [
        case.columns | {name: _to_cell(getattr(case, name), folder) for name in _FIELDS}
        for case in cases
    ]
    others = [
        name for name in dict.fromkeys(name for row in rows for name in row) if name not in _FIELDS
    ]
    # An empty column of ours stays if another would stand in for it.
    headings = [
        name for name in _FIELDS if any(row[name] for row in rows) or _find_column(name, others)
    ] + others
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(
            map(protect, line)
            for line in [headings, *([row.get(name, "") for name in headings] for row in rows)]
        )


def _to_cell(value: object, folder: Path) -> str:
    if isinstance(value, Path):
        file = value.absolute()
        return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
    text = "" if value is None else str(value)
    return (
        text + "0" if isinstance(value, float) and 1 <= value < 10 and len(text) == 5 else text
    )  # not thousands


def _find_column(name: str, headings: list[str]) -> list[int]:
    """The positions of the columns that may be `name`."""
    exact = [
        index for index, heading in enumerate(headings) if column_parsers.bare(heading) == name
    ]
    others = _OTHER_HEADINGS.get(name, ())
    return exact or [
        index for index, heading in enumerate(headings) if column_parsers.bare(heading) in others
    ]


def _read_cases(sheet: Sheet, path: Path) -> list[Case]:
    positions, sheet_faults = {}, {}
    for name in _FIELDS:
        found = _find_column(name, sheet.headings)
        if len(found) == 1:
            positions[name] = found[0]
        elif found:
            rivals = " and ".join(repr(sheet.headings[index]) for index in found)
            sheet_faults[name] = (
                f"the columns {rivals} could each be the {name}. Give just one the heading '{name}'"
            )
            if name in _FILES:
                raise OculiError(f"{path}: {sheet_faults[name]}.")
    keys, folder = _distinct(sheet.headings), path.parent
    return [
        _read_case(number, row, keys, positions, folder, dict(sheet_faults))
        for number, row in sheet.rows
    ]


def _distinct(headings: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for heading in headings:
        seen[heading] += 1
        keys.append(f"{heading} ({seen[heading]})" if heading and seen[heading] > 1 else heading)
    return keys


def _read_case(
    number: int,
    row: list[str],
    keys: list[str],
    positions: dict[str, int],
    folder: Path,
    faults: dict[str, str],
) -> Case:
    if any(row[len(keys) :]):
        faults[WHOLE_ROW] = (
            "more cells than headings. Put quotation marks around a cell that holds the separator"
        )
    row = row + [""] * (len(keys) - len(row))
    values: dict[str, Any] = {}
    for name, position in positions.items():
        cell = row[position]
        try:
            values[name] = _parse_path(cell, folder) if name in _FILES else _PARSERS[name](cell)
        except ValueError as error:
            faults[name] = f'the {name} "{cell}" {error}'
    columns = {key: cell for key, cell in zip(keys, row, strict=False) if key}
    return Case(**values, columns=columns, row=number, faults=faults)


def _parse_path(cell: str, folder: Path) -> Path | None:
    if "\0" in cell:
        raise ValueError("is not a file name")
    # Windows' "Copy as path" adds the quotation marks.
    return None if column_parsers.is_unknown(cell) else folder / cell.strip('"').replace("\\", "/")

"""Which column of a sheet holds each field of a case, judged by its heading and its cells."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.core.identity import SIDES
from oculi.datasets.column_parsers import PARSERS, is_unknown, parse_path
from oculi.datasets.dates import Orders, settle_order
from oculi.datasets.headings import FILE_FIELDS, find_columns, split_side
from oculi.io.sheets import Sheet

FIELDS = (*FILE_FIELDS, *PARSERS)
EYE_FIELDS = ("label", "cx", "cy", "width", "height")
"""Besides its files, a row for both eyes may give these for each."""

_PICTURE_NAME = re.compile(
    r"\.(jpe?g|png|tiff?|bmp|gif|webp|avif|hei[cf]|jp2|j2k|ppm|dcm|dicom)\W{0,3}$",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_A_PHOTOGRAPH = re.compile(
    "mask|segmentation|annotation|overlay|heat ?map|thumbnail|original|note|comment"
)
_CELLS_SAMPLED = 20
"""How many of a column's first cells are looked for on the disk."""

Positions = dict[str, int]
"""A column's position for each field."""


@dataclass
class Columns:
    """How the rows of one sheet become cases."""

    shared: Positions = field(default_factory=dict)
    by_eye: dict[str, Positions] = field(default_factory=dict)
    """The columns of one eye, such as `left image`, under `OD` or `OS`."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why a field cannot be read in any row."""
    date_orders: Orders = frozenset()

    @property
    def has_files(self) -> bool:
        return bool(self.by_eye) or any(name in self.shared for name in FILE_FIELDS)


@dataclass
class _Contents:
    """What one column holds, leaving out the cells that only repeat their row's own file."""

    filled: int = 0
    picture_names: int = 0
    first_cells: list[str] = field(default_factory=list)

    def names_pictures(self, folder: Path) -> bool:
        if 2 * self.picture_names > self.filled:
            return True
        # DICOM files often have no suffix.
        found = [os.path.isfile(folder / cell.replace("\\", "/")) for cell in self.first_cells]  # noqa: PTH113
        return 2 * sum(found) > len(found)


def choose_columns(sheet: Sheet, path: Path, *, ignored: Collection[int] = ()) -> Columns:
    """Match a sheet's columns to fields. Refuse a column of pictures that would go unread."""
    columns = Columns()
    for name in FIELDS:
        found = find_columns(name, sheet.headings)
        if len(found) == 1:
            columns.shared[name] = found[0]
        elif found:
            columns.faults[name] = _describe_rivals(name, found, sheet)
    for name in FILE_FIELDS:
        if name in columns.faults:
            raise OculiError(f"{path}: {columns.faults[name]}.")

    contents, dates = _scan(sheet, columns.shared, ignored)
    columns.date_orders = settle_order(dates)
    unread = []
    for position, content in contents.items():
        heading = sheet.headings[position]
        side, rest = split_side(heading)
        has_pictures = content.names_pictures(path.parent)
        files = _file_field(rest, content, has_pictures=has_pictures) if side else None
        if side and files:
            first = columns.by_eye.setdefault(side, {}).setdefault(files, position)
            if first != position:
                rivals = _describe_rivals(f"{SIDES[side]} {files}", [first, position], sheet)
                raise OculiError(f"{path}: {rivals}, and each other picture a row of its own.")
        elif has_pictures:
            unread.append(repr(heading) if heading else f"number {position + 1}")
    if unread and columns.has_files:
        raise OculiError(
            f"{path}: the pictures in the column {' and '.join(unread)} would not be read. "
            "Give each picture a row of its own, or use the headings 'right image' and "
            "'left image'. If they are not to be graded, add --column ignore=HEADING."
        )
    for side, positions in columns.by_eye.items():
        positions.update(_find_eye_fields(side, sheet, taken=set(positions.values())))
    return columns


def distinct_headings(headings: list[str]) -> list[str]:
    """The headings, with a number after each repeat.

    >>> distinct_headings(["note", "age", "note"])
    ['note', 'age', 'note (2)']
    """
    seen: Counter[str] = Counter()
    keys = []
    for heading in headings:
        seen[heading] += 1
        keys.append(f"{heading} ({seen[heading]})" if heading and seen[heading] > 1 else heading)
    return keys


def _describe_rivals(name: str, positions: list[int], sheet: Sheet) -> str:
    rivals = " and ".join(repr(sheet.headings[position]) for position in positions)
    return f"the columns {rivals} could each be the {name}. Give just one the heading '{name}'"


def _scan(
    sheet: Sheet, shared: Positions, ignored: Collection[int]
) -> tuple[dict[int, _Contents], set[str]]:
    """One pass over the rows, for what each unclaimed column holds and for the distinct dates."""
    contents = {
        position: _Contents()
        for position, heading in enumerate(sheet.headings)
        if position not in (*shared.values(), *ignored) and not _NOT_A_PHOTOGRAPH.search(heading)
    }
    file_columns = [shared[name] for name in FILE_FIELDS if name in shared]
    dates: set[str] = set()
    date_column = [shared["date"]] if "date" in shared else []
    for block in sheet.blocks([*contents, *file_columns, *date_column]):
        if "date" in shared:
            dates.update(block[shared["date"]])
        for position, content in contents.items():
            _count(content, block[position], [block[column] for column in file_columns])
    return contents, dates


def _count(content: _Contents, cells: list[str], files: list[list[str]]) -> None:
    is_sampled = len(content.first_cells) >= _CELLS_SAMPLED
    if not any(cells) or (is_sampled and not _PICTURE_NAME.search("\n".join(cells))):
        content.filled += len(cells) - cells.count("")
        return
    for cell, *own_files in zip(cells, *files, strict=True):
        cell = cell.strip()
        if is_unknown(cell) or any(_is_same_file(cell, file) for file in own_files):
            continue
        content.filled += 1
        content.picture_names += bool(_PICTURE_NAME.search(cell))
        if len(content.first_cells) < _CELLS_SAMPLED:
            content.first_cells.append(cell)


def _is_same_file(cell: str, other: str) -> bool:
    """Whether one path is the end of the other, as a file's name is of its full path."""
    if cell == other:
        return True
    first, second = ("/" + parse_path(text.strip()).removeprefix("./") for text in (cell, other))
    return first.endswith(second) or second.endswith(first)


def _file_field(words: str, content: _Contents, *, has_pictures: bool) -> str | None:
    """Which files one eye's column names, if any. `words` is its heading without the eye."""
    if has_pictures:
        return "volume" if re.search(r"\boct\b|volume", words) else "image"
    if content.filled and not any(re.search(r"[^\W\d]", cell) for cell in content.first_cells):
        return None  # numbers under "image left" are a position, not files
    return next((name for name in FILE_FIELDS if find_columns(name, [words])), None)


def _find_eye_fields(side: str, sheet: Sheet, *, taken: set[int]) -> Positions:
    headings = [
        rest if own_side == side and position not in taken else ""
        for position, (own_side, rest) in enumerate(map(split_side, sheet.headings))
    ]
    found = {name: find_columns(name, headings) for name in EYE_FIELDS}
    return {name: positions[0] for name, positions in found.items() if len(positions) == 1}

"""Everything wrong with a list of cases, found at once and without opening a picture."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.column_parsers import plain_id
from oculi.datasets.headings import FILE_FIELDS
from oculi.io.files import exists

MOST_PLACES = 10

_NO_CLASS_FOLDER = "no label. Put each picture in a folder named for its class"
_NO_SPLIT = "no split, though other cases are marked train. Give every case a split, or none"


def find_faults(cases: list[Case], folder: Path, *, need_labels: bool) -> list[str]:
    """One line for each cause, with its rows. `folder` is what the cases' paths are relative to.

    >>> find_faults([Case(row=2), Case(row=3)], Path(), need_labels=False)
    ['rows 2-3: no image or volume. Name its file, or delete the row.']
    """
    listing = cache(_names_by_stem)
    usual_spellings = {
        name: _usual_spellings([getattr(case, name) for case in cases])
        for name in ("label", "patient", "site")
    }
    needs_split = need_labels and any(case.split == "train" for case in cases)
    cases_by_cause: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        causes = [*case.faults.values(), *_file_faults(case, folder, listing), *_disc_faults(case)]
        if need_labels and case.label is None:
            causes.append("no label" if case.row else _NO_CLASS_FOLDER)
        if needs_split and case.split is None and not case.faults:
            causes.append(_NO_SPLIT)
        for name, usual in usual_spellings.items():
            if (value := getattr(case, name)) in usual:
                causes.append(
                    f'the {name} "{value}" is also written "{usual[value]}". '
                    f"Spell each {name} one way"
                )
        for cause in causes:
            cases_by_cause[cause].append(case)
    return [f"{list_places(found)}: {cause}." for cause, found in cases_by_cause.items()]


def list_places(cases: list[Case]) -> str:
    """Where to find these cases. Of those that have no row, only the first few are named.

    >>> list_places([Case(row=row) for row in (2, 5, 6, 7)])
    'rows 2, 5-7'
    """
    rows = {case.row for case in cases if case.row}
    if len(rows) < 2 or not all(case.row for case in cases):
        places = list(dict.fromkeys(case.place for case in cases))
        named = ", ".join(places[:MOST_PLACES])
        more = len(places) - MOST_PLACES
        return f"{named} and {more} more" if more > 0 else named
    firsts = sorted(row for row in rows if row - 1 not in rows)
    lasts = sorted(row for row in rows if row + 1 not in rows)
    runs = zip(firsts, lasts, strict=True)
    return "rows " + ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in runs)


def _file_faults(
    case: Case, folder: Path, listing: Callable[[Path], dict[str, str]]
) -> Iterator[str]:
    if case.image is None and case.volume is None and not case.faults.keys() & FILE_FIELDS:
        yield "no image or volume. Name its file, or delete the row"
    # Path's own tests raise an error inside a folder that cannot be opened.
    if case.image and os.path.isdir(case.image):  # noqa: PTH112
        yield "the image is a folder, or lies in one that cannot be opened"
    for path in (case.image, case.volume):
        if path is None or exists(path):
            continue
        written = path.relative_to(folder) if path.is_relative_to(folder) else path
        neighbours = listing(path.parent)
        advice = "Paths are relative to the spreadsheet's folder"
        if nearest := neighbours.get(plain_id(path.name)) or neighbours.get(plain_id(path.stem)):
            advice = f'The nearest name is "{nearest}"'
        yield f'no file "{written.as_posix()}". {advice}'


def _names_by_stem(folder: Path) -> dict[str, str]:
    """Excel drops leading zeros, people drop suffixes, and Windows ignores letter case."""
    try:
        return {plain_id(path.stem): path.name for path in sorted(folder.iterdir())}
    except OSError:
        return {}


def _disc_faults(case: Case) -> Iterator[str]:
    if case.faults or (case.cx is None and case.cy is None):
        return
    if case.cx is None or case.cy is None:
        yield "the disc needs both cx and cy"
    elif (case.width is None) != (case.height is None):
        yield "the disc needs both width and height, or neither"
    elif max(case.cx, case.cy) <= 1 or any(
        side is not None and side <= 1 for side in (case.width, case.height)
    ):
        yield "the disc's box must be in pixels, not fractions. Leave it empty if there is no disc"


def _usual_spellings(values: list[str | None]) -> dict[str, str]:
    """For each value that differs from a commoner one only by case, spacing or zeros, that one."""
    commonest: dict[str, str] = {}
    usual = {}
    for value, _ in Counter(filter(None, values)).most_common():
        spelling = commonest.setdefault(plain_id(value), value)
        if spelling != value:
            usual[value] = spelling
    return usual

"""Everything wrong with a list of cases, found at once and without opening a picture."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from oculi.core.case import Case
from oculi.datasets.column_parsers import plain_id

MOST_PLACES = 10


def find_faults(cases: list[Case], folder: Path, *, need_labels: bool) -> list[str]:
    """One line for each cause, with its rows. `folder` is what the cases' paths are relative to."""
    listing = cache(_names_by_stem)
    names = ("label", "patient", "site")
    respelt = {name: _rare_spellings([getattr(case, name) for case in cases]) for name in names}
    needs_split = need_labels and any(case.split == "train" for case in cases)
    places: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        causes = [*case.faults.values(), *_file_faults(case, folder, listing), *_disc_faults(case)]
        if need_labels and case.label is None:
            causes.append(
                "no label"
                if case.row
                else "no label. Put each picture in a folder named for its class"
            )
        if needs_split and case.split is None and not case.faults:
            causes.append(
                "no split, though other cases are marked train. Give every case a split, or none"
            )
        for name, usual in respelt.items():
            if (value := getattr(case, name)) in usual:
                causes.append(
                    f'the {name} "{value}" is also written "{usual[value]}". Spell each {name} one way'
                )
        for cause in causes:
            places[cause].append(case)
    return [f"{list_places(found)}: {cause}." for cause, found in places.items()]


def list_places(cases: list[Case]) -> str:
    """Such as "rows 2, 5-9". Of cases that have no row, only the first few are named."""
    if len(cases) == 1 or not all(case.row for case in cases):
        more = len(cases) - MOST_PLACES
        return ", ".join(case.place for case in cases[:MOST_PLACES]) + (
            f" and {more} more" if more > 0 else ""
        )
    rows = {case.row or 0 for case in cases}
    runs = zip(
        sorted(n for n in rows if n - 1 not in rows),
        sorted(n for n in rows if n + 1 not in rows),
        strict=True,
    )
    return "rows " + ", ".join(
        str(first) if first == last else f"{first}-{last}" for first, last in runs
    )


def _file_faults(
    case: Case, folder: Path, listing: Callable[[Path], dict[str, str]]
) -> Iterator[str]:
    if case.image is None and case.volume is None:
        yield "no image or volume. Name its file, or delete the row"
    if case.image and os.path.isdir(case.image):  # noqa: PTH112 (Path's own test raises on a closed folder)
        yield "the image is a folder, or lies in one that cannot be opened"
    for path in (case.image, case.volume):
        if path and not os.access(path, os.F_OK):
            written = path.relative_to(folder) if path.is_relative_to(folder) else path
            near = listing(path.parent).get(plain_id(path.name)) or listing(path.parent).get(
                plain_id(path.stem)
            )
            advice = (
                f'The nearest name is "{near}"'
                if near
                else "Paths are relative to the spreadsheet's folder"
            )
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


def _rare_spellings(values: list[str | None]) -> dict[str, str]:
    """Each value that differs from a commoner one only by case, spacing or zeros, with that commoner one."""
    usual: dict[str, str] = {}
    spellings = [value for value, _ in Counter(filter(None, values)).most_common()]
    return {
        value: first
        for value in spellings
        if (first := usual.setdefault(plain_id(value), value)) != value
    }

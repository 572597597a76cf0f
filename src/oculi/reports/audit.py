"""An audit as JSON, as text and as a page of pictures."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from oculi.audit.findings import Audit, Groups
from oculi.audit.shortcuts import FOLDS, Shortcut
from oculi.core.case import Case
from oculi.core.errors import UnreadableError
from oculi.core.geometry import Square
from oculi.core.record import DISCLAIMER
from oculi.io.photograph import read_photograph
from oculi.reports.overlay import encode_jpeg
from oculi.reports.pages import write_page

FORMAT_VERSION = 1
MOST_LINES = 10
MOST_PICTURES = 400
"""In each section of the page. Cases past it are listed by name."""
THUMBNAIL = 192

_CUES = {"colour": "Colour", "size": "Image size", "site": "Site"}
_NO_SHORTCUTS = f"Not measured: this needs two classes with {FOLDS} patients each."
_SHORTCUT_ADVICE = (
    "A model can score well on a shortcut without seeing the disease. Its result must beat these figures, "
    "and hold on another camera."
)


@dataclass(frozen=True)
class Section:
    title: str
    advice: str
    groups: Groups
    shows: str = "label"
    """The field that the text gives beside each name."""
    reasons: dict[int, str] | None = None


def to_json(audit: Audit) -> str:
    def names(groups: Groups) -> list[list[str]]:
        return [[audit.cases[index].name for index in group] for group in groups]

    def described(groups: Groups, field: str) -> list[dict[str, Any]]:
        values = ([getattr(audit.cases[index], field) for index in group] for group in groups)
        return [
            {"images": images, f"{field}s": found}
            for images, found in zip(names(groups), values, strict=True)
        ]

    def reasons(found: dict[int, str]) -> list[dict[str, str]]:
        return [
            {"image": audit.cases[index].name, "reason": reason} for index, reason in found.items()
        ]

    content = {
        "format_version": FORMAT_VERSION,
        "data": str(audit.data),
        "cases": len(audit.cases),
        "labels": _label_counts(audit),
        "faults": audit.faults,
        "duplicates": names(audit.duplicates),
        "same_eye": names(audit.same_eye),
        "conflicts": described(audit.conflicts, "label"),
        "leaks": described(audit.leaks, "split"),
        "mixed_patients": described(audit.mixed_patients, "patient"),
        "ungradable": reasons(audit.ungradable),
        "unreadable": reasons(audit.unreadable),
        "shortcuts": [asdict(shortcut) for shortcut in audit.shortcuts],
        "disclaimer": DISCLAIMER,
    }
    return json.dumps(content, indent=2)


def to_lines(audit: Audit) -> Iterator[str]:
    yield f"{audit.data}: {_census(audit)}"
    if audit.faults:
        yield from (
            "",
            f"Faults that would stop training: {len(audit.faults)}",
            *_first_few(audit.faults),
        )
    yield from ("", "Shortcuts")
    yield from (f"  {_verdict(shortcut)}" for shortcut in audit.shortcuts)
    yield from (f"  {advice}" for advice in _shortcut_advice(audit))
    for section in _sections(audit):
        yield from ("", f"{section.title}: {len(section.groups) or 'none found'}")
        if section.groups:
            yield f"  {section.advice}"
            yield from _first_few([_line(audit, section, group) for group in section.groups])
    yield from ("", DISCLAIMER)


def write_audit(audit: Audit, folder: Path) -> Path:
    """Write `audit.json` and `audit.html`, and return the page's path."""
    (folder / "audit.json").write_text(to_json(audit), encoding="utf-8")
    write_page(
        folder / "audit.html",
        "audit.html",
        audit=audit,
        census=_census(audit),
        cues=_CUES,
        shortcut_advice=_shortcut_advice(audit),
        sections=_sections(audit),
        most_pictures=MOST_PICTURES,
        short_name=partial(_short_name, audit),
        thumbnail=cache(partial(_thumbnail, audit)),
    )
    return folder / "audit.html"


def _sections(audit: Audit) -> list[Section]:
    def each(title: str, advice: str, reasons: dict[int, str]) -> Section:
        return Section(title, advice, [[index] for index in reasons], reasons=reasons)

    sections = [
        Section(
            "Eyes with conflicting labels",
            "Correct the label, unless the eye really changed between visits.",
            audit.conflicts,
        ),
        Section(
            "Duplicates", "Keep one of each: copies count twice in every score.", audit.duplicates
        ),
        Section(
            "Eyes that appear more than once",
            "Keep each on one side of a split. Oculi does so when there is no patient column.",
            audit.same_eye,
        ),
        each(
            "Ungradable images",
            "The disc model would not grade these. Other tasks may not mind.",
            audit.ungradable,
        ),
        each(
            "Unreadable images",
            "Replace these files, or remove them from the data.",
            audit.unreadable,
        ),
    ]
    if any(case.patient for case in audit.cases):
        advice = "One id is wrong, and a split by patient can put this eye on both sides."
        sections.insert(
            1, Section("Eyes under two patient ids", advice, audit.mixed_patients, "patient")
        )
    if any(case.split for case in audit.cases):
        advice = "A model that recognises the eye or the patient scores too well. Move each group to one side."
        sections.insert(0, Section("Leaks between splits", advice, audit.leaks, "split"))
    return sections


def _label_counts(audit: Audit) -> dict[str, int]:
    return dict(Counter(case.label for case in audit.cases if case.label).most_common())


def _census(audit: Audit) -> str:
    counts = _label_counts(audit)
    parts = [f"{count:,} {label}" for label, count in counts.items()]
    if unlabelled := len(audit.cases) - sum(counts.values()):
        parts.append(f"{unlabelled:,} with no label")
    return (
        f"{len(audit.cases):,} {'case' if len(audit.cases) == 1 else 'cases'} ({', '.join(parts)})"
    )


def _verdict(shortcut: Shortcut) -> str:
    verb = "predicts the label" if shortcut.found else "gives no clear lead"
    scores = (
        f"balanced accuracy {shortcut.balanced_accuracy:.0%}, where chance is {shortcut.chance:.0%}"
    )
    return f"{_CUES[shortcut.cue]} alone {verb}: {scores}."


def _shortcut_advice(audit: Audit) -> list[str]:
    if not audit.shortcuts:
        return [_NO_SHORTCUTS]
    return [_SHORTCUT_ADVICE] if any(shortcut.found for shortcut in audit.shortcuts) else []


def _first_few(lines: list[str]) -> list[str]:
    rest = [f"and {len(lines) - MOST_LINES} more: --out DIR or --format json gives all"] * (
        len(lines) > MOST_LINES
    )
    return [f"    {line}" for line in lines[:MOST_LINES] + rest]


def _line(audit: Audit, section: Section, group: list[int]) -> str:
    notes = [
        section.reasons[i] if section.reasons else getattr(audit.cases[i], section.shows)
        for i in group
    ]
    names = (_short_name(audit, audit.cases[index]) for index in group)
    return ", ".join(
        f"{name} ({note})" if note else name for name, note in zip(names, notes, strict=True)
    )


def _short_name(audit: Audit, case: Case) -> str:
    path, folder = Path(case.name), audit.data if audit.data.is_dir() else audit.data.parent
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _thumbnail(audit: Audit, index: int) -> bytes | None:
    """The surroundings of a gradable disc, where the vessels were matched, or else the whole picture."""
    look, image = audit.looks.get(index), audit.cases[index].image
    if look is None or image is None:
        return None
    try:
        photograph = read_photograph(image, short_side=2 * THUMBNAIL)
    except UnreadableError:  # it has gone since the audit read it
        return None
    region = Square.covering(photograph.pixels)
    if look.disc and not look.ungradable:
        close = Square.around(look.disc.moved(scale=1 / photograph.scale), 3)
        region = close if close.side < 0.7 * region.side else region
    return encode_jpeg(region.cut(photograph.pixels, THUMBNAIL))

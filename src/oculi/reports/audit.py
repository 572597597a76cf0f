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
from oculi.reports.pages import render_page
from oculi.runs.output_folder import OutputFolder

FORMAT_VERSION = 1
JSON_FILE = "audit.json"
PAGE_FILE = "audit.html"
MOST_LINES = 10
"""In each section of the text."""
MOST_PICTURES = 400
"""In each section of the page. Cases past it are listed by name."""
THUMBNAIL_SIZE = 192

_CUES = {"colour": "Colour", "size": "Image size", "site": "Site"}
_NO_SHORTCUTS = f"Not measured: this needs two classes with {FOLDS} patients each."
_SHORTCUT_ADVICE = (
    "A model can score well on a shortcut without seeing the disease. "
    "Its result must beat these figures, and hold on another camera."
)


@dataclass(frozen=True, kw_only=True)
class Section:
    """One kind of finding, as the text and the page show it."""

    title: str
    advice: str
    groups: Groups
    shows: str = "label"
    """The field of a case that stands beside its name."""
    reasons: dict[int, str] | None = None
    """Shown in place of that field."""


def to_json(audit: Audit) -> str:
    """Every finding, in the form that docs/audit.md gives."""

    def names(group: list[int]) -> list[str]:
        return [audit.cases[index].name for index in group]

    def with_values(group: list[int], field: str) -> dict[str, Any]:
        values = [getattr(audit.cases[index], field) for index in group]
        return {"images": names(group), f"{field}s": values}

    def with_reasons(reasons: dict[int, str]) -> list[dict[str, str]]:
        return [{"image": audit.cases[index].name, "reason": why} for index, why in reasons.items()]

    content = {
        "format_version": FORMAT_VERSION,
        "data": str(audit.data),
        "cases": len(audit.cases),
        "labels": _label_counts(audit),
        "faults": audit.faults,
        "id_columns": audit.id_columns,
        "duplicates": [names(group) for group in audit.duplicates],
        "same_eye": [names(group) for group in audit.same_eye],
        "conflicts": [with_values(group, "label") for group in audit.conflicts],
        "leaks": [with_values(group, "split") for group in audit.leaks],
        "mixed_patients": [with_values(group, "patient") for group in audit.mixed_patients],
        "ungradable": with_reasons(audit.ungradable),
        "unreadable": with_reasons(audit.unreadable),
        "shortcuts": [asdict(shortcut) for shortcut in audit.shortcuts],
        "disclaimer": DISCLAIMER,
    }
    return json.dumps(content, indent=2)


def to_lines(audit: Audit) -> Iterator[str]:
    """The first few findings of each kind, for a terminal."""
    yield f"{audit.data}: {_describe_counts(audit)}"
    if audit.faults:
        yield ""
        yield f"Faults that would stop training: {len(audit.faults)}"
        yield from _first_few(audit.faults)
    if audit.id_columns:
        yield ""
        yield _describe_id_columns(audit)
    yield ""
    yield "Shortcuts"
    for line in [*map(_describe_shortcut, audit.shortcuts), *_shortcut_advice(audit)]:
        yield f"  {line}"
    for section in _sections(audit):
        yield ""
        yield f"{section.title}: {len(section.groups) or 'none found'}"
        if section.groups:
            yield f"  {section.advice}"
            yield from _first_few([_describe(audit, section, group) for group in section.groups])
    yield ""
    yield DISCLAIMER


def write_audit(audit: Audit, folder: OutputFolder) -> Path:
    """Write `audit.json` and `audit.html`, and return the page's path."""
    folder.write(JSON_FILE, to_json(audit))
    page = render_page(
        "audit.html",
        audit=audit,
        counts=_describe_counts(audit),
        id_columns=_describe_id_columns(audit) if audit.id_columns else None,
        cues=_CUES,
        shortcut_advice=_shortcut_advice(audit),
        sections=_sections(audit),
        most_pictures=MOST_PICTURES,
        short_name=partial(_short_name, audit),
        thumbnail=cache(partial(_thumbnail, audit)),
    )
    return folder.write(PAGE_FILE, page)


def _sections(audit: Audit) -> list[Section]:
    leaks = Section(
        title="Leaks between splits",
        advice="A model that recognises the eye or the patient scores too well. "
        "Move each group to one side.",
        groups=audit.leaks,
        shows="split",
    )
    conflicts = Section(
        title="Eyes with conflicting labels",
        advice="Correct the label, unless the eye really changed between visits.",
        groups=audit.conflicts,
    )
    mixed_patients = Section(
        title="Eyes under two patient ids",
        advice="One id is wrong, and a split by patient can put this eye on both sides.",
        groups=audit.mixed_patients,
        shows="patient",
    )
    duplicates = Section(
        title="Duplicates",
        advice="Keep one of each: copies count twice in every score.",
        groups=audit.duplicates,
    )
    same_eye = Section(
        title="Eyes that appear more than once",
        advice="Keep each on one side of a split. Oculi does so when there is no patient column.",
        groups=audit.same_eye,
    )
    ungradable = Section(
        title="Ungradable cases",
        advice="The disc model would not grade these. Other tasks may not mind.",
        groups=[[index] for index in audit.ungradable],
        reasons=audit.ungradable,
    )
    unreadable = Section(
        title="Unreadable files",
        advice="Replace these files, or remove them from the data.",
        groups=[[index] for index in audit.unreadable],
        reasons=audit.unreadable,
    )
    sections = [leaks] if any(case.split for case in audit.cases) else []
    sections.append(conflicts)
    if any(case.patient for case in audit.cases):
        sections.append(mixed_patients)
    return [*sections, duplicates, same_eye, ungradable, unreadable]


def _label_counts(audit: Audit) -> dict[str, int]:
    return dict(Counter(case.label for case in audit.cases if case.label).most_common())


def _describe_counts(audit: Audit) -> str:
    counts = _label_counts(audit)
    parts = [f"{count:,} {label}" for label, count in counts.items()]
    if unlabelled := len(audit.cases) - sum(counts.values()):
        parts.append(f"{unlabelled:,} with no label")
    noun = "case" if len(audit.cases) == 1 else "cases"
    return f"{len(audit.cases):,} {noun} ({', '.join(parts)})"


def _describe_id_columns(audit: Audit) -> str:
    headings = " and ".join(f"'{heading}'" for heading in audit.id_columns)
    return (
        f"The values under {headings} look like patient ids. If they are, add "
        f'--column patient="{audit.id_columns[0]}" to every command, so that scores count patients.'
    )


def _describe_shortcut(shortcut: Shortcut) -> str:
    verdict = "predicts the label" if shortcut.found else "gives no clear lead"
    return (
        f"{_CUES[shortcut.cue]} alone {verdict}: "
        f"balanced accuracy {shortcut.balanced_accuracy:.0%}, "
        f"where chance is {shortcut.chance:.0%}."
    )


def _shortcut_advice(audit: Audit) -> list[str]:
    if not audit.shortcuts:
        return [_NO_SHORTCUTS]
    return [_SHORTCUT_ADVICE] if any(shortcut.found for shortcut in audit.shortcuts) else []


def _first_few(lines: list[str]) -> list[str]:
    shown = lines[:MOST_LINES]
    if len(lines) > MOST_LINES:
        shown.append(f"and {len(lines) - MOST_LINES} more: --out DIR or --format json gives all")
    return [f"    {line}" for line in shown]


def _describe(audit: Audit, section: Section, group: list[int]) -> str:
    parts = []
    for index in group:
        case = audit.cases[index]
        name = _short_name(audit, case)
        note = section.reasons[index] if section.reasons else getattr(case, section.shows)
        parts.append(f"{name} ({note})" if note else name)
    return ", ".join(parts)


def _short_name(audit: Audit, case: Case) -> str:
    path = Path(case.name)
    folder = audit.data if audit.data.is_dir() else audit.data.parent
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _thumbnail(audit: Audit, index: int) -> bytes | None:
    """The surroundings of a gradable disc, where vessels were matched, or the whole picture."""
    signature = audit.signatures.get(index)
    image = audit.cases[index].image
    if signature is None or image is None:
        return None
    try:
        photograph = read_photograph(image, short_side=2 * THUMBNAIL_SIZE)
    except UnreadableError:  # it has gone since the audit read it
        return None
    region = Square.covering(photograph.pixels)
    if signature.disc and not signature.ungradable:
        close_up = Square.around(signature.disc.moved(scale=1 / photograph.scale), 3)
        if close_up.side < 0.7 * region.side:
            region = close_up
    return encode_jpeg(region.cut(photograph.pixels, THUMBNAIL_SIZE))

"""OCTA-500: an en-face angiogram and a folder of B-scans for each eye, with its disease."""

import re
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.identity import side_of
from oculi.datasets.layouts.search import numbered, read_labels

_FIELD = re.compile(r"octa[_-]?([36])mm?(?![a-z])", re.IGNORECASE)


def read_octa500(folders: list[Path]) -> list[Case]:
    """Join the parts on the id. The volume is OCTA, as in the paper, or OCT if only that was unpacked."""
    inside = {folder: match[1] for folder in folders if (match := _field_of(folder, folders[0]))}
    oct_scans, angiograms, maps = (
        {number: (path, field) for folder, field in inside.items() if folder.name.upper() == name
         for number, path in numbered(folder).items()}
        for name in ("OCT", "OCTA", "OCTA(FULL)")
    )  # fmt: skip
    volumes = angiograms or oct_scans
    if not volumes:
        return []
    rows = read_labels(folders, ("id", "disease"))
    cases = []
    for number, (volume, field) in sorted(volumes.items()):
        if rows and number not in rows:
            raise OculiError(
                f"{volume} has no row in 'Text labels.xlsx'. Unpack the labels of the {field} mm scans."
            )
        row = rows.get(number, {})
        cases.append(
            Case(
                image=maps[number][0] if number in maps else None,
                volume=volume,
                label=row.get("disease") or None,
                patient=str(number),
                eye=side_of(row.get("os/od")),
                columns={**row, "id": str(number), "field": f"{field}mm"},
            )
        )
    return cases


def _field_of(folder: Path, root: Path) -> re.Match[str] | None:
    """The nearest name, from `folder` up to `root`, that says 3 or 6 mm."""
    names = (root.absolute().name, *folder.relative_to(root).parts)
    return next(filter(None, map(_FIELD.match, reversed(names))), None)

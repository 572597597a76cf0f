"""OCTA-500: an en-face angiogram and a folder of B-scans for each eye, with its disease."""

import re
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.identity import side_of
from oculi.datasets.layouts.search import numbered, read_labels

_FIELD = re.compile(r"octa[_-]?([36])mm?(?![a-z])", re.IGNORECASE)


def read_octa500(folders: list[Path]) -> list[Case]:
    """Join the parts on the id. The volume is OCTA, as in the paper, or else OCT."""
    maps = _find_part("OCTA(FULL)", folders)
    volumes = _find_part("OCTA", folders) or _find_part("OCT", folders)
    if not volumes:
        return []
    rows = read_labels(folders, ("id", "disease"))
    cases = []
    for number, (volume, field) in sorted(volumes.items()):
        if rows and number not in rows:
            raise OculiError(
                f"{volume} has no row in 'Text labels.xlsx'. "
                f"Unpack the labels of the {field} mm scans."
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


def _find_part(name: str, folders: list[Path]) -> dict[int, tuple[Path, str]]:
    """What the folders of this name hold for each id, with its field of view in millimetres."""
    found: dict[int, tuple[Path, str]] = {}
    for folder in folders:
        if folder.name.upper() == name and (field := _field_of(folder, folders[0])):
            found |= {number: (path, field[1]) for number, path in numbered(folder).items()}
    return found


def _field_of(folder: Path, root: Path) -> re.Match[str] | None:
    """The nearest name, from `folder` up to `root`, that says 3 or 6 mm."""
    names = (root.absolute().name, *folder.relative_to(root).parts)
    return next(filter(None, map(_FIELD.match, reversed(names))), None)

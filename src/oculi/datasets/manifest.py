"""The manifest: one row per case."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

from oculi.errors import OculiError


@dataclass(frozen=True)
class Case:
    """One row. `columns` holds every cell as text, under its lower-case heading."""

    image: Path | None = None
    volume: Path | None = None
    label: str | None = None
    patient: str | None = None
    eye: str | None = None
    site: str | None = None
    split: str | None = None
    cx: float | None = None
    cy: float | None = None
    width: float | None = None
    height: float | None = None
    columns: dict[str, str] = field(default_factory=dict, compare=False)


def read_manifest(path: Path) -> list[Case]:
    """Read a CSV whose paths are relative to its own folder."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [{key.strip().lower(): value.strip() for key, value in row.items()} for row in csv.DictReader(file)]
    if not rows or not {"image", "volume"} & rows[0].keys():
        raise OculiError(f"{path}: no 'image' or 'volume' column.")
    return [_case(row, path.parent) for row in rows]


def _case(row: dict[str, str], folder: Path) -> Case:
    paths = {key: folder / row[key] for key in ("image", "volume") if row.get(key)}
    texts = {key: row[key] for key in ("label", "patient", "eye", "site", "split") if row.get(key)}
    numbers = {key: float(row[key]) for key in ("cx", "cy", "width", "height") if row.get(key)}
    return Case(**paths, **texts, **numbers, columns=row)  # type: ignore[arg-type]

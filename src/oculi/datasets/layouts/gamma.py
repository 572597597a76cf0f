"""GAMMA: a fundus photograph and a folder of B-scans for each eye, graded for glaucoma."""

from dataclasses import replace
from pathlib import Path

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.datasets.layouts.search import numbered, read_labels

GRADES = ("non", "early", "mid_advanced")
SPLITS = {
    "train": "train",
    "training": "train",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def read_gamma(folders: list[Path]) -> list[Case]:
    """The release's own splits are kept only if it labels more than one of them."""
    cases = []
    for images in (folder for folder in folders if folder.name.lower() == "multi-modality_images"):
        part = images.parent
        rows = read_labels([part], ("data", *GRADES))
        split = SPLITS.get(part.resolve().name.lower())
        for number, folder in numbered(images).items():
            if rows and number not in rows:
                raise OculiError(f"{folder} has no row in the sheet of grades in {part}.")
            label = _grade(rows[number], folder) if rows else None
            image, volume = folder / f"{folder.name}.jpg", folder / folder.name
            cases.append(
                Case(
                    image=image,
                    volume=volume,
                    label=label,
                    split=split,
                    columns={"id": folder.name},
                )
            )
    if len({case.split for case in cases if case.label}) > 1:
        return cases
    return [replace(case, split=None) for case in cases]


def _grade(row: dict[str, str], folder: Path) -> str:
    marked = [grade for grade in GRADES if row[grade] in ("1", "1.0")]
    if len(marked) != 1:
        raise OculiError(
            f"{folder}: its row must have a 1 under exactly one of {', '.join(GRADES)}."
        )
    return marked[0]

"""Whose eye a file shows, so that two files are never read as one case when they disagree."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oculi.errors import UnreadableError
from oculi.images.photograph import Source, _open, is_dicom

_EYES = {
    **dict.fromkeys(("od", "r", "re", "rt", "right", "righteye"), "OD"),
    **dict.fromkeys(("os", "l", "le", "lt", "left", "lefteye", "oi", "oe", "og"), "OS"),
    **dict.fromkeys(("ou", "both"), "OU"),
}
SIDES = {"OD": "right", "OS": "left"}


def name_eye(text: object) -> str | None:
    """`OD`, `OS`, `OU` for both, or None for other words."""
    return _EYES.get(re.sub(r"[\W_]", "", str(text).casefold()))


def parse_eye(text: object) -> str | None:
    """`OD`, `OS`, or None for anything that names no one side."""
    return eye if (eye := name_eye(text)) in SIDES else None


@dataclass(frozen=True)
class Identity:
    """None is unknown, and agrees with anything."""

    eye: str | None = None
    patient: str | None = field(default=None, repr=False)

    @classmethod
    def from_dicom(cls, dataset: Any) -> "Identity":
        eye = parse_eye(dataset.get("ImageLaterality")) or parse_eye(dataset.get("Laterality"))
        return cls(eye, str(dataset.get("PatientID") or "").strip() or None)

    def join(self, other: "Identity", names: tuple[str, str]) -> "Identity":
        """What both say. `names` words the refusal if they disagree."""
        if self.patient and other.patient and self.patient != other.patient:
            raise UnreadableError(f"{names[0]} and {names[1]} belong to different patients")
        if self.eye and other.eye and self.eye != other.eye:
            raise UnreadableError(
                f"{names[0]} is of the {SIDES[self.eye]} eye, but {names[1]} is of the {SIDES[other.eye]} eye"
            )
        return Identity(self.eye or other.eye, self.patient or other.patient)


def identify_photograph(source: Source) -> Identity:
    """Only DICOM says. The file must already have been read as a photograph."""
    if isinstance(source, np.ndarray):
        return Identity()
    with _open(source) as file:
        if not is_dicom(file.read(132)):
            return Identity()
        from oculi.images.dicom import read_dataset  # pydicom is slow to import

        file.seek(0)
        return Identity.from_dicom(read_dataset(file))

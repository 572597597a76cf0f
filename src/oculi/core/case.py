"""One input: its files, and what the user's manifest or folders say of it."""

from dataclasses import dataclass, field
from pathlib import Path

from oculi.core.identity import Identity

WHOLE_ROW = "row"
"""The key of a fault that leaves every cell of its row in doubt."""

_READ_WHEN_PREDICTING = (WHOLE_ROW, "image", "volume", "patient", "eye", "date")


@dataclass(frozen=True)
class Case:
    """A photograph, a volume or both, from a manifest's row or found in a folder.

    >>> Case(image=Path("a.jpg"), patient="007", eye="OD").identity.eye
    'OD'
    """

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
    date: str | None = None
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """Every cell of the row as text, under its lower-case heading."""
    row: int | None = field(default=None, compare=False)
    """As a spreadsheet numbers it, if the case came from one."""
    faults: dict[str, str] = field(default_factory=dict, compare=False)
    """Why cells could not be understood, by field name or WHOLE_ROW. Those fields are None."""

    @property
    def identity(self) -> Identity:
        return Identity(patient=self.patient, eye=self.eye, date=self.date)

    @property
    def refusal(self) -> str | None:
        """Why this case must get no answer: it is unclear which file, patient, eye or day it is."""
        causes = [self.faults[name] for name in _READ_WHEN_PREDICTING if name in self.faults]
        return f"In {self.place}, {'; '.join(causes)}" if causes else None

    @property
    def name(self) -> str:
        return str(self.image or self.volume or f"row {self.row}")

    @property
    def place(self) -> str:
        """Where the user can find this case."""
        return f"row {self.row}" if self.row else self.name

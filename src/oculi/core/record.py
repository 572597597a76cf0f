"""The answer for one input."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from oculi.core.disc import Disc
from oculi.core.identity import Identity
from oculi.core.triage import Triage

Status = Literal["ok", "review", "ungradable", "error"]

DISCLAIMER = "Oculi is research software, not a medical device."

FIRST_FIELDS = (
    "input",
    "status",
    "label",
    "confidence",
    "probabilities",
    "disc",
    "reason",
    "model",
)
"""JSON and Parquet begin with these, in this order."""

_TRIAGES_OF_STATUS = {
    "ok": {Triage.URGENT, Triage.REVIEW, Triage.ROUTINE},
    "review": {Triage.URGENT, Triage.REVIEW},
    "ungradable": {Triage.RETAKE},
    "error": {Triage.RETAKE},
}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The answer for one eye in a file. `status` says how sure it is, and `triage` what to do.

    `label`, `confidence` and `probabilities` are set only if the status is `ok` or `review`.
    `reason` is None only for `ok`.
    """

    status: Status
    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    disc: Disc | None = None
    """In pixels of the upright, full-size picture."""
    reason: str | None = None
    triage: Triage
    frame: int = 0
    """Which of the file's frames or pages shows this eye, counted from 0."""

    def __post_init__(self) -> None:
        if self.triage not in _TRIAGES_OF_STATUS.get(self.status, ()):
            raise ValueError(f"The status {self.status} cannot have the triage {self.triage}")
        is_graded = self.status in ("ok", "review")
        grade = (self.label, self.confidence, self.probabilities)
        if any((part is not None) != is_graded for part in grade):
            raise ValueError("A label and probabilities go with the statuses ok and review alone")
        if (self.reason is None) != (self.status == "ok"):
            raise ValueError("Every status but ok has a reason")

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """The inverse of `Record.to_dict`."""
        values = dict(content)
        values["disc"] = content["disc"] and Disc(**content["disc"])
        values["triage"] = Triage(content["triage"])
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class Record(Finding):
    """The most urgent finding in one input, with whose eye it is and what to do about it.

    >>> import oculi
    >>> from oculi.example import PHOTOGRAPH
    >>> record = oculi.load().predict(PHOTOGRAPH, patient="007", eye="left")
    >>> print(record.patient, record.eye, record.triage)
    007 OS routine
    """

    input: str
    model: str
    patient: str | None = field(default=None, repr=False)
    eye: str | None = None
    date: str | None = None
    volume: str | None = None
    """The volume's name, if the case had one."""
    advice: str
    """The triage as one plain sentence, from the model's policy."""
    disc_source: Literal["locator", "user"] | None = None
    other_discs: list[Finding] = field(default_factory=list)
    """For a file that shows several eyes, the findings besides this one."""
    person: str | None = field(default=None, repr=False)
    """A check on the file's name and date of birth, which tells two people under one id apart."""

    def __post_init__(self) -> None:
        super().__post_init__()
        Identity(patient=self.patient, eye=self.eye, date=self.date)  # checks all three
        if any(other.triage.rank() < self.triage.rank() for other in self.other_discs):
            raise ValueError("The most urgent eye in a file fills its record")

    @property
    def identity(self) -> Identity:
        return Identity(patient=self.patient, eye=self.eye, date=self.date)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as in the JSON that every interface gives."""
        content = asdict(self, dict_factory=_plain_dict)
        return dict.fromkeys(FIRST_FIELDS) | content

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        others = [Finding.from_dict(other) for other in content["other_discs"]]
        return super().from_dict(content | {"other_discs": others})


def _plain_dict(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.value if isinstance(value, Triage) else value for name, value in items}

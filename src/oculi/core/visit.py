"""One answer for a patient on one day."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from oculi.core.identity import SIDES
from oculi.core.record import Record
from oculi.core.triage import Triage


@dataclass(frozen=True)
class Visit:
    """The records of one patient on one date. A record of no known patient is a visit by itself."""

    records: tuple[Record, ...] = field(repr=False)

    def __post_init__(self) -> None:
        if len({(record.patient, record.date) for record in self.records}) != 1:
            raise ValueError("A visit has at least one record, and all are of one patient and date")
        if self.patient is None and len(self.records) > 1:
            raise ValueError("A record of no known patient stands alone")

    @property
    def patient(self) -> str | None:
        return self.records[0].patient

    @property
    def date(self) -> str | None:
        return self.records[0].date

    def records_of(self, eye: str | None) -> list[Record]:
        """Those of `OD` or `OS`, or with None those whose eye nothing states."""
        return [record for record in self.records if record.eye == eye]

    @property
    def missing_eyes(self) -> list[str]:
        return [eye for eye in SIDES if not self.records_of(eye)]

    @property
    def is_of_several_people(self) -> bool:
        """Whether the files share an id, but not a name and date of birth."""
        return len({record.person for record in self.records} - {None}) > 1

    @property
    def triage(self) -> Triage:
        """The worse eye decides. A patient is routine only if both eyes are."""
        triages = [triage_of_eye(self.records_of(eye)) for eye in SIDES]
        triages += [record.triage for record in self.records_of(None)]
        if self.is_of_several_people:  # one person's eye must not complete another's pair
            triages.append(Triage.REVIEW)
        return min(triages, key=Triage.rank)


def triage_of_eye(records: Iterable[Record]) -> Triage:
    """The most urgent shot decides, but a failed one is forgiven if another was graded."""
    graded = [record.triage for record in records if record.triage != Triage.RETAKE]
    return min(graded, key=Triage.rank, default=Triage.RETAKE)

"""The stage after records: one answer for each patient and date, the most urgent first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from oculi.core.identity import SIDES
from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.core.visit import Visit, triage_of_eye
from oculi.models.policy import Policy

UNKNOWN_EYE = "unknown"
"""The key, beside OD and OS, of the photographs whose eye nothing states."""

SEVERAL_PEOPLE = "The files under this id name different people: check whose each one is."

Urgency = tuple[int | float | str, ...]


@dataclass(frozen=True)
class EyeAnswer:
    """The photographs of one eye on one day."""

    records: tuple[Record, ...]
    """The one that decides comes first, and a failed shot that was forgiven comes last."""

    @property
    def triage(self) -> Triage:
        return self.records[0].triage

    @property
    def label(self) -> str | None:
        return self.records[0].label

    @property
    def inputs(self) -> list[str]:
        return sorted(record.input for record in self.records)


@dataclass(frozen=True, kw_only=True)
class PatientAnswer:
    """What to do about one patient on one date. Make them with `Predictor.by_patient`."""

    patient: str | None = field(repr=False)
    date: str | None
    triage: Triage
    advice: str
    eyes: dict[str, EyeAnswer] = field(repr=False)
    """Under `OD`, `OS` and `unknown`. An eye with no photograph is left out."""
    urgency: Urgency = field(repr=False)
    """A key that sorts the most urgent first, and never depends on the order of the inputs."""

    @property
    def records(self) -> list[Record]:
        return [record for eye in self.eyes.values() for record in eye.records]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as in the JSON that every interface gives."""
        eyes = {
            name: {"triage": eye.triage.value, "label": eye.label, "inputs": eye.inputs}
            for name, eye in self.eyes.items()
        }
        return {
            "patient": self.patient,
            "date": self.date,
            "triage": self.triage.value,
            "advice": self.advice,
            "eyes": eyes,
        }


def by_patient(records: Iterable[Record], policy: Policy) -> list[PatientAnswer]:
    """One answer for each patient and date, the most urgent first, in any order of `records`.

    >>> import oculi
    >>> predictor = oculi.load()
    >>> record = predictor.predict(b"not a picture", patient="007", eye="OD")
    >>> [answer] = by_patient([record], predictor.spec.policy)
    >>> print(answer.triage, list(answer.eyes))
    retake ['OD']
    """
    answers = (answer_visit(visit, policy) for visit in group_visits(records))
    return sorted(answers, key=lambda answer: answer.urgency)


def group_visits(records: Iterable[Record]) -> list[Visit]:
    """The records of each patient and date. One of no known patient stands alone."""
    alone = []
    groups: dict[tuple[str, str | None], list[Record]] = defaultdict(list)
    for record in records:
        if record.patient is None:
            alone.append([record])
        else:
            groups[record.patient, record.date].append(record)
    return [Visit(tuple(group)) for group in (*groups.values(), *alone)]


def answer_visit(visit: Visit, policy: Policy) -> PatientAnswer:
    """Apply the rule for both eyes to one visit, and word it by the model's policy."""
    eyes = {
        eye or UNKNOWN_EYE: EyeAnswer(_deciding_first(records, eye, policy))
        for eye in (*SIDES, None)
        if (records := visit.records_of(eye))
    }
    return PatientAnswer(
        patient=visit.patient,
        date=visit.date,
        triage=visit.triage,
        advice=advise_visit(visit, policy),
        eyes=eyes,
        urgency=_urgency(visit, eyes, policy),
    )


def advise_visit(visit: Visit, policy: Policy) -> str:
    """The policy's advice for the visit's triage, with a sentence on each eye that is unknown."""
    gaps = [SEVERAL_PEOPLE] if visit.is_of_several_people else _describe_gaps(visit)
    advice = policy.advise(visit.triage)
    # The advice to retake speaks of "this eye", so it follows the sentence that names one.
    return " ".join([*gaps, advice] if visit.triage == Triage.RETAKE else [advice, *gaps])


def _describe_gaps(visit: Visit) -> list[str]:
    unplaced = visit.records_of(None)
    if len(unplaced) == len(visit.records):
        return ["Nothing states which eye is shown, so the right or the left may be missing."]
    gaps = []
    for eye, side in SIDES.items():
        if eye in visit.missing_eyes:
            known = "known " if unplaced else ""
            gaps.append(f"There is no {known}photograph of the {side} eye ({eye}).")
        elif triage_of_eye(visit.records_of(eye)) == Triage.RETAKE:
            gaps.append(f"The {side} eye ({eye}) could not be graded.")
    if any(record.triage == Triage.RETAKE for record in unplaced):
        gaps.append("A photograph whose eye is not stated could not be graded.")
    return gaps


def _deciding_first(records: list[Record], eye: str | None, policy: Policy) -> tuple[Record, ...]:
    """Only another shot of the same eye forgives a failed one, so an unknown eye forgives none."""

    def order(record: Record) -> tuple[object, ...]:
        is_forgivable = eye is not None and record.triage == Triage.RETAKE
        return is_forgivable, policy.urgency(record), record.input

    return tuple(sorted(records, key=order))


def _urgency(visit: Visit, eyes: dict[str, EyeAnswer], policy: Policy) -> Urgency:
    """By triage, then by the worse eye. Names settle ties."""
    eye_rank, *eye_details = min(policy.urgency(eye.records[0]) for eye in eyes.values())
    is_stray = visit.patient is None and visit.records[0].triage == Triage.ROUTINE
    return (
        visit.triage.rank(),
        eye_rank,
        is_stray,  # after the patients who can be called back for their other eye
        *eye_details,
        visit.patient or "",
        visit.date or "",
        min(record.input for record in visit.records),
        min(eyes),
    )

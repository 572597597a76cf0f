"""Join the pictures of an eye, or of a patient, into one case. The worse picture decides."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from oculi.core.case import Case
from oculi.core.identity import SIDES
from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.core.visit import Visit
from oculi.evaluation.analysis import Unit
from oculi.evaluation.models import EvaluatedModel
from oculi.pipeline.patients import advise_visit


@dataclass(frozen=True)
class UnitRows:
    """The pictures that count as one case, by their positions in the cohort."""

    rows: list[int]
    worst: int
    """The one whose label is the case's."""


def join_rows(cases: Sequence[Case], per: Unit) -> list[list[int]]:
    """The positions of each unit's pictures. Those of different dates are never joined.

    A picture stands alone if nothing says whose it is or, for `eye`, which eye it shows.
    """
    units: dict[Hashable, list[int]] = defaultdict(list)
    for row, case in enumerate(cases):
        if per == "patient" and case.patient:
            units[case.patient, case.date].append(row)
        elif per == "eye" and case.patient and case.eye:
            units[case.patient, case.date, case.eye].append(row)
        else:
            units[row].append(row)
    return list(units.values())


def label_units(
    cases: Sequence[Case], units: list[list[int]], model: EvaluatedModel
) -> list[UnitRows]:
    """Give each unit its most severe label. One with two that are equally severe is left out."""
    labelled = []
    for rows in units:
        row_of = {model.class_of[cases[row].label or ""]: row for row in rows}
        greatest = max(map(model.severity, row_of))
        worst = [row for name, row in row_of.items() if model.severity(name) == greatest]
        if len(worst) == 1:
            labelled.append(UnitRows(rows, worst[0]))
    return labelled


def decide(
    cases: Sequence[Case], records: Sequence[Record], model: EvaluatedModel, per: Unit
) -> tuple[Record, Triage]:
    """The record that speaks for one unit, and the unit's triage, by the rules of `Visit`.

    The two triages differ only for a patient with an eye missing, who is never routine.
    """
    if per == "picture":
        return records[0], records[0].triage
    shots = [
        replace(record, patient=case.patient, eye=case.eye, date=case.date)
        for case, record in zip(cases, records, strict=True)
    ]
    graded_eyes = {shot.eye for shot in shots if shot.label and shot.eye in SIDES}
    unforgiven = [shot for shot in shots if shot.label or shot.eye not in graded_eyes]
    record = min(unforgiven, key=model.urgency)
    if per == "eye":
        return record, record.triage
    visit = Visit(tuple(shots))
    return replace(record, advice=advise_visit(visit, model.spec.policy)), visit.triage

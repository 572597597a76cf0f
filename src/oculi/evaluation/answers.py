"""A model's answers for labelled cases, under the ids by which the study knows its patients."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from oculi.core.case import Case
from oculi.core.record import Record
from oculi.datasets.splits import INFERRED
from oculi.pipeline.predictor import Examination, Predictor

Progress = Callable[[Iterable[Record], int], Iterable[Record]]
"""Passes records on as they come, given how many there will be."""


@dataclass(frozen=True)
class Answers:
    """One record for each case, in order."""

    records: list[Record]
    examine: Callable[[int], Examination]
    """Reads the case at a position again, to draw it: no picture is kept while scoring."""
    coded: int
    """How many cases have a study's code in the sheet, and another id in their file."""


def answer_cases(
    predictor: Predictor, cases: Sequence[Case], *, progress: Progress | None = None
) -> Answers:
    """Predict labelled cases, as `oculi evaluate` does.

        records = answer_cases(oculi.load(), load_cases(Path("labels.xlsx"))).records

    A row whose eye or date contradicts its file is an `error`, as everywhere. So is one whose
    patient does, but two kinds of id make no claim about a file's own. One is made up by splitting,
    and gives way to the file's. The other is a study's code: it is kept, so that the hospital's id
    stays out of the results. A site's ids are codes if none of them is in any of its files.
    """
    stream: Iterable[Record] = predictor.predict_many(map(_without_patient, cases))
    records = list(progress(stream, len(cases)) if progress else stream)

    differing = [
        row
        for row, case in enumerate(cases)
        if has_own_id(case) and records[row].patient not in (None, case.patient)
    ]
    coded_sites = _sites_with_codes(cases, records)
    disputed = [row for row in differing if cases[row].site not in coded_sites]

    for row, case in enumerate(cases):
        if has_own_id(case) or records[row].patient is None:
            records[row] = replace(records[row], patient=case.patient)
    refusals = predictor.predict_many(cases[row] for row in disputed)
    for row, refusal in zip(disputed, refusals, strict=True):
        records[row] = refusal
    return Answers(
        records,
        examine=lambda row: predictor.examine(_without_patient(cases[row])),
        coded=len(differing) - len(disputed),
    )


def _without_patient(case: Case) -> Case:
    return replace(case, patient=None)


def has_own_id(case: Case) -> bool:
    """Whether the case has a patient that Oculi did not make up."""
    return case.patient is not None and not case.patient.startswith(INFERRED)


def with_identity(case: Case, record: Record) -> Case:
    """The case, with what its files add to its row."""
    return replace(
        case,
        patient=record.patient or case.patient,
        eye=record.eye or case.eye,
        date=record.date or case.date,
    )


def _sites_with_codes(cases: Sequence[Case], records: list[Record]) -> set[str | None]:
    """One patient under another id is a mistake. It takes several to show a system of codes."""
    in_sheet: dict[str | None, set[str | None]] = {}
    in_files: dict[str | None, set[str | None]] = {}
    for case, record in zip(cases, records, strict=True):
        if has_own_id(case) and record.patient:
            in_sheet.setdefault(case.site, set()).add(case.patient)
            in_files.setdefault(case.site, set()).add(record.patient)
    return {
        site for site, ids in in_sheet.items() if len(ids) > 1 and ids.isdisjoint(in_files[site])
    }

"""An evaluation's answers as CSV, beside the truth."""

import io
from collections.abc import Iterable

from oculi.core.case import Case
from oculi.core.record import Record
from oculi.evaluation.groups import cell
from oculi.evaluation.results import Evaluation
from oculi.reports.table import CsvWriter

_COLUMNS = ("true_label", "correct", "overlap", "volume", "patient", "eye", "site", "split")


def picture_predictions(evaluation: Evaluation) -> str:
    """A row for each model and picture. Grouping columns get a prefix, to clash with no field."""
    groupings = {f"by_{name}": name for name in evaluation.analysis.columns if name not in _COLUMNS}
    if any(results.model.folds > 1 for results in evaluation.models):
        groupings["fold"] = "fold"
    text = io.StringIO(newline="")
    table = _writer(text, evaluation, [*_COLUMNS, *groupings])
    for results in evaluation.models:
        overlap = results.overlap or ["unknown"] * len(results.cases)
        for case, record, met in zip(results.cases, results.records, overlap, strict=True):
            table.write(
                record,
                **_verdict(case, record),
                overlap=met or "none",
                site=case.site,
                split=case.split,
                **{heading: cell(case, name) for heading, name in groupings.items()},
            )
    return text.getvalue()


def unit_predictions(evaluation: Evaluation) -> str:
    """A row for each model and eye or patient, with the record of the picture that decided."""
    text = io.StringIO(newline="")
    table = _writer(text, evaluation, ["true_label", "correct", "pictures"])
    for results in evaluation.models:
        for unit, (record, triage) in zip(evaluation.units, results.decisions, strict=True):
            table.write(
                record,
                **_verdict(results.cases[unit.worst], record),
                pictures=len(unit.rows),
                triage=triage.value,
            )
    return text.getvalue()


def _writer(text: io.StringIO, evaluation: Evaluation, extra: Iterable[str]) -> CsvWriter:
    classes = [name for results in evaluation.models for name in results.model.classes]
    return CsvWriter(text, list(dict.fromkeys(classes)), extra=tuple(extra))


def _verdict(case: Case, record: Record) -> dict[str, object]:
    correct = None if record.label is None else int(record.label == case.label)
    return {"true_label": case.label, "correct": correct}

"""An evaluation's folder: `metrics.json`, `predictions.csv`, `report.html` and `figures/`."""

import io
import json
from collections.abc import Sequence
from pathlib import Path

from oculi.evaluation.answers import without_patient
from oculi.evaluation.bootstrap import RESAMPLES
from oculi.evaluation.cohort import EXCLUSIONS
from oculi.evaluation.groups import cell
from oculi.evaluation.results import Evaluation, ModelResults
from oculi.pipeline.predictor import Predictor
from oculi.reports import evaluation_wording
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.pages import render_page
from oculi.reports.plots import MOST_CURVES, draw_figures
from oculi.reports.table import CsvWriter
from oculi.runs.output_folder import OutputFolder

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
REPORT = "report.html"
MOST_ERRORS = 12

_COLUMNS = ("true_label", "correct", "overlap", "volume", "patient", "eye", "site", "split")
_LAST_COLUMNS = ("date", "triage", "advice")


def open_folder(path: Path) -> OutputFolder:
    """Call it before the work starts: it refuses a folder where another's files are in the way."""
    return OutputFolder(path, "evaluate", names=[METRICS, PREDICTIONS, REPORT])


def write_evaluation(
    folder: OutputFolder, evaluation: Evaluation, predictors: Sequence[Predictor], *, data: str
) -> None:
    """`predictors` draw the worst errors again, since no picture is kept while scoring."""
    folder.remove(REPORT, PREDICTIONS)  # if writing fails, they must not describe another run
    folder.write(METRICS, json.dumps(evaluation.to_dict(), indent=2, allow_nan=False) + "\n")
    folder.write(PREDICTIONS, _predictions_csv(evaluation))

    figures = [
        draw_figures(results.outcomes, results.model.spec.policy) for results in evaluation.models
    ]
    for number, drawn in enumerate(figures, start=1):
        for name, content in drawn.items():
            folder.write(f"figures/model-{number}-{name}.svg", content)
    page = render_page(
        "evaluation.html",
        policy=evaluation.reference.model.spec.policy,
        data=data,
        evaluation=evaluation,
        figures=figures,
        errors=list(map(_draw_errors, evaluation.models, predictors)),
        exclusions=EXCLUSIONS,
        most_curves=MOST_CURVES,
        resamples=RESAMPLES,
        words=evaluation_wording,
    )
    folder.write(REPORT, page)


def _draw_errors(results: ModelResults, predictor: Predictor) -> dict[int, bytes | None]:
    """A picture for each of the worst errors, by its row."""
    pictures = {}
    for row in results.worst_errors(MOST_ERRORS):
        examination = predictor.examine(without_patient(results.cases[row]))
        can_draw = examination.photograph or examination.scans
        overlay = draw_overlay(examination, predictor.spec.policy) if can_draw else None
        pictures[row] = None if overlay is None else encode_jpeg(overlay)
    return pictures


def _predictions_csv(evaluation: Evaluation) -> str:
    """A row for each model and case. Grouping columns get a prefix, to clash with no field."""
    classes = [name for results in evaluation.models for name in results.model.classes]
    groupings = {f"by_{name}": name for name in evaluation.columns if name not in _COLUMNS}
    text = io.StringIO(newline="")
    extra = (*_COLUMNS, *groupings, *_LAST_COLUMNS)
    table = CsvWriter(text, list(dict.fromkeys(classes)), extra=extra)
    for results in evaluation.models:
        overlap = results.overlap or ["unknown"] * len(results.cases)
        for case, record, met in zip(results.cases, results.records, overlap, strict=True):
            table.write(
                record,
                true_label=case.label,
                correct=None if record.label is None else int(record.label == case.label),
                overlap=met or "none",
                site=case.site,
                split=case.split,
                **{heading: cell(case, name) for heading, name in groupings.items()},
            )
    return text.getvalue()

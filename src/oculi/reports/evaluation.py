"""An evaluation's folder: `metrics.json`, `predictions.csv`, `report.html` and `figures/`."""

import json
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.evaluation.cohort import EXCLUSIONS, cell
from oculi.evaluation.intervals import RESAMPLES
from oculi.evaluation.study import FORMAT, Assessment, Study
from oculi.pipeline.predictor import Predictor
from oculi.reports import evaluation_wording
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.pages import write_page
from oculi.reports.plots import MOST_CURVES, draw_figures
from oculi.reports.table import CsvWriter

METRICS, PREDICTIONS, REPORT, FIGURES = "metrics.json", "predictions.csv", "report.html", "figures"
MOST_ERRORS = 12
_OWN_COLUMNS = ("true_label", "correct", "overlap", "volume")


def claim_folder(folder: Path) -> None:
    """Before the work starts: only an earlier evaluation may be written over."""
    taken = [name for name in (METRICS, PREDICTIONS, REPORT, FIGURES) if (folder / name).exists()]
    if taken and not _is_evaluation(folder / METRICS):
        raise OculiError(
            f"{folder / taken[0]} exists and was not written by oculi evaluate. Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _is_evaluation(path: Path) -> bool:
    return path.is_file() and f'"format": "{FORMAT}"'.encode() in path.read_bytes()[:100]


def write_evaluation(folder: Path, study: Study, predictors: list[Predictor], *, data: str) -> None:
    """`predictors` draw the worst errors again, since no picture is kept while scoring."""
    stale = [
        path
        for name in evaluation_wording.FIGURES
        for path in folder.glob(f"{FIGURES}/model-*-{name}.svg")
    ]
    for path in (folder / REPORT, folder / PREDICTIONS, *stale):
        path.unlink(missing_ok=True)  # they would describe another run
    (folder / METRICS).write_text(json.dumps(study.to_dict(), indent=2, allow_nan=False) + "\n")
    _write_predictions(folder / PREDICTIONS, study)

    figures = [draw_figures(each.outcomes) for each in study.assessments]
    (folder / FIGURES).mkdir(exist_ok=True)
    for number, drawn in enumerate(figures, 1):
        for name, content in drawn.items():
            (folder / FIGURES / f"model-{number}-{name}.svg").write_bytes(content)
    write_page(
        folder / REPORT,
        "evaluation.html",
        policy=predictors[0].spec.policy,
        data=data,
        study=study,
        figures=figures,
        errors=[_draw_errors(*pair) for pair in zip(study.assessments, predictors, strict=True)],
        exclusions=EXCLUSIONS,
        most_curves=MOST_CURVES,
        resamples=RESAMPLES,
        words=evaluation_wording,
    )


def _draw_errors(assessment: Assessment, predictor: Predictor) -> dict[int, bytes | None]:
    rows = assessment.worst_errors(MOST_ERRORS)
    examinations = (predictor.examine(assessment.cases[row]) for row in rows)
    return {
        row: encode_jpeg(draw_overlay(item, predictor.spec.policy))
        if item.photograph or item.scans
        else None
        for row, item in zip(rows, examinations, strict=True)
    }


def _write_predictions(path: Path, study: Study) -> None:
    """A row for each model and case. A grouping column gets a prefix, since a record may have one of its name."""
    classes = list(
        dict.fromkeys(name for each in study.assessments for name in each.entrant.classes)
    )
    sources = {name: name for name in ("patient", "eye", "site", "split")}
    sources |= {f"by_{name}": name for name in study.columns if name not in sources}
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = CsvWriter(file, classes, extra=(*_OWN_COLUMNS, *sources))
        for each in study.assessments:
            for row, (case, record) in enumerate(zip(each.cases, each.records, strict=True)):
                table.write(
                    record,
                    true_label=case.label,
                    correct=None if record.label is None else int(record.label == case.label),
                    overlap=each.overlap[row] or "none" if each.overlap else "unknown",
                    volume=case.volume and str(case.volume),
                    **{heading: cell(case, name) for heading, name in sources.items()},
                )

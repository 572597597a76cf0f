import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError
from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.evaluation.results import Evaluation


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"
    all = "all"


def command(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A manifest with labels, or a folder for each class."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For metrics.json, predictions.csv and report.html.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME_OR_DIR",
            help="Default: disc-edema. Repeat it to compare models with the first.",
        ),
    ] = None,
    split: Annotated[
        Split | None,
        typer.Option(help="Default: test if DATA has it, or else the cases not used in training."),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also give results by this column.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL=CLASS",
            help="Count a label as one of the model's classes. LABEL= leaves it out.",
        ),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,C", help="The classes from least to most severe, for quadratic kappa."
        ),
    ] = None,
    locator: options.Locator = None,
    threshold: options.Threshold = None,
) -> None:
    """Measure models on labelled data, with intervals and a report."""
    with needs_extra("evaluate"):
        from oculi.evaluation.answers import answer_cases
        from oculi.evaluation.cohort import check_overlap, choose_rows
        from oculi.evaluation.groups import choose_columns
        from oculi.evaluation.labels import match_renames
        from oculi.evaluation.models import EvaluatedModel
        from oculi.evaluation.results import Evaluation
        from oculi.reports.evaluation import REPORT, open_folder, write_evaluation
    from oculi.cli.printing import with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.datasets.fingerprints import Seen
    from oculi.datasets.loading import load_cases
    from oculi.models.folder import DEFAULT_MODEL, open_model
    from oculi.pipeline.predictor import Predictor, load

    rows = load_cases(data, need_labels=False)
    renames = match_renames(_parse_renames(rename or []), {row.label for row in rows if row.label})
    left_out = {label for label, name in renames.items() if not name}
    cohort = choose_rows(rows, split and split.value, left_out=left_out)
    columns = choose_columns(cohort.cases, by or [])
    predictors: list[Predictor] = []
    models = []
    for name in model or [DEFAULT_MODEL]:
        if open_model(name).spec.task != "classification":
            raise OculiError(f"{name} finds discs and gives no label. Give it as --locator.")
        predictors.append(load(name, locator=locator, threshold=threshold))
        grades = None if order is None else order.split(",")
        models.append(
            EvaluatedModel.of(name, predictors[-1], cohort.cases, renames=renames, order=grades)
        )

    with open_folder(out) as folder:
        seen = [Seen.by(predictor.model) for predictor in predictors]
        cohort = check_overlap(cohort, rows, seen, leave_out=split is None)
        answers = [
            answer_cases(
                predictor,
                cohort.cases,
                progress=lambda records, count: with_progress(records, "Reading", lambda: count),
            )
            for predictor in predictors
        ]
        evaluation = Evaluation(cohort, models, answers, columns=columns)
        write_evaluation(folder, evaluation, predictors, data=str(data))
    _print_results(evaluation)
    print(f"Report: {out / REPORT}\n{DISCLAIMER}", file=sys.stderr)
    raise typer.Exit(1 if any(results.statuses["error"] for results in evaluation.models) else 0)


def _parse_renames(texts: list[str]) -> dict[str, str]:
    renames = {}
    for text in texts:
        label, equals, name = text.rpartition("=")
        if not equals:
            raise OculiError(f'--rename "{text}" must be LABEL=CLASS.')
        renames[label] = name
    return renames


def _print_results(study: "Evaluation") -> None:
    from oculi.cli.printing import printable
    from oculi.reports.evaluation_wording import (
        HEADLINE,
        OVERALL,
        cautions,
        interval,
        number,
        selection,
    )

    blocks = [(each.model.name, each.scores.overall, False) for each in study.models]
    blocks += [
        (f"{name} minus {blocks[0][0]}", item.differences, True) for name, item in study.comparisons
    ]
    lines = [selection(study)]
    for title, estimates, is_difference in blocks:
        lines += ["", f"{title}, with 95% intervals"]
        for metric in (name for name in HEADLINE if name in estimates):
            value = number(estimates[metric].value, metric, is_difference=is_difference)
            ends = interval(estimates[metric], metric, is_difference=is_difference)
            lines.append(f"{value:>10} {ends:<18} {OVERALL[metric]}")
    print(*map(printable, [*lines, "", *cautions(study)]), sep="\n", flush=True)

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.evaluation.study import Study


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
        from oculi.evaluation.cohort import check_overlap, choose_columns, choose_rows
        from oculi.evaluation.labels import parse_renames
        from oculi.evaluation.study import Entrant, Study
        from oculi.reports.evaluation import REPORT, claim_folder, write_evaluation
    from oculi.cli.printing import with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.datasets.fingerprints import Seen
    from oculi.datasets.loading import load_cases
    from oculi.models.folder import DEFAULT_MODEL, open_model
    from oculi.pipeline.predictor import load

    rows = load_cases(data, need_labels=False)
    renamed = parse_renames(rename or [], {row.label for row in rows if row.label})
    cohort = choose_rows(
        rows, split and split.value, left_out={label for label, name in renamed.items() if not name}
    )
    columns = choose_columns(cohort.cases, by or [])
    names = model or [DEFAULT_MODEL]
    folders = [open_model(name) for name in names]
    entrants = [
        Entrant.of(
            name, folder.spec, cohort.cases, renamed=renamed, order=order, threshold=threshold
        )
        for name, folder in zip(names, folders, strict=True)
    ]
    predictors = [load(folder.path, locator=locator, threshold=threshold) for folder in folders]
    claim_folder(out)

    cohort = check_overlap(
        cohort, rows, [Seen.by(folder) for folder in folders], leave_out=split is None
    )
    answers = [
        list(
            with_progress(
                predictor.predict_many(cohort.cases), "Reading", lambda: len(cohort.cases)
            )
        )
        for predictor in predictors
    ]
    study = Study(cohort, entrants, answers, columns)
    write_evaluation(out, study, predictors, data=str(data))
    _print_results(study)
    print(f"Report: {out / REPORT}\n{DISCLAIMER}", file=sys.stderr)
    raise typer.Exit(1 if any(each.statuses["error"] for each in study.assessments) else 0)


def _print_results(study: "Study") -> None:
    from oculi.cli.printing import printable
    from oculi.reports.evaluation_wording import (
        HEADLINE,
        OVERALL,
        cautions,
        interval,
        number,
        selection,
    )

    blocks = [(each.entrant.name, each.scores.overall, False) for each in study.assessments]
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

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"
    all = "all"


class Per(StrEnum):
    picture = "picture"
    eye = "eye"
    patient = "patient"


def command(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A manifest with labels, or a folder for each class."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the report, its tables and its figures.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME_OR_DIR",
            help="A model, or a run's folds.json. Default: the bundled model. "
            "Repeat it to compare models with the first.",
        ),
    ] = None,
    split: Annotated[
        Split | None,
        typer.Option(help="Default: test if DATA has it, or else the cases not used in training."),
    ] = None,
    per: Annotated[Per, typer.Option(help="What counts as one case.")] = Per.picture,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also give results by this column.")
    ] = None,
    rename: options.Renames = None,
    order: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="The classes from least to most severe, if grades."),
    ] = None,
    sensitivity: Annotated[
        float, typer.Option(metavar="S", help="Give the specificity at this sensitivity.")
    ] = 0.95,
    specificity: Annotated[
        float, typer.Option(metavar="S", help="Give the sensitivity at this specificity.")
    ] = 0.95,
    prevalence: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[CLASS=]P",
            help="Give predictive values where the urgent class, or CLASS, has this prevalence.",
        ),
    ] = None,
    column: options.Columns = None,
    locator: options.Locator = None,
    threshold: options.Threshold = None,
) -> None:
    """Measure models on labelled data, with intervals and a report."""
    from oculi.cli.printing import printable, with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.evaluating import evaluate
    from oculi.models.folder import DEFAULT_MODEL

    report = evaluate(
        data,
        model or DEFAULT_MODEL,
        out=out,
        columns=options.parse_columns(column),
        split=split and split.value,
        per=per.value,
        by=by or [],
        rename=options.parse_renames(rename),
        order=None if order is None else order.split(","),
        sensitivity=sensitivity,
        specificity=specificity,
        prevalence=dict(map(_parse_prevalence, prevalence or [])),
        locator=locator,
        threshold=threshold,
        progress=lambda records, count: with_progress(records, "Reading", lambda: count),
    )
    print(*map(printable, str(report).split("\n")), sep="\n", flush=True)
    print(f"Report: {out / 'report.html'}\n{DISCLAIMER}", file=sys.stderr)
    raise typer.Exit(1 if report.has_errors else 0)


def _parse_prevalence(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    try:
        return name, float(share)
    except ValueError:
        raise OculiError(f'--prevalence "{text}" must be a share, such as 0.02.') from None

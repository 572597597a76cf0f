import itertools
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
from oculi.errors import OculiError


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", readable=False, help="Files, folders or manifests.")
    ],
    model: options.Model = "disc-edema",
    locator: options.Locator = "disc-locator",
    style: Annotated[Format, typer.Option("--format", help="How records are printed.")] = Format.table,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write results.csv, overlays and report.html here.")
    ] = None,
    threshold: options.Threshold = None,
) -> None:
    """Say whether the optic disc in each fundus photograph is swollen."""
    from oculi.cli.printing import record_printer, with_progress
    from oculi.datasets.discovery import find_cases
    from oculi.inference.predictor import load
    from oculi.inference.record import DISCLAIMER
    from oculi.reports.batch import ResultsFolder, predict_cases

    cases = find_cases(inputs)
    first = next(cases, None)
    if first is None:
        raise OculiError(f"No pictures found in {', '.join(map(str, inputs))}.")
    cases = itertools.chain([first], cases)
    predictor = load(model, locator=locator, threshold=threshold)
    records = ResultsFolder(out, predictor).fill(cases) if out else predict_cases(predictor, cases)

    show, all_read = record_printer(style, predictor.info.classes), True
    for record in with_progress(records, "Reading", lambda: sum(1 for _ in find_cases(inputs))):
        show(record)
        all_read &= record.status != "error"
    if out:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(0 if all_read else 1)

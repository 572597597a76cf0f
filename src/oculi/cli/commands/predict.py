import itertools
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.errors import OculiError
from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.datasets.manifest import Case


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def command(
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="INPUT...", readable=False, help="Files, folders or manifests.")
    ] = None,
    volume: Annotated[
        Path | None,
        typer.Option(metavar="PATH", readable=False, help="The same eye's OCT volume: a file or a folder of B-scans."),
    ] = None,
    model: options.Model = "disc-edema",
    locator: options.Locator = "disc-locator",
    style: Annotated[Format, typer.Option("--format", help="How records are printed.")] = Format.table,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write results.csv, overlays and report.html here.")
    ] = None,
    threshold: options.Threshold = None,
    dicom: Annotated[bool, typer.Option("--dicom", help="For DICOM inputs, also write results in DIR/dicom.")] = False,
) -> None:
    """Say whether the optic disc in each fundus photograph is swollen, or run a model of your own."""
    from oculi.cli.printing import record_printer, with_progress
    from oculi.inference.predictor import load
    from oculi.inference.record import DISCLAIMER
    from oculi.reports.batch import ResultsFolder, predict_cases

    write_dicom = None
    if dicom:
        if not out:
            raise OculiError("--dicom needs --out DIR.")
        with needs_extra("pacs"):
            from oculi.pacs.export import write_results as write_dicom
    inputs, predictor = inputs or [], load(model, locator=locator, threshold=threshold)
    if volume and not predictor.takes_volume:
        raise OculiError(f"{predictor.info.name} takes no volume. Give --model a model trained with --arch mod-net.")
    cases = _find(inputs, volume, paired=predictor.takes_volume)
    first = next(cases, None)
    if first is None:
        raise OculiError(f"No pictures found in {', '.join(map(str, inputs))}.")
    cases = itertools.chain([first], cases)
    records = (
        ResultsFolder(out, predictor, write_dicom=write_dicom).fill(cases) if out else predict_cases(predictor, cases)
    )

    def count() -> int:
        return sum(1 for _ in _find(inputs, volume, paired=predictor.takes_volume))

    show, all_read = record_printer(style, predictor.info.classes), True
    for record in with_progress(records, "Reading", count):
        show(record)
        all_read &= record.status != "error"
    if out:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    if out and dicom:
        print(f"DICOM results, for the inputs that are DICOM: {out / 'dicom'}", file=sys.stderr)
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(0 if all_read else 1)


def _find(inputs: list[Path], volume: Path | None, *, paired: bool) -> Iterator["Case"]:
    from oculi.datasets.discovery import MANIFEST_SUFFIXES, find_cases
    from oculi.datasets.layouts import read_layout
    from oculi.datasets.manifest import Case

    if volume is None:
        if not inputs:
            raise OculiError("Give an INPUT (a file, a folder or a manifest), or --volume.")
        return itertools.chain.from_iterable(
            (paired and read_layout(path, unlabelled=True)) or find_cases([path]) for path in inputs
        )
    if len(inputs) > 1 or any(path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES for path in inputs):
        raise OculiError("--volume goes with one image. For more, use a manifest with 'image' and 'volume' columns.")
    return iter([Case(image=inputs[0] if inputs else None, volume=volume)])

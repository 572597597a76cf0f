import itertools
import re
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError
from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.core.case import Case


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def command(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT...", readable=False, help="Files, folders or manifests."),
    ] = None,
    volume: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            readable=False,
            help="The same eye's OCT volume: a file or a folder of B-scans.",
        ),
    ] = None,
    model: options.Model = "disc-edema",
    locator: options.Locator = None,
    style: Annotated[
        Format, typer.Option("--format", help="How records are printed.")
    ] = Format.table,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write results.csv, overlays and report.html here."),
    ] = None,
    threshold: options.Threshold = None,
    dicom: Annotated[
        bool, typer.Option("--dicom", help="For DICOM inputs, also write results in DIR/dicom.")
    ] = False,
    parquet: Annotated[
        bool, typer.Option("--parquet", help="Also write DIR/results.parquet.")
    ] = False,
    ray: Annotated[
        bool,
        typer.Option(
            "--ray", help="Run on a local Ray or, as --ray HOST:PORT or --ray auto, on a cluster."
        ),
    ] = False,
) -> None:
    """Say whether the optic disc in each fundus photograph is swollen, or run a model of your own."""
    from oculi.cli.printing import record_printer, with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.pipeline.predictor import load
    from oculi.reports.batch import DicomWriter, ResultsFolder

    if not out and (dicom or parquet or ray):
        raise OculiError(
            f"{'--dicom' if dicom else '--ray' if ray else '--parquet'} needs --out DIR."
        )
    if ray and dicom:
        raise OculiError("--dicom runs on one machine: leave out --ray.")
    address = _take_address(inputs or []) if ray else None
    write_dicom: DicomWriter | None = None
    with needs_extra("ray"):
        if ray:
            from oculi.runs.cluster.prediction import ClusterFolder
            from oculi.runs.cluster.worker import Shipment
        if parquet:
            from oculi.reports.parquet import copy_to_parquet
    if dicom:
        with needs_extra("pacs"):
            from oculi.pacs.export import write_results as write_dicom
    inputs, predictor = inputs or [], load(model, locator=locator, threshold=threshold)
    if volume and not predictor.takes_volume:
        raise OculiError(
            f"{predictor.spec.name} takes no volume. Give --model a model trained with --arch mod-net."
        )
    cases = _find(inputs, volume, paired=predictor.takes_volume)
    first = next(cases, None)
    if first is None:
        raise OculiError(f"No pictures found in {', '.join(map(str, inputs))}.")
    cases = itertools.chain([first], cases)
    if not out:
        records = predictor.predict_many(cases)
    elif address:
        shipment = Shipment.pack(predictor, model=model, locator=locator)
        records = ClusterFolder(out, predictor, shipment, address).fill(cases)
    else:
        records = ResultsFolder(out, predictor, write_dicom=write_dicom).fill(cases)
    if out and parquet:
        records = copy_to_parquet(records, out / "results.parquet", predictor.spec.classes)

    def count() -> int:
        return sum(1 for _ in _find(inputs, volume, paired=predictor.takes_volume))

    show, all_read = record_printer(style, predictor.spec.classes), True
    is_watched = (
        style != Format.table and sys.stdout.isatty()
    )  # a bar would run into the lines of data
    for record in records if is_watched else with_progress(records, "Reading", count):
        show(record)
        all_read &= record.status != "error"
    if out:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    if out and dicom:
        print(f"DICOM results, for the inputs that are DICOM: {out / 'dicom'}", file=sys.stderr)
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(0 if all_read else 1)


def _take_address(inputs: list[Path]) -> str:
    """Typer has no optional values. The word after --ray leaves `inputs` only if it is an address and names no file."""
    word = dict(itertools.pairwise(sys.argv)).get("--ray", "")
    if "://" in word:
        raise OculiError(
            f"Ray Data cannot work through {word}. On one of the cluster's nodes, give --ray auto."
        )
    if not re.fullmatch(r"auto|([\w.-]+|\[[\da-fA-F:]+\]):\d+", word) or Path(word).exists():
        return "local"
    inputs.remove(Path(word))
    return word


def _find(inputs: list[Path], volume: Path | None, *, paired: bool) -> Iterator["Case"]:
    from oculi.core.case import Case
    from oculi.datasets.discovery import find_cases
    from oculi.datasets.layouts import read_layout
    from oculi.io.discovery import MANIFEST_SUFFIXES

    if volume is None:
        if not inputs:
            raise OculiError("Give an INPUT (a file, a folder or a manifest), or --volume.")
        return itertools.chain.from_iterable(
            (paired and read_layout(path, unlabelled=True)) or find_cases([path]) for path in inputs
        )
    if len(inputs) > 1 or any(
        path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES for path in inputs
    ):
        raise OculiError(
            "--volume goes with one image. For more, use a manifest with 'image' and 'volume' columns."
        )
    return iter([Case(image=inputs[0] if inputs else None, volume=volume)])

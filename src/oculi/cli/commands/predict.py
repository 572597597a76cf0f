import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.cli.ray_option import CommandWithRay, check_address
from oculi.cli.streams import has_reader_left
from oculi.core.errors import OculiError
from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.core.record import Record
    from oculi.pipeline.predictor import Predictor
    from oculi.reports.results_folder import ResultsFolder

PARSER = CommandWithRay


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
    style: options.Style = options.Format.table,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write results.csv, overlays and report.html here."),
    ] = None,
    column: options.Columns = None,
    threshold: options.Threshold = None,
    dicom: Annotated[
        bool, typer.Option("--dicom", help="For DICOM inputs, also write results in DIR/dicom.")
    ] = False,
    parquet: Annotated[
        bool, typer.Option("--parquet", help="Also write DIR/results.parquet.")
    ] = False,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS]",
            help="Run on a local Ray or, as --ray HOST:PORT or --ray auto, on a cluster.",
        ),
    ] = None,
) -> None:
    """Say whether the optic disc in each photograph is swollen, or run a model of your own."""
    from oculi.cli.inputs import cases_to_predict
    from oculi.cli.printing import print_records, with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.pipeline.predictor import load

    for option, is_given in {"--dicom": dicom, "--ray": ray, "--parquet": parquet}.items():
        if is_given and not out:
            raise OculiError(f"{option} needs --out DIR.")
    if ray and dicom:
        raise OculiError("--dicom runs on one machine: leave out --ray.")
    paths = inputs or []
    columns = options.parse_columns(column)
    predictor = load(model, locator=locator, threshold=threshold)
    cases = cases_to_predict(paths, volume, predictor, columns=columns)
    statuses: set[str] = set()

    def count() -> int:
        return sum(1 for _ in cases_to_predict(paths, volume, predictor, columns=columns))

    def show(records: Iterable["Record"]) -> None:
        # A bar would run into lines of data on the same terminal.
        if style == options.Format.table or not sys.stdout.isatty():
            records = with_progress(records, "Reading", count)
        print_records(_noting(records, statuses), style, predictor.spec)

    if out:
        folder = _results_folder(out, predictor, dicom=dicom, parquet=parquet, ray=ray)
        with closing(folder.fill(cases, inputs=[*paths, volume] if volume else paths)) as records:
            show(records)
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
        if dicom:
            print(f"DICOM results, for the inputs that are DICOM: {out / 'dicom'}", file=sys.stderr)
    else:
        show(_while_read(predictor.predict_many(cases)))
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(1 if "error" in statuses else 0)


def _results_folder(
    out: Path, predictor: "Predictor", *, dicom: bool, parquet: bool, ray: str | None
) -> "ResultsFolder":
    """Optional parts are imported now, so that a missing one is reported before the work."""
    from oculi.reports.results_folder import DicomMaker, ResultsFolder

    cluster = None
    make_dicom: DicomMaker | None = None
    with needs_extra("ray"):
        if ray:
            from oculi.runs.cluster.executor import RayExecutor

            check_address(ray)
            cluster = RayExecutor(predictor, ray)
        if parquet:
            import_module("oculi.reports.parquet")
    if dicom:
        with needs_extra("pacs"):
            from oculi.pacs.export import result_files as make_dicom
    return ResultsFolder(out, predictor, cluster=cluster, dicom=make_dicom, parquet=parquet)


def _noting(records: Iterable["Record"], statuses: set[str]) -> Iterator["Record"]:
    for record in records:
        statuses.add(record.status)
        yield record


def _while_read(records: Iterable["Record"]) -> Iterator["Record"]:
    """With no folder to fill, answers that nobody reads are not worth computing."""
    for record in records:
        if has_reader_left():
            print(
                "Stopped before the last input, since nothing is reading the output any more. "
                "With --out DIR, a run goes on to its end.",
                file=sys.stderr,
            )
            raise typer.Exit(1)
        yield record

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.cli.ray_option import CommandWithRay
from oculi.cli.streams import has_reader_left
from oculi.core.errors import OculiError

if TYPE_CHECKING:
    from oculi.core.record import Record

PARSER = CommandWithRay


class Per(StrEnum):
    picture = "picture"
    patient = "patient"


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
    per: Annotated[
        Per, typer.Option(help="One answer for each picture, or for each patient and date.")
    ] = Per.picture,
    names: options.Names = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write tables, overlays and report.html here."),
    ] = None,
    column: options.Columns = None,
    clinical: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="One patient's history, for a model that reads it. May be repeated.",
        ),
    ] = None,
    threshold: options.Threshold = None,
    pdf: options.Pdf = False,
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
    from oculi.cli.inputs import add_history, cases_to_predict
    from oculi.cli.printing import print_patients, print_records, with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.pipeline.predictor import load

    needing_out = {"--pdf": pdf, "--dicom": dicom, "--ray": ray, "--parquet": parquet}
    for option, is_given in needing_out.items():
        if is_given and not out:
            raise OculiError(f"{option} needs --out DIR.")
    if ray and dicom:
        raise OculiError("--dicom runs on one machine: leave out --ray.")
    paths = inputs or []
    columns = options.parse_columns(column)
    predictor = load(model, locator=locator, threshold=threshold)
    cases = cases_to_predict(paths, volume, predictor, columns=columns)
    if clinical:
        cases = add_history(cases, clinical, paths, predictor)
    if names is not None:
        from oculi.datasets.names import NamePattern, apply_names

        cases = apply_names(cases, NamePattern(names))
    statuses: set[str] = set()

    def count() -> int:
        return sum(1 for _ in cases_to_predict(paths, volume, predictor, columns=columns))

    def show(records: Iterable["Record"]) -> None:
        records = _noting(records, statuses)
        if per == Per.patient:
            print_patients(predictor.by_patient(with_progress(records, "Reading", count)), style)
            return
        # A bar would run into lines of data on the same terminal.
        if style == options.Format.table or not sys.stdout.isatty():
            records = with_progress(records, "Reading", count)
        print_records(records, style, predictor.spec)

    if out:
        from oculi.cli.outputs import open_results

        with (
            open_results(out, predictor, pdf=pdf, dicom=dicom, parquet=parquet, ray=ray) as results,
            closing(results.fill(cases, inputs=[*paths, volume] if volume else paths)) as records,
        ):
            show(records)
        if results.lacks_a_referral:
            statuses.add("error")
        if pdf:
            print(f"Referrals: {out / 'referrals'}", file=sys.stderr)
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
        if dicom:
            print(f"DICOM results, for the inputs that are DICOM: {out / 'dicom'}", file=sys.stderr)
    else:
        show(_while_read(predictor.predict_many(cases)))
    print(DISCLAIMER, file=sys.stderr)
    raise typer.Exit(1 if "error" in statuses else 0)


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

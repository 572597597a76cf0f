"""From the options that a user typed to an open results folder."""

import sys
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

from oculi.cli.printing import printable
from oculi.cli.ray_option import check_address
from oculi.extras import needs_extra
from oculi.pipeline.predictor import Predictor
from oculi.reports.results_folder import DicomMaker, Outputs, ResultsFolder


def open_results(
    out: Path,
    predictor: Predictor,
    *,
    pdf: bool = False,
    dicom: bool = False,
    parquet: bool = False,
    ray: str | None = None,
) -> AbstractContextManager[ResultsFolder]:
    """Optional parts are imported now, so that a missing one is reported before the work."""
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
    if pdf:
        with needs_extra("pdf"):
            import_module("oculi.reports.referral")
    outputs = Outputs(dicom=make_dicom, parquet=parquet, pdf=pdf)
    return ResultsFolder.open(out, predictor, outputs, cluster=cluster, warn=_warn)


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr)

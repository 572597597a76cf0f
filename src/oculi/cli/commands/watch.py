import signal
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError

if TYPE_CHECKING:
    from oculi.core.record import Record
    from oculi.datasets.names import NamePattern
    from oculi.reports.results_folder import ResultsFolder


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder that the camera saves into.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For report.html, patients.csv and results.csv.")
    ],
    names: options.Names = None,
    pdf: options.Pdf = False,
    style: options.Style = options.Format.table,
    model: options.Model = "disc-edema",
    locator: options.Locator = None,
    threshold: options.Threshold = None,
) -> None:
    """Grade photographs as a camera saves them, and keep a worklist of patients current."""
    from oculi.cli.outputs import open_results
    from oculi.cli.printing import print_records
    from oculi.core.record import DISCLAIMER
    from oculi.datasets.names import NamePattern
    from oculi.pipeline.predictor import load

    if not folder.is_dir():
        raise OculiError(f'No folder "{folder}". Give the one that the camera saves into.')
    pattern = NamePattern(names) if names else None
    predictor = load(model, locator=locator, threshold=threshold)
    if predictor.takes_volume:
        raise OculiError(f"{predictor.spec.name} needs volumes: use oculi predict and a manifest.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), open_results(out, predictor, pdf=pdf) as results:
        print(f"Watching {folder}. Worklist: {out / 'report.html'}", file=sys.stderr)
        print(f"{DISCLAIMER} Press Ctrl+C to stop.", file=sys.stderr)
        with closing(_new_records(folder, pattern, results)) as records:
            print_records(records, style, predictor.spec)


def _new_records(
    folder: Path, pattern: "NamePattern | None", results: "ResultsFolder"
) -> Generator["Record", None, None]:
    """Renew the results whenever the folder changes, and give the records of what changed."""
    from oculi.core.case import Case
    from oculi.datasets.names import apply_names
    from oculi.runs.watching import Finished, Watcher

    earlier: Finished = {}
    for finished in Watcher(folder).changes():
        if finished is None:
            print(f"{folder} cannot be opened. Waiting for it to come back.", file=sys.stderr)
            continue
        if not finished and not earlier and results.has_results:
            continue  # perhaps the wrong folder, or a share that is not mounted yet
        cases: Iterator[Case] = (Case(image=path) for path in finished)
        with closing(results.renew(apply_names(cases, pattern) if pattern else cases)) as records:
            for record, file in zip(records, finished.items(), strict=True):
                if file not in earlier.items():
                    yield record
        earlier = finished

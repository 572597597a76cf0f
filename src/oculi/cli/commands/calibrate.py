import sys
from pathlib import Path
from typing import Annotated

import typer

from oculi.cli import options
from oculi.core.errors import OculiError


def command(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A manifest with labels, or a folder for each class."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the model, in DIR/model, and report.html.")
    ],
    model: options.Model = "disc-edema",
    sensitivity: Annotated[
        float,
        typer.Option(metavar="S", help="The share of affected patients who must not be cleared."),
    ] = 0.95,
    prevalence: Annotated[
        float | None,
        typer.Option(metavar="P", help="The share of your patients affected. Default: DATA's."),
    ] = None,
    locator: options.Locator = None,
    column: options.Columns = None,
    rename: options.Renames = None,
) -> None:
    """Fit a model's limits to your own labelled photographs, and see what it will ask of you."""
    from oculi.cli.printing import printable, with_progress
    from oculi.core.record import DISCLAIMER
    from oculi.datasets.classes import match_classes
    from oculi.datasets.fingerprints import Seen
    from oculi.datasets.loading import load_cases
    from oculi.evaluation.cohort import choose_rows, find_overlaps, mark_overlap
    from oculi.evaluation.labels import match_labels, match_renames
    from oculi.evaluation.site_calibration import calibrate_to_site
    from oculi.pipeline.predictor import load
    from oculi.reports import calibration

    if not 0 < sensitivity < 1:
        raise OculiError(f"--sensitivity lies between 0 and 1, such as 0.95, not {sensitivity:g}.")
    if prevalence is not None and not 0 <= prevalence < 1:
        raise OculiError(f"--prevalence is a share below 1, such as 0.02, not {prevalence:g}.")
    predictor = load(model, locator=locator)
    spec = predictor.spec
    if not (spec.policy.harmless and spec.policy.urgent):
        raise OculiError(f"{spec.name} must name a harmless and an urgent class in its policy.")

    rows = load_cases(data, need_labels=False, columns=options.parse_columns(column))
    labels = {row.label for row in rows if row.label}
    renames = match_classes(sorted(labels), spec)
    renames |= match_renames(options.parse_renames(rename), labels)
    left_out = {label for label, name in renames.items() if not name}
    cohort = choose_rows(rows, "all", left_out=left_out)
    class_of = match_labels(labels - left_out, spec.classes, renames)
    with calibration.open_folder(out) as folder:
        overlaps = find_overlaps(cohort.cases, rows, [Seen.by(predictor.model)])
        result = calibrate_to_site(
            predictor,
            mark_overlap(cohort, overlaps, leave_out=True),
            class_of,
            sensitivity=sensitivity,
            prevalence=prevalence,
            progress=lambda records, count: with_progress(records, "Reading", lambda: count),
        )
        calibration.write_calibration(folder, result, predictor)

    heading = ("Of 1,000 patients", "Before", "Calibrated")
    table = [f"{a:<19}{b:<22}{c}" for a, b, c in (heading, *calibration.table(result))]
    lines = [calibration.verdict(result), "", *table, "", *calibration.cautions(result)]
    print(*map(printable, lines), sep="\n")
    print(f"Model: {out / calibration.MODEL}", file=sys.stderr)
    print(f"Report: {out / calibration.REPORT}\n{DISCLAIMER}", file=sys.stderr)
    raise typer.Exit(1 if result.unreadable else 0)

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from oculi.core.errors import OculiError
from oculi.extras import needs_extra

MOST_PICTURES = 24
MOST_MODELS = 12
FIGURES = {"heat-maps.png": "png", "heat-maps.pdf": "pdf"}


def command(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", readable=False, help="Files, folders or manifests."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For heat-maps.png and heat-maps.pdf.")],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME_OR_DIR", help="Repeat it for each column. Default: disc-edema."),
    ] = None,
) -> None:
    """Draw where several models look in the same pictures, as one figure."""
    from oculi.cli.inputs import cases_to_predict
    from oculi.cli.printing import printable
    from oculi.models.folder import DEFAULT_MODEL
    from oculi.pipeline.predictor import load
    from oculi.runs.output_folder import OutputFolder

    with needs_extra("evaluate"):
        from oculi.reports.heat_maps import plot_heat_maps

    names = model or [DEFAULT_MODEL]
    if len(names) > MOST_MODELS:
        raise OculiError(f"One figure has room for {MOST_MODELS} models, not {len(names)}.")
    predictors = {name: load(name) for name in names}
    cases = list(islice(cases_to_predict(inputs, None, predictors[names[0]]), MOST_PICTURES + 1))
    if len(cases) > MOST_PICTURES:
        raise OculiError(f"One figure has room for {MOST_PICTURES} pictures. Choose fewer.")

    by_model = {name: predictor.examine_batch(cases) for name, predictor in predictors.items()}
    for examinations in by_model.values():
        for record in (examination.record for examination in examinations):
            if record.status == "error":
                raise OculiError(printable(f"{record.input}: {record.reason}."))
    figure = plot_heat_maps({printable(name): row for name, row in by_model.items()})
    with OutputFolder(out, "heat-maps", names=FIGURES) as folder:
        for name, kind in FIGURES.items():
            with folder.open(name) as file:
                figure.savefig(file, format=kind, dpi=200)
    for number, case in enumerate(cases, start=1):
        print(printable(f"Row {number}: {case.name}"), file=sys.stderr)
    print(out / "heat-maps.png")

"""Several models' heat maps of the same pictures, side by side: WHA-Net's figure 14."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oculi.core.arrays import Pixels
from oculi.core.record import DISCLAIMER
from oculi.pipeline.predictor import Examination
from oculi.reports.overlay import draw_crop, draw_heat

PIXELS = 384
INCHES = 2.0
"""The side of one panel."""


def plot_heat_maps(by_model: Mapping[str, Sequence[Examination]]) -> Figure:
    """A row for each picture: its crop, and then each model's heat map for its own answer.

    Rows are numbered and not named, since a file's name may identify a patient. For example:

        plot_heat_maps({"bundled": [oculi.load().examine("a.jpg")]}).savefig("figure.png")
    """
    rows = list(zip(*by_model.values(), strict=True))
    size = (INCHES * (1 + len(by_model)) + 0.3, (INCHES + 0.3) * len(rows) + 0.6)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), 1 + len(by_model), squeeze=False)
    for number, (examinations, (plain, *panels)) in enumerate(zip(rows, grid, strict=True), 1):
        crops = [_crop(examination) for examination in examinations]
        _show(plain, next((crop for crop in crops if crop is not None), None), "")
        plain.set_ylabel(str(number), rotation=0, labelpad=10)
        for axes, crop, examination in zip(panels, crops, examinations, strict=True):
            record = examination.record
            heat = examination.heat
            picture = None if crop is None or heat is None else draw_heat(crop, heat)
            answer = f"{record.label}, {record.confidence:.2f}" if record.label else record.status
            _show(axes, picture, answer)
    for axes, name in zip(grid[0], ["Picture", *by_model], strict=True):
        axes.set_title(textwrap.fill(name, 24), fontsize=10, parse_math=False)
    figure.supxlabel(textwrap.fill(DISCLAIMER, 35 * (1 + len(by_model))), fontsize=7, color="grey")
    return figure


def _crop(examination: Examination) -> Pixels | None:
    if examination.photograph is None or examination.region is None:
        return None
    return draw_crop(examination.photograph, examination.region, PIXELS)


def _show(axes: Axes, picture: Pixels | None, caption: str) -> None:
    if picture is not None:
        axes.imshow(picture)
    axes.set(xticks=[], yticks=[], box_aspect=1)
    axes.set_xlabel(textwrap.fill(caption, 28), fontsize=9, parse_math=False)

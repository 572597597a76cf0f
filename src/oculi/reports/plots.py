"""An evaluation's figures. Text in them is never read as mathematics, since class names come from users."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from oculi.evaluation.curves import calibration_curve, detection_curve, review_curve
from oculi.evaluation.metrics import ratio
from oculi.evaluation.outcomes import Outcomes

MOST_CURVES = 8
MOST_NUMBERED = 15
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#777777")
"""Okabe and Ito's, for readers with any colour vision."""
_DASHES = ("-", "--", "-.", ":")
_SETTINGS: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "oculi",
    "font.size": 10,
}


def draw_figures(outcomes: Outcomes) -> dict[str, bytes]:
    """SVG by name, with text kept as text, so that any script shows and a journal's editor can restyle it."""
    drawings = {"confusion": _confusion}
    if outcomes.graded.any():
        drawings |= {"review": _review, "calibration": _calibration}
    if len(np.unique(outcomes.truth[outcomes.graded])) > 1:
        drawings |= {"roc": _roc, "precision-recall": _precision_recall}
    figures = {}
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw them
        for name, draw in drawings.items():
            figure, file = Figure(figsize=(5, 4.2), layout="constrained"), io.BytesIO()
            draw(figure.subplots(), outcomes)
            figure.savefig(file, format="svg", metadata={"Date": None})
            figures[name] = file.getvalue()
    return figures


def _confusion(axes: Axes, outcomes: Outcomes) -> None:
    counts, names = outcomes.table.sum(-1), [_short(name) for name in outcomes.classes]
    shares = np.nan_to_num(ratio(counts, counts.sum(1, keepdims=True)))
    axes.pcolormesh(
        *(np.arange(size + 1) - 0.5 for size in counts.shape[::-1]),
        shares,
        cmap="Blues",
        vmin=0,
        vmax=1,
    )
    axes.invert_yaxis()
    size = min(10, 90 / len(names))
    if len(names) <= MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(
                column, row, str(count), ha="center", va="center", color=colour, fontsize=size
            )
    axes.axvline(len(names) - 0.5, color="grey", linewidth=1)
    axes.set_xticks(
        range(len(names) + 1), [*names, "Not graded"], rotation=30, ha="right", fontsize=size
    )
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(xlabel="Answer", ylabel="Truth")


def _roc(axes: Axes, outcomes: Outcomes) -> None:
    graded = outcomes[outcomes.graded]
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for place, style in _each_class(graded):
        axes.plot(*detection_curve(graded, place)[:2], **style)
    _finish(axes, "False positive rate (1 - specificity)", "Recall (sensitivity)")


def _precision_recall(axes: Axes, outcomes: Outcomes) -> None:
    graded = outcomes[outcomes.graded]
    for place, style in _each_class(graded):
        axes.plot(*detection_curve(graded, place)[1:], drawstyle="steps-pre", **style)
    _finish(axes, "Recall (sensitivity)", "Precision (positive predictive value)")


def _calibration(axes: Axes, outcomes: Outcomes) -> None:
    graded = outcomes[outcomes.graded]
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for place, style in _each_class(graded):
        predicted, observed, counts = calibration_curve(graded, place)
        axes.plot(predicted, observed, linewidth=1, **style)
        axes.scatter(
            predicted,
            observed,
            8 + 200 * counts / len(graded),
            style["color"],
            alpha=0.7,
            clip_on=False,
        )
    _finish(axes, "Predicted probability of the class", "Share that are of the class")


def _review(axes: Axes, outcomes: Outcomes) -> None:
    sent, accuracy = review_curve(outcomes)
    axes.plot(
        sent,
        accuracy,
        marker="." * (len(sent) < 30),
        color=_COLOURS[0],
        label="By confidence alone",
    )
    if outcomes.confident.any():
        point = 1 - outcomes.confident.mean(), outcomes.correct[outcomes.confident].mean()
        axes.plot(*point, "D", color=_COLOURS[1], label="As the model is set")
    _finish(
        axes,
        "Share of cases sent to review or not graded",
        "Accuracy on the rest",
        floor=min(accuracy.min(), 0.8),
    )


def _each_class(graded: Outcomes) -> Iterator[tuple[int, dict[str, Any]]]:
    """The commonest classes that occur, with a line style for each."""
    sizes = np.bincount(graded.truth)
    for index, place in enumerate(sorted(np.argsort(-sizes, kind="stable")[:MOST_CURVES])):
        if sizes[place]:
            label = f"{_short(graded.classes[place]).lstrip('_')} (n = {sizes[place]})"
            yield (
                place,
                {
                    "label": label,
                    "color": _COLOURS[index],
                    "linestyle": _DASHES[index % len(_DASHES)],
                },
            )


def _finish(axes: Axes, across: str, up: str, *, floor: float = 0) -> None:
    margin = 0.02 * (1 - floor)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(floor - margin, 1 + margin))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize=9)


def _short(label: str) -> str:
    return textwrap.fill(label.replace("_", " "), 20, max_lines=2, placeholder="…")

"""An evaluation's figures, as SVG.

Text stays text, so that any script shows and a journal's editor can restyle it. It is never read as
mathematics, since class names come from users.
"""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import precision_recall_curve, roc_curve

from oculi.evaluation.curves import calibration_curve, review_curve
from oculi.evaluation.metrics import ratio
from oculi.evaluation.outcomes import Outcomes
from oculi.models.policy import Policy

MOST_CURVES = 8
MOST_NUMBERED = 15
"""A confusion matrix of more classes has no room for its counts."""

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#777777")
"""Okabe and Ito's, for readers with any colour vision."""
_DASHES = ("-", "--", "-.", ":")
_SETTINGS: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "oculi",
    "font.size": 10,
}
_SENSITIVITY = "Sensitivity (recall)"
_FALSE_ALARMS = "False positive rate (1 - specificity)"


def draw_figures(outcomes: Outcomes, policy: Policy) -> dict[str, bytes]:
    """Each figure that one model's outcomes allow, by name."""
    drawings = {"confusion": _confusion}
    if outcomes.graded.any():
        drawings |= {"review": _review, "calibration": _calibration}
    if len(np.unique(outcomes.truth[outcomes.graded])) > 1:
        drawings |= {"roc": _roc, "precision-recall": _precision_recall}
    names = [_shorten(policy.label_words(name)) for name in outcomes.classes]
    figures = {}
    for name, draw in drawings.items():
        file = io.BytesIO()
        with _drawing(file) as axes:
            draw(axes, outcomes, names)
        figures[name] = file.getvalue()
    return figures


@contextmanager
def _drawing(file: io.BytesIO) -> Iterator[Axes]:
    """The axes of a new figure, which is then saved in `file`."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw them
        figure = Figure(figsize=(5, 4.2), layout="constrained")
        yield figure.subplots()
        figure.savefig(file, format="svg", metadata={"Date": None})


def _confusion(axes: Axes, outcomes: Outcomes, names: list[str]) -> None:
    counts = outcomes.confusion
    shares = np.nan_to_num(ratio(counts, counts.sum(1, keepdims=True)))
    rows = np.arange(len(names))
    columns = np.arange(len(names) + 1)
    column_edges = np.arange(len(columns) + 1) - 0.5
    axes.pcolormesh(column_edges, column_edges[:-1], shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    size = min(10, 90 / len(names))
    if len(names) <= MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour, size=size)
    axes.axvline(len(names) - 0.5, color="grey", linewidth=1)
    axes.set_xticks(columns, [*names, "Not graded"], rotation=30, ha="right", fontsize=size)
    axes.set_yticks(rows, names, fontsize=size)
    axes.set(xlabel="Answer", ylabel="Truth")


def _roc(axes: Axes, outcomes: Outcomes, names: list[str]) -> None:
    graded = outcomes[outcomes.graded]
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for index, style in _each_class(graded, names):
        false_alarms, found, _ = roc_curve(graded.truth == index, graded.probabilities[:, index])
        axes.plot(false_alarms, found, **style)
    _finish(axes, _FALSE_ALARMS, _SENSITIVITY)


def _precision_recall(axes: Axes, outcomes: Outcomes, names: list[str]) -> None:
    graded = outcomes[outcomes.graded]
    for index, style in _each_class(graded, names):
        chances = graded.probabilities[:, index]
        precision, recall, _ = precision_recall_curve(graded.truth == index, chances)
        axes.plot(recall, precision, drawstyle="steps-post", **style)
    _finish(axes, _SENSITIVITY, "Precision (positive predictive value)")


def _calibration(axes: Axes, outcomes: Outcomes, names: list[str]) -> None:
    graded = outcomes[outcomes.graded]
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for index, style in _each_class(graded, names):
        predicted, observed, counts = calibration_curve(graded, index)
        areas = 8 + 200 * counts / len(graded)
        axes.plot(predicted, observed, linewidth=1, **style)
        axes.scatter(predicted, observed, areas, style["color"], alpha=0.7, clip_on=False)
    _finish(axes, "Predicted probability of the class", "Share that are of the class")


def _review(axes: Axes, outcomes: Outcomes, names: list[str]) -> None:
    sent, accuracy = review_curve(outcomes)
    marker = "." if len(sent) < 30 else ""
    axes.plot(sent, accuracy, marker=marker, color=_COLOURS[0], label="By confidence alone")
    if outcomes.confident.any():
        sent_now = 1 - outcomes.confident.mean()
        accuracy_now = outcomes.correct[outcomes.confident].mean()
        axes.plot(sent_now, accuracy_now, "D", color=_COLOURS[1], label="As the model is set")
    across = "Share of cases sent to review or not graded"
    _finish(axes, across, "Accuracy on the rest", floor=min(accuracy.min(), 0.8))


def _each_class(graded: Outcomes, names: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """The index of each of the commonest classes, with the style of its line."""
    sizes = np.bincount(graded.truth)
    commonest = sorted(np.argsort(-sizes, kind="stable")[:MOST_CURVES])
    for number, index in enumerate(commonest):
        if sizes[index]:
            yield index, _line_style(number, f"{names[index]} (n = {sizes[index]})")


def _line_style(number: int, label: str) -> dict[str, Any]:
    return {
        "label": label.lstrip("_"),  # matplotlib hides a label that begins so
        "color": _COLOURS[number % len(_COLOURS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def _finish(axes: Axes, across: str, up: str, *, floor: float = 0) -> None:
    margin = 0.02 * (1 - floor)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(floor - margin, 1 + margin))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize=9)


def _shorten(words: str) -> str:
    return textwrap.fill(words.replace("_", " "), 20, max_lines=2, placeholder="…")

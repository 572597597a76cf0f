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

from oculi.evaluation.bootstrap import Estimate
from oculi.evaluation.curves import calibration_curve, review_curve
from oculi.evaluation.metrics import ratio
from oculi.evaluation.outcomes import Outcomes
from oculi.evaluation.results import Evaluation, ModelResults
from oculi.models.policy import Policy
from oculi.reports.evaluation_tables import Metric
from oculi.reports.evaluation_wording import ALL, number
from oculi.reports.result_table import Measure

MOST_CURVES = 8
MOST_GROUPS = 40
MOST_PANELS = 3
"""In one figure, side by side."""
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
        with _drawing(file, 5, 4.2) as figure:
            draw(figure.subplots(), outcomes, names)
        figures[name] = file.getvalue()
    return figures


def draw_shared_figures(evaluation: Evaluation) -> dict[str, bytes]:
    """`roc`, if there is a curve to draw: every model, in a panel for each leading class."""
    reference = evaluation.reference
    scored = [
        name for name, own in reference.scores.by_class.items() if own["auc"].value is not None
    ]
    leading = [name for name in reference.model.lead_classes if name in scored]
    labels = (leading or scored)[:MOST_PANELS]
    if not labels:
        return {}
    file = io.BytesIO()
    with _drawing(file, 5 * len(labels), 4.8) as figure:
        for axes, label in zip(
            figure.subplots(1, len(labels), squeeze=False)[0], labels, strict=True
        ):
            _roc_of_models(axes, evaluation.models, label)
            axes.set_title(
                f"{_shorten(reference.model.spec.policy.label_words(label))} against the rest"
            )
    return {"roc": file.getvalue()}


def draw_groups(results: ModelResults, column: str, metrics: list[Metric]) -> bytes:
    """A forest plot of the first metrics: each group's value and interval, above those of all."""
    groups = [*results.groups[column].items(), (ALL, results.scores)]
    metrics = metrics[:MOST_PANELS]
    file = io.BytesIO()
    with _drawing(file, 10, 1.2 + 0.4 * len(groups)) as figure:
        panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
        for axes, metric in zip(panels, metrics, strict=True):
            _forest(axes, metric, [metric.estimate(scores) for _, scores in groups])
        names = [f"{_shorten(value)} (n = {scores.cases})" for value, scores in groups]
        panels[0].set_yticks(range(len(groups)), names)
        panels[0].set_ylim(len(groups) - 0.5, -0.5)
    return file.getvalue()


@contextmanager
def _drawing(file: io.BytesIO, width: float, height: float) -> Iterator[Figure]:
    """A new figure of this size in inches, which is then saved in `file`."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw them
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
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


def _roc_of_models(axes: Axes, models: list[ModelResults], label: str) -> None:
    """A dot marks each model's own answers. With three or more classes it may lie off the curve."""
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for position, results in enumerate(models):
        own_label = results.model.own_name(label)
        if own_label is None or results.scores.by_class[own_label]["auc"].value is None:
            continue
        own = results.scores.by_class[own_label]
        index = results.model.classes.index(own_label)
        graded = results.outcomes[results.outcomes.graded]
        is_positive = graded.truth == index
        is_called = graded.answer == index
        false_alarms, found, _ = roc_curve(is_positive, graded.probabilities[:, index])
        name = (
            results.model.name if len(results.model.name) <= 32 else f"…{results.model.name[-31:]}"
        )
        style = _line_style(position, f"{name}\nAUC {Measure(own['auc'], 'auc')}")
        axes.plot(false_alarms, found, **style)
        point = (is_called[~is_positive].mean(), is_called[is_positive].mean())
        axes.plot(*point, "o", color=style["color"])
    _finish(axes, _FALSE_ALARMS, _SENSITIVITY)


def _forest(axes: Axes, metric: Metric, estimates: list[Estimate]) -> None:
    """The last estimate is of all cases, and a dotted line marks its value."""
    for row, estimate in enumerate(estimates):
        is_total = row == len(estimates) - 1
        colour = "black" if is_total else _COLOURS[0]
        if estimate.value is None:
            axes.text(0.5, row, "undefined", color="grey", ha="center", va="center")
            continue
        if estimate.low is not None and estimate.high is not None:
            axes.plot([estimate.low, estimate.high], [row, row], color=colour)
        axes.plot(estimate.value, row, "D" if is_total else "o", color=colour)
        if is_total:
            axes.axvline(estimate.value, color="grey", linestyle=":", zorder=0)
    ticks = np.linspace(0, 1, 5)
    axes.set_xticks(ticks, [number(tick, metric.name).replace(".0%", "%") for tick in ticks])
    axes.set(xlim=(-0.04, 1.04), xlabel=textwrap.fill(metric.title, 36))
    axes.spines[["top", "right"]].set_visible(False)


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
    for position, index in enumerate(commonest):
        if sizes[index]:
            yield index, _line_style(position, f"{names[index]} (n = {sizes[index]})")


def _line_style(position: int, label: str) -> dict[str, Any]:
    return {
        "label": label.lstrip("_"),  # matplotlib hides a label that begins so
        "color": _COLOURS[position % len(_COLOURS)],
        "linestyle": _DASHES[position % len(_DASHES)],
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

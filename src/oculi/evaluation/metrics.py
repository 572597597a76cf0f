"""Metrics of tables of counts. Any leading axis is of resamples, and what is undefined is NaN.

scikit-learn has most of these for one sample, and the tests compare with it. Here each is computed
for thousands of resamples at once.
"""

from typing import NamedTuple

import numpy as np

from oculi.core.triage import Triage
from oculi.evaluation.outcomes import Array


class Share(NamedTuple):
    """A count of cases, and the count that it is out of."""

    part: Array
    whole: Array

    @property
    def value(self) -> Array:
        return ratio(self.part, self.whole)


def ratio(part: Array, whole: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):
        return part / whole


def average(values: Array, weights: Array) -> Array:
    """Over the last axis. A class with no weight is left out, even if its value is undefined."""
    return ratio(np.where(weights > 0, values * weights, 0).sum(-1), weights.sum(-1))


def overall_shares(answers: Array) -> dict[str, Share]:
    """From the counts of `Outcomes.answer_table`."""
    counts = answers.sum(-1)  # (..., truth, answer)
    confident_counts = answers[..., 1]
    total = counts.sum((-2, -1))
    graded = counts[..., :-1].sum((-2, -1))
    confident = confident_counts.sum((-2, -1))
    right = _diagonal(counts).sum(-1)
    return {
        "accuracy_graded": Share(right, graded),
        "accuracy_all_cases": Share(right, total),
        "accuracy_confident": Share(_diagonal(confident_counts).sum(-1), confident),
        "share_review": Share(graded - confident, total),
        "share_not_graded": Share(total - graded, total),
    }


def class_shares(answers: Array, triages: Array) -> dict[str, Share]:
    """Each is (..., classes), from the counts of `Outcomes.answer_table` and `triage_table`."""
    counts = answers.sum(-1)  # (..., truth, answer)
    confident_counts = answers[..., 1]
    sizes = counts.sum(-1)
    confident_misses = confident_counts.sum(-1) - _diagonal(confident_counts)
    return {
        "recall_all_cases": Share(_diagonal(counts), sizes),
        "confident_miss_rate": Share(confident_misses, sizes),
        **one_against_the_rest(counts[..., :-1]),
        **{f"triage_{triage}": Share(triages[..., triage.rank()], sizes) for triage in Triage},
    }


def one_against_the_rest(confusion: Array) -> dict[str, Share]:
    """WHA-Net's Table 2, for each class. `confusion` is (..., truth, answer)."""
    true_positives = _diagonal(confusion)
    truths = confusion.sum(-1)
    answers = confusion.sum(-2)
    total = np.broadcast_to(truths.sum(-1, keepdims=True), truths.shape)
    true_negatives = total - truths - answers + true_positives
    return {
        "one_vs_rest_accuracy": Share(true_positives + true_negatives, total),
        "precision": Share(true_positives, answers),
        "recall": Share(true_positives, truths),
        "specificity": Share(true_negatives, total - truths),
        "negative_predictive_value": Share(true_negatives, total - answers),
    }


def f1_scores(confusion: Array) -> Array:
    return ratio(2 * _diagonal(confusion), confusion.sum(-1) + confusion.sum(-2))


def class_averages(confusion: Array) -> dict[str, Array]:
    """Plain means as WHA-Net reports them, and means weighted by class size as MOD-Net does.

    Both are over the classes that occur. One that is never answered has a precision of 0.
    """
    by_class = {name: share.value for name, share in one_against_the_rest(confusion).items()}
    by_class["precision"] = np.nan_to_num(by_class["precision"])
    by_class["f1"] = f1_scores(confusion)
    sizes = confusion.sum(-1)

    means = {"mean_one_vs_rest_accuracy": average(by_class["one_vs_rest_accuracy"], sizes > 0)}
    for name in ("precision", "recall", "specificity", "f1"):
        means[f"macro_{name}"] = average(by_class[name], sizes > 0)
    for name in ("precision", "recall", "f1"):
        means[f"weighted_{name}"] = average(by_class[name], sizes)
    return means


def quadratic_kappa(confusion: Array, *, is_ordered: bool) -> Array:
    """Cohen's kappa, with an error costing the square of the number of grades that it is off by.

    It is undefined for classes in no known order. Two classes give one value in either order.
    """
    grades = np.arange(confusion.shape[-1])
    if len(grades) > 2 and not is_ordered:
        return np.full(confusion.shape[:-2], np.nan)
    cost = (grades[:, None] - grades) ** 2  # (truth, answer)
    truths = confusion.sum(-1)
    answers = confusion.sum(-2)
    cost_by_chance = ratio((truths @ cost * answers).sum(-1), truths.sum(-1))
    return 1 - ratio((confusion * cost).sum((-2, -1)), cost_by_chance)


def _diagonal(counts: Array) -> Array:
    return np.diagonal(counts, axis1=-2, axis2=-1)

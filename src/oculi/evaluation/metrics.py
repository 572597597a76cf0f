"""Metrics of a confusion matrix. Leading axes are resamples, and what is undefined is NaN."""

import numpy as np

from oculi.evaluation.outcomes import Array

Fraction = tuple[Array, Array]
"""A count of cases, and the count that it is out of."""


def ratio(part: Array, whole: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):
        return part / whole


def average(values: Array, weights: Array) -> Array:
    """Over the last axis. A class with no weight is left out, even if its value is undefined."""
    return ratio(np.where(weights > 0, values * weights, 0).sum(-1), weights.sum(-1))


def confusion_fractions(confusion: Array) -> dict[str, Fraction]:
    """Each class against the rest (WHA-Net's Table 2). Rows of `confusion` are the truth."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    truths, answers = confusion.sum(-1), confusion.sum(-2)
    total = np.broadcast_to(truths.sum(-1, keepdims=True), hits.shape)
    rejections = total - truths - answers + hits
    return {
        "one_vs_rest_accuracy": (hits + rejections, total),
        "precision": (hits, answers),
        "recall": (hits, truths),
        "specificity": (rejections, total - truths),
        "negative_predictive_value": (rejections, total - answers),
        "f1": (2 * hits, truths + answers),
    }


def confusion_averages(confusion: Array) -> dict[str, Array]:
    """Plain means as WHA-Net reports them, and means weighted by class size as MOD-Net does.

    Both are over the classes that occur. One that occurs and is never answered has a precision of 0.
    """
    by_class = {name: ratio(*fraction) for name, fraction in confusion_fractions(confusion).items()}
    by_class["precision"] = np.nan_to_num(by_class["precision"])
    sizes = confusion.sum(-1)
    return {
        "mean_one_vs_rest_accuracy": average(by_class["one_vs_rest_accuracy"], sizes > 0),
        **{
            f"macro_{name}": average(by_class[name], sizes > 0)
            for name in ("precision", "recall", "specificity", "f1")
        },
        **{
            f"weighted_{name}": average(by_class[name], sizes)
            for name in ("precision", "recall", "f1")
        },
        "quadratic_kappa": quadratic_kappa(confusion),
    }


def quadratic_kappa(confusion: Array) -> Array:
    """Cohen's kappa, with an error costing the square of the distance between the two classes' places."""
    places = np.arange(confusion.shape[-1])
    cost = (places[:, None] - places) ** 2
    truths, answers = confusion.sum(-1), confusion.sum(-2)
    by_chance = ratio((truths @ cost * answers).sum(-1), truths.sum(-1))
    return 1 - ratio((confusion * cost).sum((-2, -1)), by_chance)


def table_fractions(table: Array) -> tuple[dict[str, Fraction], dict[str, Fraction]]:
    """Overall and for each class, from an `Outcomes.table`, which also has the cases that got no answer."""
    counts, confident = table.sum(-1), table[..., 1]
    hits, confident_hits = (np.diagonal(item, axis1=-2, axis2=-1) for item in (counts, confident))
    sizes, confusion = counts.sum(-1), counts[..., :-1]
    total, graded, decided = sizes.sum(-1), confusion.sum((-2, -1)), confident.sum((-2, -1))
    overall = {
        "accuracy_graded": (hits.sum(-1), graded),
        "accuracy_all_cases": (hits.sum(-1), total),
        "accuracy_confident": (confident_hits.sum(-1), decided),
        "share_review": (graded - decided, total),
        "share_not_graded": (total - graded, total),
    }
    by_class = {
        "recall_all_cases": (hits, sizes),
        "confident_miss_rate": (confident.sum(-1) - confident_hits, sizes),
        **confusion_fractions(confusion),
    }
    return overall, by_class

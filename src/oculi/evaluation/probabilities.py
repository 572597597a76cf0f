"""Metrics of predicted probabilities, for many resamples at once.

`weights` is (cases, resamples): how often each case was drawn. Each result is (resamples,).
"""

import numpy as np

from oculi.evaluation.analysis import Targets
from oculi.evaluation.metrics import ratio
from oculi.evaluation.operating_points import TOLERANCE
from oculi.evaluation.outcomes import Array, Outcomes

BINS = 10
LEAST_PROBABILITY = 1e-6
"""Records are rounded to this, so a stored 0 costs a finite loss."""


class Ranking:
    """One class's cases (the positives) and the rest, sorted by score once for all resamples.

    The score of each positive is a threshold. Tied scores count as in scikit-learn.
    """

    def __init__(self, scores: Array, is_positive: Array) -> None:
        order = np.argsort(-scores)
        self._positives = order[is_positive[order]]
        self._negatives = order[~is_positive[order]]
        thresholds = -scores[self._positives]  # negated, since searchsorted needs a rising order
        negatives = -scores[self._negatives]
        self._positives_reaching = np.searchsorted(thresholds, thresholds, "right")
        self._negatives_reaching = np.searchsorted(negatives, thresholds, "right")
        self._negatives_above = np.searchsorted(negatives, thresholds, "left")

    def scores(self, weights: Array, targets: Targets) -> dict[str, Array]:
        """The area under the ROC curve, average precision, and the curve at each target."""
        drawn = weights[self._positives]  # (thresholds, resamples)
        positives = _running_total(drawn)
        negatives = _running_total(weights[self._negatives])
        true_positives = positives[self._positives_reaching]  # (thresholds, resamples)
        false_positives = negatives[self._negatives_reaching]
        misordered_pairs = drawn * (negatives[self._negatives_above] + false_positives) / 2
        precision = true_positives / np.maximum(true_positives + false_positives, 1)
        sensitivity = ratio(true_positives, positives[-1])
        specificity = 1 - ratio(false_positives, negatives[-1])
        is_sensitive = sensitivity >= targets.sensitivity - TOLERANCE
        is_specific = specificity >= targets.specificity - TOLERANCE
        best_sensitivity = sensitivity.max(0, where=is_specific, initial=0)
        best_specificity = specificity.max(0, where=is_sensitive, initial=0)
        pairs = positives[-1] * negatives[-1]
        return {
            "sensitivity_at_specificity": np.where(pairs > 0, best_sensitivity, np.nan),
            "specificity_at_sensitivity": np.where(pairs > 0, best_specificity, np.nan),
            "auc": 1 - ratio(misordered_pairs.sum(0), pairs),
            "average_precision": ratio((drawn * precision).sum(0), positives[-1]),
        }


class Reliability:
    """How far the probabilities of graded cases can be taken at their word."""

    def __init__(self, graded: Outcomes) -> None:
        is_truth = graded.truth[:, None] == np.arange(len(graded.classes))  # (cases, classes)
        self._squared_errors = ((graded.probabilities - is_truth) ** 2).sum(1)
        self._losses = -np.log(graded.probabilities[is_truth].clip(LEAST_PROBABILITY))
        is_in_bin = bin_of(graded.confidence) == np.arange(BINS)[:, None]  # (bins, cases)
        self._gaps = is_in_bin * (graded.correct - graded.confidence)

    def scores(self, weights: Array) -> dict[str, Array]:
        total = weights.sum(0)
        return {
            "brier_score": ratio(self._squared_errors @ weights, total),
            "log_loss": ratio(self._losses @ weights, total),
            "expected_calibration_error": ratio(np.abs(self._gaps @ weights).sum(0), total),
        }


def bin_of(probabilities: Array) -> Array:
    return np.minimum(probabilities * BINS, BINS - 1).astype(int)


def _running_total(weights: Array) -> Array:
    """(cases + 1, resamples): row n is the weight of the first n cases."""
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, axis=0, out=totals[1:])
    return totals

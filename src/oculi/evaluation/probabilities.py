"""Metrics of predicted probabilities. `weights` is (cases, resamples): how often each case was drawn."""

import numpy as np

from oculi.evaluation.metrics import ratio
from oculi.evaluation.outcomes import Array, Outcomes

BINS = 10
LEAST_PROBABILITY = 1e-6
"""Records are rounded to this, so a stored 0 costs a finite loss."""


class Ranking:
    """One class's cases and the rest, sorted once for all resamples. Tied scores count as in scikit-learn."""

    def __init__(self, scores: Array, is_member: Array) -> None:
        order = np.argsort(-scores)
        self._members, self._others = order[is_member[order]], order[~is_member[order]]
        own, rest = -scores[self._members], -scores[self._others]
        self._members_reached = np.searchsorted(own, own, "right")
        self._others_above, self._others_reached = (
            np.searchsorted(rest, own),
            np.searchsorted(rest, own, "right"),
        )

    def areas(self, weights: Array) -> tuple[Array, Array]:
        """The area under the ROC curve, and average precision."""
        drawn = weights[self._members]
        members, others = _running_total(drawn), _running_total(weights[self._others])
        true, false = members[self._members_reached], others[self._others_reached]
        misordered = (drawn * (others[self._others_above] + false)).sum(0) / 2
        precision = (drawn * true / np.maximum(true + false, 1)).sum(0)
        return 1 - ratio(misordered, members[-1] * others[-1]), ratio(precision, members[-1])


def _running_total(weights: Array) -> Array:
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, axis=0, out=totals[1:])
    return totals


class Reliability:
    """How far graded cases' probabilities can be taken at their word."""

    def __init__(self, graded: Outcomes) -> None:
        is_truth = graded.truth[:, None] == np.arange(len(graded.classes))
        self._squares = ((graded.probabilities - is_truth) ** 2).sum(1)
        self._surprise = -np.log(graded.probabilities[is_truth].clip(LEAST_PROBABILITY))
        self._gaps = (bin_of(graded.confidence) == np.arange(BINS)[:, None]) * (
            graded.correct - graded.confidence
        )

    def scores(self, weights: Array) -> dict[str, Array]:
        total = weights.sum(0)
        return {
            "brier_score": ratio(self._squares @ weights, total),
            "log_loss": ratio(self._surprise @ weights, total),
            "expected_calibration_error": ratio(np.abs(self._gaps @ weights).sum(0), total),
        }


def bin_of(probabilities: Array) -> Array:
    return np.minimum(probabilities * BINS, BINS - 1).astype(int)

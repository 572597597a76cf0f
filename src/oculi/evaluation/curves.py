"""The points of an evaluation's curves."""

import numpy as np

from oculi.evaluation.outcomes import Array, Outcomes
from oculi.evaluation.probabilities import BINS, bin_of


def calibration_curve(graded: Outcomes, place: int) -> tuple[Array, Array, Array]:
    """For each bin that has cases: the mean probability of a class, the share that are of it, and the count."""
    chances = graded.probabilities[:, place]
    counts, predicted, observed = (
        np.bincount(bin_of(chances), weights, BINS)
        for weights in (None, chances, graded.truth == place)
    )
    used = counts > 0
    return predicted[used] / counts[used], observed[used] / counts[used], counts[used]


def review_curve(outcomes: Outcomes) -> tuple[Array, Array]:
    """At each threshold of confidence: the share of all cases left to a person, and the accuracy on the rest."""
    graded = outcomes[outcomes.graded]
    kept, right = _at_each_threshold(graded.confidence, graded.correct)
    return 1 - kept / len(outcomes), right / kept


def detection_curve(graded: Outcomes, place: int) -> tuple[Array, Array, Array]:
    """False positive rate, recall and precision for one class, from a threshold that no case reaches downwards."""
    called, true = _at_each_threshold(graded.probabilities[:, place], graded.truth == place)
    false = called - true
    return np.r_[0, false / false[-1]], np.r_[0, true / true[-1]], np.r_[1, true / called]


def _at_each_threshold(scores: Array, is_hit: Array) -> tuple[Array, Array]:
    """How many cases reach each distinct score, the highest first, and how many of those are hits."""
    order = np.argsort(-scores)
    last = np.flatnonzero(np.diff(scores[order], append=-1))
    return last + 1, is_hit[order].cumsum()[last]

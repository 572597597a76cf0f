"""The points of the curves that scikit-learn does not give whole."""

import numpy as np
from scipy.stats import binned_statistic

from oculi.evaluation.outcomes import Array, Outcomes
from oculi.evaluation.probabilities import BINS


def calibration_curve(graded: Outcomes, class_index: int) -> tuple[Array, Array, Array]:
    """For each bin with cases: a class's mean probability, its share, and the count of cases."""
    chances = graded.probabilities[:, class_index]
    values = [chances, graded.truth == class_index]
    predicted, observed = binned_statistic(chances, values, bins=BINS, range=(0, 1)).statistic
    counts = binned_statistic(chances, None, "count", bins=BINS, range=(0, 1)).statistic
    return predicted[counts > 0], observed[counts > 0], counts[counts > 0]


def review_curve(outcomes: Outcomes) -> tuple[Array, Array]:
    """At each threshold of confidence: the share left to a person, and the accuracy on the rest."""
    graded = outcomes[outcomes.graded]
    _, level = np.unique(-graded.confidence, return_inverse=True)  # 0 for the most confident
    kept = np.bincount(level).cumsum()
    right = np.bincount(level, weights=graded.correct).cumsum()
    return 1 - kept / len(outcomes), right / kept

"""The points of the curves that scikit-learn does not draw."""

import numpy as np

from oculi.evaluation.outcomes import Array, Outcomes
from oculi.evaluation.probabilities import BINS, bin_of


def calibration_curve(graded: Outcomes, place: int) -> tuple[Array, Array, Array]:
    """For each bin that has cases: the mean probability of a class, the share that are of it, and the count."""
    chances = graded.probabilities[:, place]
    counts, predicted, observed = (
        np.bincount(bin_of(chances), weights, BINS) for weights in (None, chances, graded.truth == place)
    )
    used = counts > 0
    return predicted[used] / counts[used], observed[used] / counts[used], counts[used]


def review_curve(outcomes: Outcomes) -> tuple[Array, Array]:
    """At each threshold of confidence: the share of all cases left to a person, and the accuracy on the rest."""
    graded = outcomes[outcomes.graded]
    order = np.argsort(-graded.confidence)
    kept = np.flatnonzero(np.diff(graded.confidence[order], append=-1)) + 1  # no threshold parts equal scores
    return 1 - kept / len(outcomes), graded.correct[order].cumsum()[kept - 1] / kept

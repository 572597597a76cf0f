"""Where to set a threshold on a score, and what its answers would be worth in a population."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from oculi.evaluation.metrics import ratio

TOLERANCE = 1e-9
"""So that 19 of 20 reaches 95%, however the division rounds."""


@dataclass(frozen=True)
class OperatingPoint:
    """A case is called positive if its score is at least `threshold`."""

    threshold: float
    sensitivity: float
    specificity: float


def operating_points(is_positive: ArrayLike, scores: ArrayLike) -> list[OperatingPoint]:
    """One for each distinct score, after one that calls no case. Both kinds of case must occur.

    >>> [point.sensitivity for point in operating_points([0, 1, 1], [0.1, 0.4, 0.8])]
    [0.0, 0.5, 1.0, 1.0]
    """
    false_alarms, found, thresholds = roc_curve(is_positive, scores, drop_intermediate=False)
    points = np.column_stack([thresholds, found, 1 - false_alarms])
    return [OperatingPoint(*point) for point in points.tolist()]


def at_sensitivity(is_positive: ArrayLike, scores: ArrayLike, least: float) -> OperatingPoint:
    """The most specific point that has at least this sensitivity.

    >>> at_sensitivity([0, 1, 0, 1], [0.1, 0.3, 0.5, 0.9], 0.95)
    OperatingPoint(threshold=0.3, sensitivity=1.0, specificity=0.5)
    """
    points = operating_points(is_positive, scores)
    enough = [point for point in points if point.sensitivity >= least - TOLERANCE]
    return max(enough, key=lambda point: (point.specificity, point.sensitivity))


def at_specificity(is_positive: ArrayLike, scores: ArrayLike, least: float) -> OperatingPoint:
    """The most sensitive point that has at least this specificity.

    >>> at_specificity([0, 1, 0, 1], [0.1, 0.3, 0.5, 0.9], 0.95)
    OperatingPoint(threshold=0.9, sensitivity=0.5, specificity=1.0)
    """
    points = operating_points(is_positive, scores)
    enough = [point for point in points if point.specificity >= least - TOLERANCE]
    return max(enough, key=lambda point: (point.sensitivity, point.specificity))


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> tuple[float, float]:
    """The positive and negative predictive values, by Bayes' rule. NaN for an answer never given.

    >>> [round(value, 3) for value in predictive_values(0.9, 0.95, prevalence=0.02)]
    [0.269, 0.998]
    """
    right = np.array([sensitivity * prevalence, specificity * (1 - prevalence)])
    wrong = np.array([(1 - specificity) * (1 - prevalence), (1 - sensitivity) * prevalence])
    positive, negative = ratio(right, right + wrong).tolist()
    return positive, negative

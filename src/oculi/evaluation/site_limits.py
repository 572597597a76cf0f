"""Fit a site's own limits for clearing a patient and for calling one urgent.

A patient's score is the model's chance of harm. A limit is loosened only on enough evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

import numpy as np

from oculi.models.spec import ModelSpec

CONFIDENCE = 0.95
EVEN_ODDS = 0.5
"""Above this chance the label is no longer harmless, so no limit lies higher."""


@dataclass(frozen=True, kw_only=True)
class SiteLimits:
    """Both are chances of harm, as the model gave them before it was calibrated."""

    clear_below: float
    call_from: float

    @classmethod
    def of(cls, spec: ModelSpec) -> "SiteLimits":
        """Those that a model has now."""
        limits = (spec.calibration.screening.clear_below, 1 - spec.threshold, EVEN_ODDS)
        return cls(clear_below=round(min(limits), 9), call_from=EVEN_ODDS)

    def apply(self, spec: ModelSpec) -> ModelSpec:
        """The same model with these limits.

        The label is always the likeliest class, so the odds of harm are multiplied until
        `call_from` becomes even odds. The limit for clearing moves with them.
        """
        factor = (1 - self.call_from) / self.call_from
        weighted = factor * self.clear_below
        clear_below = round(weighted / (weighted + 1 - self.clear_below), 9)
        changed = spec.model_copy(deep=True)
        changed.calibration.screening.odds *= factor
        changed.calibration.screening.clear_below = clear_below
        changed.threshold = min(spec.threshold, 1 - clear_below)
        return changed


def patients_needed(sensitivity: float) -> int:
    """The fewest affected patients who can support a sensitivity, if none of them is missed.

    >>> patients_needed(0.95), patients_needed(0.99)
    (59, 299)
    """
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(sensitivity))


def misses_allowed(patients: int, sensitivity: float) -> int | None:
    """The most misses after which the sensitivity still holds, or None if there are too few cases.

    This is the exact one-sided binomial bound (Clopper and Pearson), which needs no SciPy.

    >>> misses_allowed(58, 0.95), misses_allowed(59, 0.95), misses_allowed(200, 0.95)
    (None, 0, 4)
    """

    def chance_of(misses: int) -> float:
        found = patients - misses
        ways = math.lgamma(patients + 1) - math.lgamma(misses + 1) - math.lgamma(found + 1)
        return math.exp(ways + misses * math.log(1 - sensitivity) + found * math.log(sensitivity))

    at_most = accumulate(map(chance_of, range(patients)))
    unlikely = list(takewhile(lambda chance: chance <= 1 - CONFIDENCE, at_most))
    return len(unlikely) - 1 if unlikely else None


def fit_clearing(
    scores: Sequence[float], *, sensitivity: float, present: float, may_loosen: bool
) -> float:
    """The limit below which a photograph is cleared.

    Args:
        scores: For each affected patient, the lowest score of a photograph that could be cleared.
        present: The model's own limit. With too few patients it can only be tightened, to where
            the wanted share of them is found.

    >>> fit_clearing([0.2] * 60, sensitivity=0.95, present=0.05, may_loosen=True)
    0.2
    >>> fit_clearing([0.2] * 20, sensitivity=0.95, present=0.05, may_loosen=True)
    0.05
    """
    ranked = sorted(scores)
    misses = misses_allowed(len(ranked), sensitivity)
    if may_loosen and misses is not None:
        return min(ranked[misses], EVEN_ODDS)
    misses = math.floor(round(len(ranked) * (1 - sensitivity), 9))
    return min([present, *ranked[misses : misses + 1]])


def fit_calling(affected: Sequence[float], healthy: Sequence[float], *, least: float) -> float:
    """The limit from which a photograph is urgent: the one that parts the two groups best.

    That is Youden's index. It lies from `least` to even odds, so no fewer patients are called.

    >>> fit_calling([0.3, 0.4, 0.9], [0.01, 0.02, 0.2], least=0.05)
    0.3
    """
    lower = {score for score in affected if least <= score < EVEN_ODDS and score > 0}
    limits = np.array(sorted({EVEN_ODDS, *lower}, reverse=True))  # a tie keeps the higher

    def share_below(scores: Sequence[float]) -> np.ndarray:
        return np.searchsorted(np.sort(scores), limits) / len(scores)

    return float(limits[np.argmax(share_below(healthy) - share_below(affected))])

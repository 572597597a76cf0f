"""Resample patients, and make 95% intervals from the resamples.

`scipy.stats.bootstrap` draws cases and calls a statistic on copies of them. Here a resample is only
a count for each patient, so one sort and one sparse product serve every resample of every metric.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from oculi.evaluation.metrics import ratio
from oculi.evaluation.outcomes import Array, CountTable
from oculi.evaluation.shares import wilson

RESAMPLES = 2000
SEED = 0

_NUMBERS_AT_ONCE = 1_000_000
"""Resamples come in batches of about this many numbers, which bounds the memory."""


@dataclass(frozen=True)
class Estimate:
    """A metric with its 95% interval."""

    value: float | None
    """None where the metric is undefined."""
    low: float | None = None
    high: float | None = None
    """Both ends are None if every resample gave the same value."""
    count: int | None = None
    out_of: int | None = None
    """Both counts are given only for a metric that is a share of cases."""


class Bootstrap:
    """Draws patients with all their cases. The same patients always give the same draws."""

    def __init__(self, patients: ArrayLike) -> None:
        ids, self.patient_of_case = np.unique(patients, return_inverse=True)
        self.patients = len(ids)

    def draws(self, *, table_size: int = 0) -> Iterator[Array]:
        """How often each patient is drawn, in batches of (patients, resamples).

        The first batch is the sample itself, with everyone drawn once.
        """
        yield np.ones((self.patients, 1))
        generator = np.random.default_rng(SEED)
        batch = _NUMBERS_AT_ONCE // max(len(self.patient_of_case), table_size) + 8
        for start in range(0, RESAMPLES, batch):
            size = min(batch, RESAMPLES - start)
            picks = generator.integers(self.patients, size=(size, self.patients))
            cells = picks * size + np.arange(size)[:, None]  # in the flattened result
            counts = np.bincount(cells.ravel(), minlength=self.patients * size)
            yield counts.reshape(self.patients, size).astype(float)

    def by_patient(self, table: CountTable) -> csr_array:
        """The table's counts as (cells, patients). Its product with a draw is a resampled table."""
        ones = np.ones(len(table.cells))
        places = (table.cells, self.patient_of_case)
        return csr_array((ones, places), shape=(table.size, self.patients))


def estimate_share(is_counted: ArrayLike, patients: ArrayLike) -> Estimate:
    """The share of cases that count, with an interval that allows for a patient having several.

    Args:
        is_counted: For each case, such as whether it was found.
        patients: Each case's patient, as a number or text.

    >>> found = estimate_share([True] * 20, np.arange(10).repeat(2))
    >>> found.count, found.out_of, round(found.low, 2)
    (20, 20, 0.72)
    """
    counted = np.asarray(is_counted, int)
    if not counted.size:
        return Estimate(None, count=0, out_of=0)
    bootstrap = Bootstrap(patients)
    by_patient = bootstrap.by_patient(CountTable((2,), (counted,)))
    counts = np.hstack([by_patient @ drawn for drawn in bootstrap.draws()])  # (2, resamples)
    estimate = percentile_estimate(ratio(counts[1], counts.sum(0)))
    return widen_share(estimate, counted.size, cases_per_patient=counted.size / bootstrap.patients)


def percentile_estimate(values: Array) -> Estimate:
    """From a metric on the sample and then on each resample. Undefined resamples are skipped."""
    value = float(values[0])
    if not np.isfinite(value):
        return Estimate(None)
    low, high = np.nanquantile(values[1:], [0.025, 0.975]).tolist()
    if high - low <= 1e-12:
        return Estimate(value)
    return Estimate(value, min(low, value), max(high, value))


def widen_share(estimate: Estimate, out_of: int, *, cases_per_patient: float) -> Estimate:
    """Widen to hold Wilson's interval, since with few errors a bootstrap's is too narrow.

    With none it is a point. Nothing then shows how alike a patient's cases are, so together they
    count as one.
    """
    if estimate.value is None:
        return Estimate(None, count=0, out_of=0)
    if estimate.low is None or estimate.high is None:
        low, high = wilson(estimate.value, max(out_of / cases_per_patient, 1))
    else:
        low, high = wilson(estimate.value, out_of)
        low = min(low, estimate.low)
        high = max(high, estimate.high)
    return Estimate(estimate.value, low, high, round(estimate.value * out_of), out_of)

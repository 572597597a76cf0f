"""Every metric with a 95% interval, from a bootstrap that resamples patients."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from oculi.evaluation.metrics import average, confusion_averages, ratio, table_fractions
from oculi.evaluation.outcomes import Array, Outcomes
from oculi.evaluation.probabilities import Ranking, Reliability

RESAMPLES = 2000
SEED = 0
_Z = 1.959964
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    """`value` is None where a metric is undefined. `low` and `high` are also None where every resample agrees."""

    value: float | None
    low: float | None = None
    high: float | None = None
    count: int | None = None
    out_of: int | None = None
    """Only for a metric that is a share of cases."""


@dataclass(frozen=True)
class Scores:
    cases: int
    patients: int
    graded: int
    overall: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]


def score(outcomes: Outcomes) -> Scores:
    draws = resample(outcomes)
    shares, class_shares = table_fractions(outcomes.table)
    del class_shares["f1"]  # a ratio, but not a share of cases
    cluster = len(outcomes) / outcomes.patients
    overall = {
        name: percentile_estimate(values) for name, values in draws.items() if values.ndim == 1
    }
    overall |= {
        name: _as_share(overall[name], *fraction, cluster) for name, fraction in shares.items()
    }
    by_class = {}
    for place, label in enumerate(outcomes.classes):
        own = {
            name: percentile_estimate(values[:, place])
            for name, values in draws.items()
            if values.ndim == 2
        }
        by_class[label] = own | {
            name: _as_share(own[name], part[place], whole[place], cluster)
            for name, (part, whole) in class_shares.items()
        }
    return Scores(len(outcomes), outcomes.patients, int(outcomes.graded.sum()), overall, by_class)


def resample(outcomes: Outcomes) -> dict[str, Array]:
    """Each metric on the cases as they are, then on each resample. A metric of each class has a second axis.

    The draws depend on the patients alone, so two models' rows are paired.
    """
    patient = np.unique(outcomes.patient, return_inverse=True)[1]
    cells, patients = int(np.prod(outcomes.table_shape)), outcomes.patients
    tally = csr_array((np.ones(len(outcomes)), (outcomes.cell, patient)), shape=(cells, patients))
    graded, graded_patient = outcomes[outcomes.graded], patient[outcomes.graded]
    rankings = [
        Ranking(scores, graded.truth == place)
        for place, scores in enumerate(graded.probabilities.T)
    ]
    reliability = Reliability(graded)

    def measure(drawn: Array) -> dict[str, Array]:
        table = (tally @ drawn).T.reshape(-1, *outcomes.table_shape)
        confusion, weights = table.sum(-1)[..., :-1], drawn[graded_patient]
        overall, by_class = table_fractions(table)
        auc, precision = np.stack([ranking.areas(weights) for ranking in rankings], axis=-1)
        occurs = confusion.sum(-1) > 0
        return {
            **{name: ratio(*fraction) for name, fraction in (overall | by_class).items()},
            **confusion_averages(confusion),
            "auc": auc,
            "average_precision": precision,
            "macro_auc": average(auc, occurs),
            "macro_average_precision": average(precision, occurs),
            **reliability.scores(weights),
        }

    batches = [
        measure(drawn)
        for drawn in _draws(patients, _NUMBERS_AT_ONCE // max(len(outcomes), cells) + 8)
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _draws(patients: int, batch: int) -> Iterator[Array]:
    """How often each patient is drawn, as (patients, resamples). The first has everyone once."""
    yield np.ones((patients, 1))
    generator = np.random.default_rng(SEED)
    for start in range(0, RESAMPLES, batch):
        size = min(batch, RESAMPLES - start)
        picks = (
            generator.integers(patients, size=(size, patients)) * size + np.arange(size)[:, None]
        )
        yield (
            np.bincount(picks.ravel(), minlength=patients * size)
            .reshape(patients, size)
            .astype(float)
        )


def percentile_estimate(values: Array) -> Estimate:
    """From one metric of `resample`. Resamples on which it is undefined are passed over."""
    value, others = float(values[0]), values[1:][np.isfinite(values[1:])]
    if not np.isfinite(value):
        return Estimate(None)
    low, high = np.quantile(others, [0.025, 0.975]).tolist()
    return (
        Estimate(value, min(low, value), max(high, value))
        if high - low > 1e-12
        else Estimate(value)
    )


def _as_share(estimate: Estimate, count: Array, out_of: Array, cluster: float) -> Estimate:
    """Widen to Wilson's interval: with few errors a bootstrap is too narrow, and with none it is a point.

    Where it is a point, nothing shows how alike a patient's cases are, so together they count as one.
    """
    if estimate.value is None:
        return Estimate(None, count=0, out_of=0)
    if estimate.low is None or estimate.high is None:
        low, high = wilson(estimate.value, max(float(out_of) / cluster, 1))
    else:
        low, high = wilson(estimate.value, float(out_of))
        low, high = min(low, estimate.low), max(high, estimate.high)
    return Estimate(estimate.value, low, high, int(count), int(out_of))


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% score interval for a share of independent cases."""
    centre = share + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    scale = 1 + _Z**2 / size
    return (centre - margin) / scale if share > 0 else 0.0, (
        centre + margin
    ) / scale if share < 1 else 1.0

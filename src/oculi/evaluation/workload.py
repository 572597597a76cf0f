"""What a model would ask of a clinic: how many patients are urgent, reviewed, retaken or missed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from oculi.core.triage import Triage
from oculi.evaluation.shares import wilson

PATIENTS = 1000
MISSED = "missed"


@dataclass(frozen=True)
class Count:
    """Of PATIENTS patients, with its 95% interval. `value` is None if the data cannot say."""

    value: float | None
    low: float
    high: float


def forecast(
    affected: Sequence[Triage], others: Sequence[Triage], *, prevalence: float
) -> dict[str, Count]:
    """The count of each triage, and under MISSED that of affected patients who are routine.

    Each group's share has Wilson's interval. The two are weighted by the prevalence end by end,
    which errs on the wide side.

    >>> counts = forecast([Triage.URGENT] * 9 + [Triage.ROUTINE], [Triage.ROUTINE], prevalence=0.1)
    >>> round(counts["urgent"].value), round(counts["missed"].value)
    (90, 10)
    """
    of_affected = _counts(affected, PATIENTS * prevalence)
    of_others = _counts(others, PATIENTS * (1 - prevalence))
    totals = {triage.value: _add(of_affected[triage], of_others[triage]) for triage in Triage}
    return totals | {MISSED: of_affected[Triage.ROUTINE]}


def _counts(triages: Sequence[Triage], patients: float) -> dict[Triage, Count]:
    if not triages:
        return dict.fromkeys(Triage, Count(None, 0, patients))
    tally = Counter(triages)
    counts = {}
    for triage in Triage:
        share = tally[triage] / len(triages)
        low, high = wilson(share, len(triages))
        counts[triage] = Count(patients * share, patients * low, patients * high)
    return counts


def _add(first: Count, second: Count) -> Count:
    """A group that was never seen widens the interval, and adds nothing to the value."""
    value = (first.value or 0) + (second.value or 0)
    return Count(value, first.low + second.low, first.high + second.high)

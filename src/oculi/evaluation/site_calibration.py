"""From a site's labelled photographs to a model with that site's operating point."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.core.triage import Triage
from oculi.core.visit import triage_of_eye
from oculi.evaluation.answers import Progress, answer_cases, has_own_id
from oculi.evaluation.cohort import Cohort
from oculi.evaluation.site_limits import (
    EVEN_ODDS,
    SiteLimits,
    fit_calling,
    fit_clearing,
    patients_needed,
)
from oculi.evaluation.workload import Count, forecast
from oculi.models.folder import ModelFolder
from oculi.models.spec import ModelSpec
from oculi.pipeline.predictor import Predictor

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Patient:
    """Positions among the cohort's cases."""

    rows: list[int]
    affected_rows: list[int]
    """Those labelled with an urgent class."""
    is_healthy: bool
    """Whether every label is a harmless class."""


@dataclass(frozen=True, kw_only=True)
class SiteCalibration:
    """The calibrated model, with what it was fitted on and what it will do."""

    spec: ModelSpec
    base_id: str
    model_id: str
    sensitivity: float
    prevalence: float
    cohort: Cohort
    patients: int
    affected: int
    evidence: int
    """Affected patients who have a graded photograph, and whom the model did not learn from."""
    one_eyed: int
    """Patients with a single photograph."""
    unreadable: int
    limits_before: SiteLimits
    limits_after: SiteLimits
    before: dict[str, Count]
    after: dict[str, Count]

    @property
    def needed(self) -> int:
        return patients_needed(self.sensitivity)

    @property
    def is_supported(self) -> bool:
        return self.evidence >= self.needed

    @property
    def is_flattered(self) -> bool:
        """Whether the model learnt from some of the photographs."""
        return any(self.cohort.overlaps[0] or ())

    def to_dict(self) -> dict[str, Any]:
        """The content of `calibration.json`, which names no file or patient."""
        return {
            "format_version": FORMAT_VERSION,
            "base_model": self.base_id,
            "model": self.model_id,
            "sensitivity": self.sensitivity,
            "prevalence": self.prevalence,
            "is_supported": self.is_supported,
            "photographs": len(self.cohort.cases),
            "left_out": self.cohort.excluded,
            "patients": self.patients,
            "affected_patients": self.affected,
            "affected_patients_needed": self.needed,
            "limits": {"before": asdict(self.limits_before), "after": asdict(self.limits_after)},
            "per_1000_patients": {
                stage: {name: asdict(count) for name, count in counts.items()}
                for stage, counts in (("before", self.before), ("after", self.after))
            },
        }


def calibrate_to_site(
    predictor: Predictor,
    cohort: Cohort,
    class_of: Mapping[str, str],
    *,
    sensitivity: float,
    prevalence: float | None = None,
    progress: Progress | None = None,
) -> SiteCalibration:
    """Fit the limits, then count what the model does with them.

    Args:
        cohort: The labelled cases, with their overlap with the model's training set.
        class_of: The model's class for each label.
        sensitivity: The share of affected patients who must not be cleared.
        prevalence: The share of the site's patients who are affected. Default: the cohort's.
    """
    spec = predictor.spec

    def answers(of: Predictor) -> list[Record]:
        return answer_cases(of, cohort.cases, progress=progress).records

    before = answers(predictor)
    patients = _group(cohort.cases, before, class_of, spec)
    affected = [patient for patient in patients if patient.affected_rows]
    others = [patient for patient in patients if not patient.affected_rows]
    if not any(patient.is_healthy for patient in patients):
        raise OculiError(
            f"Calibrating needs patients labelled {' or '.join(spec.policy.harmless)}."
        )

    met = cohort.overlaps[0] or [""] * len(before)
    evidence = [
        patient
        for patient in affected
        if any(before[row].label for row in patient.affected_rows)
        and not any(met[row] for row in patient.rows)
    ]
    is_supported = len(evidence) >= patients_needed(sensitivity)
    limits = _fit(predictor, cohort.cases, before, patients, sensitivity, is_supported, evidence)
    calibrated = _with_spec(predictor, limits.apply(spec))
    after = before if limits == SiteLimits.of(spec) else answers(calibrated)

    share = len(affected) / len(patients) if prevalence is None else prevalence

    def workload(records: list[Record]) -> dict[str, Count]:
        return forecast(_triages(affected, records), _triages(others, records), prevalence=share)

    return SiteCalibration(
        spec=calibrated.spec,
        base_id=predictor.model_id,
        model_id=calibrated.model_id,
        sensitivity=sensitivity,
        prevalence=share,
        cohort=cohort,
        patients=len(patients),
        affected=len(affected),
        evidence=len(evidence),
        one_eyed=sum(len(patient.rows) == 1 for patient in patients),
        unreadable=sum(record.status == "error" for record in before),
        limits_before=SiteLimits.of(spec),
        limits_after=limits,
        before=workload(before),
        after=workload(after),
    )


def _fit(
    predictor: Predictor,
    cases: Sequence[Case],
    records: list[Record],
    patients: list[Patient],
    sensitivity: float,
    is_supported: bool,
    evidence: list[Patient],
) -> SiteLimits:
    spec = predictor.spec
    affected = evidence if is_supported else [one for one in patients if one.affected_rows]
    clear_below = fit_clearing(
        _lowest_clearable_scores(predictor, cases, affected),
        sensitivity=sensitivity,
        present=SiteLimits.of(spec).clear_below,
        may_loosen=is_supported,
    )
    if not is_supported:
        return SiteLimits(clear_below=clear_below, call_from=EVEN_ODDS)

    def highest(rows: list[int]) -> float:
        return max(spec.chance_of_harm(records[row].probabilities or {}) for row in rows)

    call_from = fit_calling(
        [highest(patient.affected_rows) for patient in affected],
        [highest(patient.rows) for patient in patients if patient.is_healthy],
        least=clear_below,
    )
    return SiteLimits(clear_below=clear_below, call_from=call_from)


def _lowest_clearable_scores(
    predictor: Predictor, cases: Sequence[Case], affected: list[Patient]
) -> list[float]:
    """A photograph that another rule holds back, such as a banded one, is cleared at no limit."""
    lenient = SiteLimits(clear_below=EVEN_ODDS, call_from=EVEN_ODDS).apply(predictor.spec)
    lenient.threshold = 0
    rows = [row for patient in affected for row in patient.affected_rows]
    records = answer_cases(_with_spec(predictor, lenient), [cases[row] for row in rows]).records
    scores = {
        row: lenient.chance_of_harm(record.probabilities or {})
        for row, record in zip(rows, records, strict=True)
        if record.triage == Triage.ROUTINE
    }
    return [min(scores.get(row, 1) for row in patient.affected_rows) for patient in affected]


def _with_spec(predictor: Predictor, spec: ModelSpec) -> Predictor:
    return Predictor(ModelFolder(predictor.model.path, spec), predictor.locator)


def _group(
    cases: Sequence[Case], records: list[Record], class_of: Mapping[str, str], spec: ModelSpec
) -> list[Patient]:
    """A photograph of no known patient stands alone."""
    rows_of: dict[str | int, list[int]] = defaultdict(list)
    for row, (case, record) in enumerate(zip(cases, records, strict=True)):
        rows_of[(case.patient if has_own_id(case) else record.patient) or row].append(row)
    classes = [class_of[str(case.label)] for case in cases]
    return [
        Patient(
            rows=rows,
            affected_rows=[row for row in rows if classes[row] in spec.policy.urgent],
            is_healthy=all(classes[row] in spec.policy.harmless for row in rows),
        )
        for rows in rows_of.values()
    ]


def _triages(patients: list[Patient], records: list[Record]) -> list[Triage]:
    """The worst of the eyes that were photographed: a sheet need not hold both."""
    triages = []
    for patient in patients:
        eyes: dict[str | int, list[Record]] = defaultdict(list)
        for row in patient.rows:
            eyes[records[row].eye or row].append(records[row])
        triages.append(min(map(triage_of_eye, eyes.values()), key=Triage.rank))
    return triages

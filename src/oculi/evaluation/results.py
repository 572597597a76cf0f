"""Everything that an evaluation finds, and its stored form."""

from collections import Counter
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any, get_args

import numpy as np

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import DISCLAIMER, Record, Status
from oculi.core.triage import Triage
from oculi.evaluation.analysis import Analysis, Unit
from oculi.evaluation.answers import Answers, has_own_id, with_identity
from oculi.evaluation.bootstrap import RESAMPLES, SEED
from oculi.evaluation.cohort import Cohort, Overlap
from oculi.evaluation.comparison import Comparison, compare
from oculi.evaluation.groups import group_rows
from oculi.evaluation.intervals import Scores, at_prevalence, score
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.outcomes import Outcomes
from oculi.evaluation.units import UnitRows, decide, join_rows, label_units

FORMAT = "oculi-evaluation"
FORMAT_VERSION = 1


class ModelResults:
    """One model's answers and scores.

    `cases`, `records` and `overlap` have an item for each picture. `decisions`, `outcomes` and all
    the scores are of units: pictures, eyes or patients.
    """

    def __init__(
        self,
        model: EvaluatedModel,
        cases: list[Case],
        answers: Answers,
        *,
        overlap: Overlap,
        units: list[UnitRows],
        analysis: Analysis,
    ) -> None:
        self.model = model
        self.cases = [model.relabel(case) for case in cases]
        self.records = answers.records
        self.examine = answers.examine
        self.overlap = overlap
        self.statuses = Counter(record.status for record in self.records)
        self.reasons = Counter(record.reason for record in self.records if record.label is None)
        self.met = Counter(filter(None, overlap or []))

        self.decisions = [self._decide(unit, analysis.per) for unit in units]
        outcomes = Outcomes.of(
            [self.cases[unit.worst] for unit in units],
            [record for record, _ in self.decisions],
            model.classes,
            is_ordered=model.is_ordered,
        )
        triages = np.array([triage.rank() for _, triage in self.decisions])
        self.outcomes = replace(outcomes, triage=triages)
        self.occurring = [model.classes[index] for index in np.unique(self.outcomes.truth)]

        self.scores = score(self.outcomes, analysis.targets)
        for name, share in analysis.prevalence.items():
            if own_name := model.own_name(name):
                of_class = self.scores.by_class[own_name]
                of_class |= at_prevalence(of_class, share)

        pictures = [[cases[row] for row in unit.rows] for unit in units]
        self.groups = {
            column: {
                value: score(self.outcomes[positions], analysis.targets)
                for value, positions in group_rows(pictures, column).items()
            }
            for column in analysis.columns
        }
        is_met = np.array(
            [bool(overlap and any(overlap[row] for row in unit.rows)) for unit in units]
        )
        self.without_overlap: Scores | None = None
        if is_met.any() and not is_met.all():
            self.without_overlap = score(self.outcomes[~is_met], analysis.targets)

    def worst_errors(self) -> list[int]:
        """Wrongly answered pictures: the routine first, then the severest, then the surest."""

        def gravity(row: int) -> tuple[bool, int, bool, float]:
            record = self.records[row]
            return (
                record.triage != Triage.ROUTINE,
                -self.model.severity(self.cases[row].label or ""),
                record.status != "ok",
                -(record.confidence or 0),
            )

        wrong = [
            row
            for row, record in enumerate(self.records)
            if record.label not in (None, self.cases[row].label)
        ]
        return sorted(wrong, key=gravity)

    def to_dict(self) -> dict[str, Any]:
        confusion = self.outcomes.confusion
        triages = Counter(triage for _, triage in self.decisions)
        is_checked = self.overlap is not None
        return {
            "name": self.model.name,
            "model": self.model.model_id,
            "folds": self.model.folds,
            "threshold": self.model.threshold,
            "classes": self.model.classes,
            "ordered": self.model.is_ordered,
            "statuses": {status: self.statuses[status] for status in get_args(Status)},
            "triages": {triage.value: triages[triage] for triage in Triage},
            "overlap": {
                "checked": is_checked,
                "same_file": self.met["file"] if is_checked else None,
                "same_patient": self.met["patient"] if is_checked else None,
                "without_overlap": self.without_overlap and asdict(self.without_overlap),
            },
            "confusion": confusion[:, :-1].tolist(),
            "not_graded": confusion[:, -1].tolist(),
            **asdict(self.scores),
            "groups": {
                column: {value: asdict(scores) for value, scores in groups.items()}
                for column, groups in self.groups.items()
            },
        }

    def _decide(self, unit: UnitRows, per: Unit) -> tuple[Record, Triage]:
        cases = [self.cases[row] for row in unit.rows]
        return decide(cases, [self.records[row] for row in unit.rows], self.model, per)


class Evaluation:
    """Each model on one cohort. Every model after the first is compared with the first."""

    def __init__(
        self,
        cohort: Cohort,
        models: list[EvaluatedModel],
        answers: list[Answers],
        analysis: Analysis,
    ) -> None:
        self.cohort = cohort
        self.analysis = analysis
        cases = list(map(with_identity, cohort.cases, answers[0].records))
        self.without_patient = sum(not has_own_id(case) for case in cases)
        self.without_eye = sum(case.eye is None for case in cases)
        self.coded = answers[0].coded
        self.is_synthetic = any(case.columns.get("synthetic") == "yes" for case in cases)

        joined = join_rows(cases, analysis.per)
        self.units = label_units(cases, joined, models[0])
        self.with_rival_labels = len(joined) - len(self.units)
        if not self.units:
            raise OculiError(
                f"Every {analysis.per} has several labels, and none is known to be the most "
                "severe. Give the classes' order with --order."
            )
        self.models = [
            ModelResults(
                model.listed_like(models[0]),
                cases,
                own,
                overlap=overlap,
                units=self.units,
                analysis=analysis,
            )
            for model, own, overlap in zip(models, answers, cohort.overlaps, strict=True)
        ]
        self.reference = self.models[0]
        self.comparisons: list[tuple[str, Comparison]] = [
            (other.model.name, self._compare(other)) for other in self.models[1:]
        ]

    def _compare(self, other: ModelResults) -> Comparison:
        names = {name: other.model.own_name(name) for name in self.reference.model.classes}
        return compare(other.outcomes, self.reference.outcomes, self.analysis.targets, names=names)

    def to_dict(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "oculi": version("oculi"),
            "notice": DISCLAIMER,
            "synthetic": self.is_synthetic,
            "flow": {
                "rows": self.cohort.rows,
                "split": self.cohort.split,
                "excluded": self.cohort.excluded,
                "scored": len(self.cohort.cases),
                "without_patient": self.without_patient,
                "with_study_code": self.coded,
                "per": self.analysis.per,
                "units": len(self.units),
                "units_with_rival_labels": self.with_rival_labels,
            },
            "targets": asdict(self.analysis.targets),
            "prevalence": dict(self.analysis.prevalence),
            "intervals": {"level": 0.95, "unit": "patient", "resamples": RESAMPLES, "seed": SEED},
            "models": [results.to_dict() for results in self.models],
            "comparisons": [
                {"model": name, "reference": self.reference.model.name, **asdict(comparison)}
                for name, comparison in self.comparisons
            ],
        }

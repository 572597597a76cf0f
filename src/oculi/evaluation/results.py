"""Everything that an evaluation finds, and its stored form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any, get_args

import numpy as np

from oculi.core.case import Case
from oculi.core.record import DISCLAIMER, Status
from oculi.core.triage import Triage
from oculi.evaluation.answers import Answers, has_own_id, with_identity
from oculi.evaluation.bootstrap import RESAMPLES, SEED
from oculi.evaluation.cohort import Cohort, Overlap
from oculi.evaluation.comparison import Comparison, compare
from oculi.evaluation.groups import group_rows
from oculi.evaluation.intervals import Scores, score
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.outcomes import Outcomes

FORMAT = "oculi-evaluation"
FORMAT_VERSION = 1


class ModelResults:
    """One model's answers and scores."""

    def __init__(
        self,
        model: EvaluatedModel,
        cases: list[Case],
        answers: Answers,
        *,
        overlap: Overlap,
        columns: Sequence[str],
    ) -> None:
        self.model = model
        self.cases = [model.relabel(case) for case in cases]
        self.records = answers.records
        self.overlap = overlap
        self.outcomes = Outcomes.of(
            self.cases, self.records, model.classes, is_ordered=model.is_ordered
        )
        self.occurring = [model.classes[index] for index in np.unique(self.outcomes.truth)]
        self.statuses = Counter(record.status for record in self.records)
        self.triages = Counter(record.triage for record in self.records)
        self.reasons = Counter(record.reason for record in self.records if record.label is None)
        self.met = Counter(filter(None, overlap or []))

        self.scores = score(self.outcomes)
        self.groups = {column: self._score_groups(cases, column) for column in columns}
        self.without_overlap: Scores | None = None
        if 0 < self.met.total() < len(cases):
            self.without_overlap = score(self.outcomes[np.array(overlap) == ""])

    def worst_errors(self, most: int) -> list[int]:
        """Rows of wrong answers: the routine first, then missed urgent classes, then the sure."""
        urgent = self.model.spec.policy.urgent

        def gravity(row: int) -> tuple[bool, int, bool, float]:
            record = self.records[row]
            truth = self.cases[row].label
            return (
                record.triage != Triage.ROUTINE,
                urgent.index(truth) if truth in urgent else len(urgent),
                record.status != "ok",
                -(record.confidence or 0),
            )

        wrong = np.flatnonzero(self.outcomes.graded & ~self.outcomes.correct).tolist()
        return sorted(wrong, key=gravity)[:most]

    def to_dict(self) -> dict[str, Any]:
        confusion = self.outcomes.confusion
        is_checked = self.overlap is not None
        return {
            "name": self.model.name,
            "model": self.model.model_id,
            "threshold": self.model.threshold,
            "classes": self.model.classes,
            "ordered": self.model.is_ordered,
            "statuses": {status: self.statuses[status] for status in get_args(Status)},
            "triages": {triage.value: self.triages[triage] for triage in Triage},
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

    def _score_groups(self, cases: list[Case], column: str) -> dict[str, Scores]:
        groups = group_rows(cases, column)
        return {value: score(self.outcomes[rows]) for value, rows in groups.items()}


class Evaluation:
    """Each model on one cohort. Every model after the first is compared with the first."""

    def __init__(
        self,
        cohort: Cohort,
        models: list[EvaluatedModel],
        answers: list[Answers],
        *,
        columns: Sequence[str],
    ) -> None:
        self.cohort = cohort
        self.columns = columns
        cases = list(map(with_identity, cohort.cases, answers[0].records))
        self.models = [
            ModelResults(model.listed_like(models[0]), cases, own, overlap=overlap, columns=columns)
            for model, own, overlap in zip(models, answers, cohort.overlaps, strict=True)
        ]
        self.reference = self.models[0]
        self.comparisons: list[tuple[str, Comparison]] = [
            (other.model.name, compare(other.outcomes, self.reference.outcomes))
            for other in self.models[1:]
        ]
        self.without_patient = sum(not has_own_id(case) for case in cases)
        self.coded = answers[0].coded
        self.is_synthetic = any(case.columns.get("synthetic") == "yes" for case in cases)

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
            },
            "intervals": {"level": 0.95, "unit": "patient", "resamples": RESAMPLES, "seed": SEED},
            "models": [results.to_dict() for results in self.models],
            "comparisons": [
                {"model": name, "reference": self.reference.model.name, **asdict(comparison)}
                for name, comparison in self.comparisons
            ],
        }

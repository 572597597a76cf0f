"""Everything that an evaluation finds, and its stored form."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import DISCLAIMER, Record
from oculi.evaluation.cohort import Cohort, group_rows
from oculi.evaluation.comparison import Comparison, compare
from oculi.evaluation.intervals import RESAMPLES, SEED, Scores, score
from oculi.evaluation.labels import match_labels, order_classes
from oculi.evaluation.outcomes import Outcomes
from oculi.models.spec import ModelSpec

FORMAT, FORMAT_VERSION = "oculi-evaluation", 1


@dataclass(frozen=True)
class Entrant:
    """A model, as the caller named it."""

    name: str
    spec: ModelSpec
    threshold: float
    classes: list[str]
    """In the order of the report, and of quadratic kappa."""
    class_of: dict[str, str]
    """For each of the data's labels."""

    @classmethod
    def of(
        cls,
        name: str,
        info: ModelSpec,
        cases: list[Case],
        *,
        renamed: dict[str, str],
        order: str | None,
        threshold: float | None,
    ) -> "Entrant":
        if info.task != "classification":
            raise OculiError(f"{name} finds discs and gives no label. Give it as --locator.")
        class_of = match_labels((case.label for case in cases if case.label), info.classes, renamed)
        threshold = info.threshold if threshold is None else threshold
        return cls(name, info, threshold, order_classes(info.classes, order), class_of)


class Assessment:
    """One model's results."""

    def __init__(
        self,
        entrant: Entrant,
        cases: list[Case],
        records: list[Record],
        overlap: list[str] | None,
        columns: list[str],
    ) -> None:
        self.entrant, self.records, self.overlap = entrant, records, overlap
        self.cases = [replace(case, label=entrant.class_of[case.label or ""]) for case in cases]
        self.outcomes = Outcomes.of(self.cases, records, entrant.classes)
        self.occurring = [entrant.classes[place] for place in np.unique(self.outcomes.truth)]
        self.statuses = Counter(record.status for record in records)
        self.reasons = Counter(record.reason for record in records if record.label is None)
        self.scores = score(self.outcomes)
        self.groups = {
            column: {
                value: score(self.outcomes[rows])
                for value, rows in group_rows(cases, column).items()
            }
            for column in columns
        }
        self.met = Counter(filter(None, overlap or []))
        self.without_overlap: Scores | None = None
        if 0 < self.met.total() < len(cases):
            self.without_overlap = score(self.outcomes[np.array(overlap) == ""])

    def worst_errors(self, most: int) -> list[int]:
        """Rows of wrong answers: those not sent to review first, then missed urgent classes, then the surest."""
        urgent = self.entrant.spec.policy.urgent

        def gravity(row: int) -> tuple[bool, int, float]:
            record, truth = self.records[row], self.cases[row].label
            rank = urgent.index(truth) if truth in urgent else len(urgent)
            return record.status != "ok", rank, -(record.confidence or 0)

        return sorted(
            np.flatnonzero(self.outcomes.graded & ~self.outcomes.correct).tolist(), key=gravity
        )[:most]

    def to_dict(self) -> dict[str, Any]:
        counts = self.outcomes.table.sum(-1)
        return {
            "name": self.entrant.name,
            "model": self.records[0].model,
            "threshold": self.entrant.threshold,
            "classes": self.entrant.classes,
            "statuses": {
                status: self.statuses[status] for status in ("ok", "review", "ungradable", "error")
            },
            "overlap": {
                "checked": self.overlap is not None,
                "same_file": None if self.overlap is None else self.met["file"],
                "same_patient": None if self.overlap is None else self.met["patient"],
                "without_overlap": self.without_overlap and asdict(self.without_overlap),
            },
            "confusion": counts[:, :-1].tolist(),
            "not_graded": counts[:, -1].tolist(),
            **asdict(self.scores),
            "groups": {
                column: {value: asdict(scores) for value, scores in groups.items()}
                for column, groups in self.groups.items()
            },
        }


class Study:
    """Each model on one cohort. Every model after the first is compared with the first."""

    def __init__(
        self,
        cohort: Cohort,
        entrants: list[Entrant],
        answers: list[list[Record]],
        columns: list[str],
    ) -> None:
        self.cohort, self.columns = cohort, columns
        order = entrants[0].classes  # kappa depends on it, so models with the same classes share it
        entrants = [
            replace(each, classes=order) if set(each.classes) == set(order) else each
            for each in entrants
        ]
        self.assessments = [
            Assessment(entrant, cohort.cases, records, overlap, columns)
            for entrant, records, overlap in zip(entrants, answers, cohort.overlaps, strict=True)
        ]
        self.reference, *others = self.assessments
        self.comparisons: list[tuple[str, Comparison]] = [
            (other.entrant.name, compare(other.outcomes, self.reference.outcomes))
            for other in others
        ]
        self.without_patient = sum(not case.patient for case in cohort.cases)
        self.is_synthetic = any(case.columns.get("synthetic") == "yes" for case in cohort.cases)

    def to_dict(self) -> dict[str, Any]:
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
            },
            "intervals": {"level": 0.95, "unit": "patient", "resamples": RESAMPLES, "seed": SEED},
            "models": [assessment.to_dict() for assessment in self.assessments],
            "comparisons": [
                {"model": name, "reference": self.reference.entrant.name, **asdict(comparison)}
                for name, comparison in self.comparisons
            ],
        }

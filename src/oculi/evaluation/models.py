"""A model under evaluation, and how the data's labels map to its classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from oculi.core.case import Case
from oculi.core.errors import OculiError
from oculi.core.record import Record
from oculi.datasets.classes import match_classes
from oculi.evaluation.folds import Fold
from oculi.evaluation.labels import find_name, listed, match_labels, order_classes
from oculi.models.spec import ModelSpec


@dataclass(frozen=True, kw_only=True)
class EvaluatedModel:
    """What a report needs to know of a model, and how it ranks classes and answers."""

    name: str
    """As the user gave it."""
    model_id: str
    folds: int = 1
    """More than one if its answers are pooled from a cross-validation."""
    spec: ModelSpec
    threshold: float
    classes: list[str]
    """In the order of the report."""
    is_ordered: bool
    """Whether that order is known to run from the least to the most severe."""
    class_of: dict[str, str]
    """For each of the data's labels."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """The labels that are no class's name, but that the model knows as another word for one."""

    @classmethod
    def of(
        cls,
        name: str,
        folds: list[Fold],
        cases: Sequence[Case],
        *,
        renames: Mapping[str, str],
        order: Sequence[str] | None,
    ) -> "EvaluatedModel":
        """Raise OculiError if a label is none of the model's classes."""
        fullest = max(folds, key=lambda fold: len(fold.model.spec.classes))
        predictor = fullest.load()
        spec = predictor.spec
        meant = {case.label: renames.get(case.label, case.label) for case in cases if case.label}
        unknown = [name for name in meant.values() if not find_name(name, spec.classes)]
        synonyms = match_classes(unknown, spec)
        meant = {label: synonyms.get(name, name) for label, name in meant.items()}
        ordered = order_classes(spec.classes, order)
        return cls(
            name=name,
            model_id=predictor.model_id if len(folds) == 1 else f"{spec.name}@{len(folds)}-folds",
            folds=len(folds),
            spec=spec,
            threshold=predictor.threshold,
            classes=ordered or spec.classes,
            is_ordered=ordered is not None,
            class_of=match_labels(meant, spec.classes, meant),
            synonyms=synonyms,
        )

    def listed_like(self, other: "EvaluatedModel") -> "EvaluatedModel":
        """With its classes in the other's order if they are the same, so that tables line up."""
        is_alike = set(self.classes) == set(other.classes)
        return replace(self, classes=other.classes) if is_alike else self

    @property
    def lead_classes(self) -> list[str]:
        """The classes that results lead with: the urgent ones, or else the one that is harmful."""
        policy = self.spec.policy
        harmful = [name for name in self.classes if name not in policy.harmless]
        return policy.urgent or (harmful if len(harmful) == 1 else [])

    def severity(self, name: str) -> int:
        """Greater for a worse class: by the order of grades, or else by the model's policy."""
        policy = self.spec.policy
        if self.is_ordered:
            return self.classes.index(name)
        if name in policy.urgent:
            return 1 + len(policy.urgent) - policy.urgent.index(name)
        return 0 if name in policy.harmless else 1

    def urgency(self, record: Record) -> tuple[float, ...]:
        """A key that sorts the worst answer first. Of two that are alike, the surer comes first."""
        triage, *by_policy = self.spec.policy.urgency(record)
        severity = self.severity(record.label) if record.label else 0
        return triage, -severity, *by_policy, -(record.confidence or 0)

    def match_prevalence(self, prevalence: Mapping[str, float]) -> dict[str, float]:
        """By the model's own names for the classes. An empty name stands for the leading class."""
        matched = {}
        for given, share in prevalence.items():
            name = self.own_name(given) if given else next(iter(self.lead_classes), None)
            if name is None:
                raise OculiError(
                    f"Give --prevalence as CLASS={share:g}, with one of {listed(self.classes)}."
                )
            matched[name] = share
        return matched

    def own_name(self, name: str) -> str | None:
        """This model's class for one of another model's, which may be called something else."""
        return find_name(name, self.classes) or match_classes([name], self.spec).get(name)

    def relabel(self, case: Case) -> Case:
        """The case with its label as one of the model's classes."""
        return replace(case, label=self.class_of[case.label or ""])

"""A model under evaluation, and how the data's labels map to its classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from oculi.core.case import Case
from oculi.evaluation.labels import match_labels, order_classes
from oculi.models.spec import ModelSpec
from oculi.pipeline.predictor import Predictor


@dataclass(frozen=True, kw_only=True)
class EvaluatedModel:
    name: str
    """As the user gave it."""
    model_id: str
    spec: ModelSpec
    threshold: float
    classes: list[str]
    """In the order of the report."""
    is_ordered: bool
    """Whether that order is known to run from the least to the most severe."""
    class_of: dict[str, str]
    """For each of the data's labels."""

    @classmethod
    def of(
        cls,
        name: str,
        predictor: Predictor,
        cases: Sequence[Case],
        *,
        renames: Mapping[str, str],
        order: Sequence[str] | None,
    ) -> "EvaluatedModel":
        """Raise OculiError if a label is none of the model's classes."""
        spec = predictor.spec
        class_of = match_labels((case.label for case in cases if case.label), spec.classes, renames)
        ordered = order_classes(spec.classes, order)
        return cls(
            name=name,
            model_id=predictor.model_id,
            spec=spec,
            threshold=predictor.threshold,
            classes=ordered or spec.classes,
            is_ordered=ordered is not None,
            class_of=class_of,
        )

    def listed_like(self, other: "EvaluatedModel") -> "EvaluatedModel":
        """With its classes in the other's order if they are the same, so that tables line up."""
        is_alike = set(self.classes) == set(other.classes)
        return replace(self, classes=other.classes) if is_alike else self

    def relabel(self, case: Case) -> Case:
        """The case with its label as one of the model's classes."""
        return replace(case, label=self.class_of[case.label or ""])

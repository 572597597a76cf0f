"""Two models on the same cases."""

from collections.abc import Mapping
from dataclasses import dataclass

from oculi.core.triage import Triage
from oculi.evaluation.analysis import USUAL_TARGETS, Targets
from oculi.evaluation.bootstrap import Estimate, percentile_estimate
from oculi.evaluation.intervals import resample
from oculi.evaluation.outcomes import Array, Outcomes

OF_ALL_CASES = {
    "accuracy_all_cases",
    "share_review",
    "share_not_graded",
    "recall_all_cases",
    "confident_miss_rate",
    *(f"triage_{triage}" for triage in Triage),
}


@dataclass(frozen=True)
class Comparison:
    """How a model differs from a reference model: each difference is its value less the other's."""

    graded_by_both: int
    only_model_right: int
    only_reference_right: int
    differences: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]
    """For the classes that both have, under the reference's names."""


def compare(
    model: Outcomes,
    reference: Outcomes,
    targets: Targets = USUAL_TARGETS,
    *,
    names: Mapping[str, str | None] | None = None,
) -> Comparison:
    """Paired differences, on the same resamples of the same patients.

        gain = compare(fine_tuned, bundled).differences["macro_auc"]

    Metrics of graded cases use those that both graded, so neither gains by refusing the hard ones.
    `names` gives the model's name for each of the reference's classes, if they differ.
    """
    ours = _resample_beside(model, reference, targets)
    theirs = _resample_beside(reference, model, targets)
    if model.classes != reference.classes:  # the same error would cost each a different amount
        ours.pop("quadratic_kappa", None)
    overall = [name for name, values in ours.items() if values.ndim == 1]
    of_classes = [name for name, values in ours.items() if values.ndim == 2]

    by_class = {}
    for their_index, label in enumerate(reference.classes):
        own_label = (names or {}).get(label, label)
        if own_label in model.classes:
            our_index = model.classes.index(own_label)
            by_class[label] = {
                name: _difference(ours[name][:, our_index], theirs[name][:, their_index])
                for name in of_classes
            }
    return Comparison(
        graded_by_both=int((model.graded & reference.graded).sum()),
        only_model_right=int((model.correct & ~reference.correct).sum()),
        only_reference_right=int((reference.correct & ~model.correct).sum()),
        differences={name: _difference(ours[name], theirs[name]) for name in overall},
        by_class=by_class,
    )


def _resample_beside(outcomes: Outcomes, other: Outcomes, targets: Targets) -> dict[str, Array]:
    """As `resample`, but with the metrics of graded cases taken on those that both graded."""
    of_all = resample(outcomes, targets)
    if (outcomes.graded == other.graded).all():
        return of_all
    both = outcomes.graded & other.graded
    of_both = resample(outcomes[both], targets) if both.any() else {}
    return of_both | {name: values for name, values in of_all.items() if name in OF_ALL_CASES}


def _difference(ours: Array, theirs: Array) -> Estimate:
    return percentile_estimate((ours - theirs).round(12))  # rounding error is no difference

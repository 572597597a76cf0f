"""Two models on the same cases."""

from dataclasses import dataclass

from oculi.evaluation.intervals import Estimate, percentile_estimate, resample
from oculi.evaluation.outcomes import Outcomes

OF_ALL_CASES = ("accuracy_all_cases", "share_review", "share_not_graded")


@dataclass(frozen=True)
class Comparison:
    graded_by_both: int
    only_model_right: int
    only_reference_right: int
    differences: dict[str, Estimate]
    """The model's value less the reference's."""


def compare(model: Outcomes, reference: Outcomes) -> Comparison:
    """Metrics of graded cases use those that both graded, so that neither gains by refusing the hard ones."""
    both = model.graded & reference.graded
    differences = _differences(model, reference)
    if both.any() and (model.graded != reference.graded).any():
        differences |= {
            name: estimate
            for name, estimate in _differences(model[both], reference[both]).items()
            if name not in OF_ALL_CASES
        }
    elif not both.any():
        differences = {name: differences[name] for name in OF_ALL_CASES}
    if model.classes != reference.classes:
        differences.pop(
            "quadratic_kappa", None
        )  # the same error would cost each a different amount
    return Comparison(
        graded_by_both=int(both.sum()),
        only_model_right=int((model.correct & ~reference.correct).sum()),
        only_reference_right=int((reference.correct & ~model.correct).sum()),
        differences=differences,
    )


def _differences(model: Outcomes, reference: Outcomes) -> dict[str, Estimate]:
    ours, theirs = resample(model), resample(reference)
    gaps = {name: values - theirs[name] for name, values in ours.items() if values.ndim == 1}
    return {
        name: percentile_estimate(gap.round(12)) for name, gap in gaps.items()
    }  # rounding error is no difference

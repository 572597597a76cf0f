"""Two models on the same cases."""

from dataclasses import dataclass

from oculi.evaluation.bootstrap import Estimate, percentile_estimate
from oculi.evaluation.intervals import resample
from oculi.evaluation.outcomes import Outcomes

OF_ALL_CASES = ("accuracy_all_cases", "share_review", "share_not_graded")


@dataclass(frozen=True)
class Comparison:
    """How a model differs from a reference model."""

    graded_by_both: int
    only_model_right: int
    only_reference_right: int
    differences: dict[str, Estimate]
    """The model's value less the reference's."""


def compare(model: Outcomes, reference: Outcomes) -> Comparison:
    """Paired differences, on the same resamples of the same patients.

        gain = compare(fine_tuned, bundled).differences["macro_auc"]

    Metrics of graded cases use those that both graded, so neither gains by refusing the hard ones.
    """
    both = model.graded & reference.graded
    of_all = _differences(model, reference)
    if not both.any():
        differences = {}
    elif (model.graded == reference.graded).all():
        differences = of_all
    else:
        differences = _differences(model[both], reference[both])
    differences |= {name: of_all[name] for name in OF_ALL_CASES}
    if model.classes != reference.classes:  # the same error would cost each a different amount
        differences.pop("quadratic_kappa", None)
    return Comparison(
        graded_by_both=int(both.sum()),
        only_model_right=int((model.correct & ~reference.correct).sum()),
        only_reference_right=int((reference.correct & ~model.correct).sum()),
        differences=differences,
    )


def _differences(model: Outcomes, reference: Outcomes) -> dict[str, Estimate]:
    reference_values = resample(reference)
    return {
        name: percentile_estimate((values - reference_values[name]).round(12))  # no rounding noise
        for name, values in resample(model).items()
        if values.ndim == 1
    }

"""The Methods text of an evaluation, which says how its own figures were made."""

from oculi.evaluation.bootstrap import RESAMPLES
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.results import Evaluation

_UNITS = {
    "picture": "Each picture was scored as one case.",
    "eye": (
        "The pictures of one eye on one date were scored as one case. Its label was their most "
        "severe, and its answer their most urgent. A picture that could not be graded was ignored "
        "if another of that eye was graded."
    ),
    "patient": (
        "The pictures of one patient on one date were scored as one case. Its label was their most "
        "severe, and its answer their most urgent. A picture that could not be graded was ignored "
        "if another of that eye was graded. A patient was triaged as routine only if both eyes "
        "were photographed and both were routine."
    ),
}


def methods(evaluation: Evaluation) -> list[str]:
    """Paragraphs that a paper's authors can adapt."""
    paragraphs = [
        f"{_UNITS[evaluation.analysis.per]} A picture's answer was its most probable class. "
        "Graded cases are those answered confidently or sent to review, and the rest were "
        "ungradable or unreadable. Metrics are of graded cases unless they say otherwise, and an "
        "answer counts whether or not it was sent to review. Means of classes are over the classes "
        "that occur."
    ]
    paragraphs += [_rules(results.model) for results in evaluation.models]
    paragraphs.append(_intervals(evaluation))
    paragraphs.append(
        "The check for overlap finds copies of training and validation files, even renamed, "
        "re-saved, resized or mirrored, and other rows of those files' patients. It cannot find a "
        "new photograph of a training patient under another id."
    )
    return paragraphs


def _rules(model: EvaluatedModel) -> str:
    policy = model.spec.policy

    def either(classes: list[str]) -> str:
        return " or ".join(f"“{policy.label_words(name)}”" for name in classes)

    sentences = [
        f"For {model.name}, an answer was sent to review if its confidence was below "
        f"{100 * model.threshold:g}%, or if the picture was of doubtful quality or unlike the "
        "training pictures."
    ]
    if model.folds > 1:
        sentences.insert(
            0,
            f"The answers of {model.name} were pooled from {model.folds} folds. Each case was "
            "answered once, by a model whose own training and validation rows held none of that "
            "patient's pictures.",
        )
    if policy.always_review:
        sentences.append(
            f"An answer of {either(list(policy.always_review))} was always sent to review, "
            "whatever its confidence."
        )
    if (limit := model.spec.calibration.screening.clear_below) < 1:
        sentences.append(
            "A harmless answer was also sent to review if the other classes together had a "
            f"probability of {100 * limit:.3g}% or more."
        )
    if policy.urgent:
        sentences.append(f"An answer of {either(policy.urgent)} was urgent at any confidence.")
    if policy.harmless:
        sentences.append(
            f"An answer was routine only if it was {either(policy.harmless)} and was not sent to "
            "review."
        )
    else:
        sentences.append("The model names no class as harmless, so no answer was routine.")
    if model.is_ordered:
        grades = ", ".join(map(policy.label_words, model.classes))
        sentences.append(f"From least to most severe, the classes were taken as: {grades}.")
    return " ".join(sentences)


def _intervals(evaluation: Evaluation) -> str:
    sentences = [
        f"Intervals are the 2.5th to 97.5th percentiles of {RESAMPLES:,} bootstrap resamples of "
        "patients, each drawn with all their cases. An interval for a share of cases was widened "
        "where needed to hold Wilson's interval. If every resample gave the same share, Wilson's "
        "interval was used with each patient's cases counted as one, and other metrics then have "
        "no interval. Sensitivity at a fixed specificity, and the reverse, were read from each "
        "resample's own ROC curve without interpolation, so they describe the curve and not a "
        "threshold that was set beforehand."
    ]
    if evaluation.analysis.prevalence:
        sentences.append(
            "Predictive values at a given prevalence follow from sensitivity and specificity by "
            "Bayes' rule. Their intervals run from the value at both lower limits to that at both "
            "upper limits."
        )
    if evaluation.comparisons:
        sentences.append(
            "Differences between models are paired, on the same resamples, with no correction for "
            "making several comparisons."
        )
    sentences.append("The intervals leave out the variation between one training run and another.")
    return " ".join(sentences)

"""How an evaluation's figures are named and written for people."""

from oculi.evaluation.analysis import Analysis
from oculi.evaluation.bootstrap import Estimate
from oculi.evaluation.results import Evaluation, ModelResults
from oculi.reports.wording import counted

FEW_PATIENTS = 30

OVERALL = {
    "accuracy_graded": "Accuracy among graded cases",
    "accuracy_all_cases": "Accuracy among all cases, counting those not graded as wrong",
    "accuracy_confident": "Accuracy among confident answers",
    "share_review": "Sent to review",
    "share_not_graded": "Not graded",
    "mean_one_vs_rest_accuracy": "Mean one-against-the-rest accuracy (not plain accuracy)",
    "macro_precision": "Precision, mean of classes",
    "macro_recall": "Recall, mean of classes (balanced accuracy)",
    "macro_specificity": "Specificity, mean of classes",
    "macro_f1": "F1, mean of classes",
    "weighted_precision": "Precision, weighted by class size",
    "weighted_recall": "Recall, weighted by class size",
    "weighted_f1": "F1, weighted by class size",
    "quadratic_kappa": "Quadratic-weighted kappa",
    "macro_auc": "AUC, mean of classes",
    "macro_average_precision": "Average precision, mean of classes",
    "brier_score": "Brier score (0 is best, 2 worst)",
    "log_loss": "Log loss",
    "expected_calibration_error": "Expected calibration error",
}
BY_CLASS = {
    "recall": "sensitivity (recall)",
    "recall_all_cases": "sensitivity, counting cases not graded as missed",
    "confident_miss_rate": "missed, and not sent to review",
    "specificity": "specificity",
    "precision": "positive predictive value (precision)",
    "negative_predictive_value": "negative predictive value",
    "f1": "F1",
    "one_vs_rest_accuracy": "one-against-the-rest accuracy",
    "auc": "AUC",
    "average_precision": "average precision",
    "sensitivity_at_specificity": "sensitivity at {specificity} specificity",
    "specificity_at_sensitivity": "specificity at {sensitivity} sensitivity",
}
_OF_SOME_CLASSES = {
    "triage_routine": "cleared as routine",
    "precision_at_prevalence": "positive predictive value at {prevalence} prevalence",
    "negative_predictive_value_at_prevalence": (
        "negative predictive value at {prevalence} prevalence"
    ),
}
ALL = "All"
FIGURES = {
    "confusion": "Confusion matrix. Shading is the share of the row.",
    "review": "Accuracy against the share sent to review. Poor quality also sends cases there.",
    "roc": "ROC curves: each class against the rest.",
    "precision-recall": "Precision-recall curves: each class against the rest.",
    "calibration": "Calibration, in ten bins. A larger dot holds more cases.",
}


_WITHOUT_EYE = {
    "eye": "Each counts as an eye of its own.",
    "patient": "A patient is routine only if both eyes are known to be.",
}
_NOT_SHARES = ("kappa", "auc", "average_precision", "score", "loss", "error", "f1")
"""The endings of metrics that are written as decimals."""


def number(value: float | None, metric: str, *, is_difference: bool = False) -> str:
    """A share as a percentage, where only a perfect result reads as 100% and only none as 0%.

    >>> number(0.99999, "recall"), number(0.9, "auc"), number(0.02, "recall", is_difference=True)
    ('99.9%', '0.900', '+2.0 pp')
    """
    if value is None:
        return "undefined"
    if metric.endswith(_NOT_SHARES):
        return f"{value:+.3f}" if is_difference else f"{value:.3f}"
    if is_difference:
        return f"{100 * value:+.1f} pp"
    if 0 < value < 1:
        value = min(max(value, 0.001), 0.999)
    return f"{value:.1%}"


def interval(estimate: Estimate, metric: str, *, is_difference: bool = False) -> str:
    """The interval in brackets, to follow `number`, which gives the unit.

    >>> interval(Estimate(0.9, 0.8, 0.95), "recall")
    '(80.0 to 95.0)'
    """
    if estimate.low is None:
        return "" if estimate.value is None else "(no interval)"
    low, high = (
        number(end, metric, is_difference=is_difference).removesuffix(" pp").removesuffix("%")
        for end in (estimate.low, estimate.high)
    )
    return f"({low} to {high})"


def class_metric(name: str, analysis: Analysis, label: str = "") -> str:
    """The words for a metric of one class.

    >>> class_metric("sensitivity_at_specificity", Analysis())
    'sensitivity at 95% specificity'
    """
    shares = vars(analysis.targets) | {"prevalence": analysis.prevalence.get(label, 0)}
    percentages = {key: f"{100 * share:g}%" for key, share in shares.items()}
    return (BY_CLASS | _OF_SOME_CLASSES)[name].format(**percentages)


def overall_metrics(evaluation: Evaluation) -> list[str]:
    """The overall metrics to show. Quadratic kappa is left out where it means nothing."""
    kappas = [results.scores.overall["quadratic_kappa"].value for results in evaluation.models]
    has_kappa = any(kappa is not None for kappa in kappas)
    return [name for name in OVERALL if has_kappa or name != "quadratic_kappa"]


def selection(evaluation: Evaluation) -> str:
    """Which of the data's rows were scored."""
    cohort = evaluation.cohort
    which = "Scored" if cohort.split == "all" else f"Scored the {cohort.split} split:"
    sentence = f"{which} {len(cohort.cases):,} of {counted(cohort.rows, 'row')}."
    if used := cohort.excluded["used_in_training"]:
        sentence += (
            f" The data overlaps the training data, so {used:,} used in training, "
            f"or from the same patients, {'was' if used == 1 else 'were'} left out."
        )
    if any(results.model.folds > 1 for results in evaluation.models):
        sentence += " Cross-validated answers are pooled from the folds that held each case out."
    if evaluation.analysis.per != "picture":
        sentence += f" Results are for {units(evaluation)}."
    return sentence


def units(evaluation: Evaluation) -> str:
    """How many cases there are once pictures are joined, counting each visit of a patient."""
    per = evaluation.analysis.per
    count = len(evaluation.units)
    has_repeat_visits = per == "patient" and count > evaluation.reference.scores.patients
    return counted(count, "visit" if has_repeat_visits else per)


def cautions(evaluation: Evaluation) -> list[str]:
    """What a reader must know before quoting a figure."""
    reference = evaluation.reference
    notes = []
    if evaluation.is_synthetic:
        notes.append("The data is synthetic: these figures say nothing about real eyes.")
    notes.extend(filter(None, map(_overlap_caution, evaluation.models)))
    for results in evaluation.models:
        if results.model.synonyms:
            pairs = ", ".join(
                f"{label} as {name}" for label, name in results.model.synonyms.items()
            )
            notes.append(f"For {results.model.name}, labels were read by their meaning: {pairs}.")
        if not results.model.spec.policy.harmless:
            notes.append(
                f"{results.model.name} names no class as harmless, so it clears no case as "
                "routine, however wrong its label is."
            )
    if absent := [name for name in reference.model.classes if name not in reference.occurring]:
        notes.append(
            f"No scored case is labelled {' or '.join(absent)}, "
            "so nothing shows whether it would be found."
        )
    if evaluation.with_rival_labels:
        notes.append(
            f"Left out: {counted(evaluation.with_rival_labels, evaluation.analysis.per)} with "
            "several labels, of which none is known to be the most severe. --order settles that."
        )
    if evaluation.analysis.per != "picture" and evaluation.without_eye:
        notes.append(
            f"Nothing says which eye is in {counted(evaluation.without_eye, 'picture')}. "
            + _WITHOUT_EYE[evaluation.analysis.per]
        )
    if evaluation.coded:
        notes.append(
            f"For {counted(evaluation.coded, 'case')}, the sheet's patient was taken as a study "
            "code, since the files use other ids throughout. Nothing shows that each of those "
            "rows names the right patient's file."
        )
    if evaluation.without_patient:
        notes.append(
            f"With no patient given, {counted(evaluation.without_patient, 'case')} could not be "
            "grouped by person. If some share a patient, the intervals are too narrow."
        )
    if reference.scores.patients < FEW_PATIENTS:
        patients = counted(reference.scores.patients, "patient")
        notes.append(f"With only {patients}, the intervals are themselves rough.")
    return notes


def _overlap_caution(results: ModelResults) -> str | None:
    name = results.model.name
    if results.overlap is None:
        return f"Overlap could not be checked: {name} does not record what it was trained on."
    if not results.met:
        return None
    note = (
        f"The data overlaps what {name} was trained on, so its figures are too good: "
        f"of {counted(len(results.overlap), 'case')}, it saw {results.met['file']:,}"
    )
    if results.met["patient"]:
        note += f", and the patients of {results.met['patient']:,} more"
    return f"{note}."

"""How an evaluation's figures are named and written for people."""

from oculi.evaluation.intervals import Estimate
from oculi.evaluation.study import Study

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
    "recall": "Recall (sensitivity)",
    "recall_all_cases": "Recall, counting cases not graded as missed",
    "confident_miss_rate": "Missed, and not sent to review",
    "specificity": "Specificity",
    "precision": "Precision (positive predictive value)",
    "negative_predictive_value": "Negative predictive value",
    "f1": "F1",
    "one_vs_rest_accuracy": "One-against-the-rest accuracy",
    "auc": "AUC",
    "average_precision": "Average precision",
}
HEADLINE = ("accuracy_graded", "accuracy_all_cases", "macro_recall", "macro_auc", "share_review")
FIGURES = {
    "confusion": "Confusion matrix. Shading is the share of the row.",
    "review": "Accuracy against the share sent to review. The model also sends cases there for poor quality.",
    "roc": "ROC curves: each class against the rest.",
    "precision-recall": "Precision-recall curves: each class against the rest.",
    "calibration": "Calibration, in ten bins. A larger dot holds more cases.",
}


def number(value: float | None, metric: str, *, is_difference: bool = False) -> str:
    """Shares as percentages, where only a perfect result reads as 100% and only none as 0%."""
    if value is None:
        return "undefined"
    sign = "+" if is_difference else ""
    if metric.endswith(("kappa", "auc", "average_precision", "score", "loss", "error", "f1")):
        return f"{value:{sign}.3f}"
    if is_difference:
        return f"{100 * value:+.1f} pp"
    return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.1%}"


def interval(estimate: Estimate, metric: str, *, is_difference: bool = False) -> str:
    if estimate.low is None:
        return "" if estimate.value is None else "(no interval)"
    low, high = (
        number(end, metric, is_difference=is_difference) for end in (estimate.low, estimate.high)
    )
    return f"({low.removesuffix(' pp').removesuffix('%')} to {high.removesuffix(' pp').removesuffix('%')})"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def selection(study: Study) -> str:
    cohort = study.cohort
    which = f"Scored the {cohort.split} split: " if cohort.split != "all" else "Scored "
    sentence = f"{which}{len(cohort.cases):,} of {counted(cohort.rows, 'row')}."
    if used := cohort.excluded["used_in_training"]:
        sentence += f" The data overlaps the training data, so {used:,} used in training, or from the same patients, "
        sentence += f"{'was' if used == 1 else 'were'} left out."
    return sentence


def cautions(study: Study) -> list[str]:
    """What a reader must know before quoting a figure."""
    notes = [
        "The data is synthetic: these figures say nothing about real eyes."
    ] * study.is_synthetic
    total, patients = len(study.cohort.cases), study.reference.scores.patients
    for each in study.assessments:
        if each.overlap is None:
            notes.append(
                f"Overlap could not be checked: {each.entrant.name} does not record what it was trained on."
            )
        elif each.met:
            notes.append(
                f"The data overlaps what {each.entrant.name} was trained on, so its figures are too good: of "
                f"{counted(total, 'case')}, it saw {each.met['file']:,}"
                + (
                    f", and the patients of {each.met['patient']:,} more."
                    if each.met["patient"]
                    else "."
                )
            )
    if absent := [
        name for name in study.reference.entrant.classes if name not in study.reference.occurring
    ]:
        notes.append(
            f"No scored case is labelled {' or '.join(absent)}, so nothing shows whether it would be found."
        )
    if study.without_patient:
        notes.append(
            f"With no patient given, {counted(study.without_patient, 'case')} counted as independent. "
            "If some share a patient, the intervals are too narrow."
        )
    if patients < FEW_PATIENTS:
        notes.append(
            f"With only {counted(patients, 'patient')}, the intervals are themselves rough."
        )
    return notes

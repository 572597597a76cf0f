"""Every table of an evaluation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from oculi.core.record import Status
from oculi.evaluation.bootstrap import Estimate
from oculi.evaluation.cohort import EXCLUSIONS
from oculi.evaluation.comparison import Comparison
from oculi.evaluation.intervals import Scores
from oculi.evaluation.results import Evaluation, ModelResults
from oculi.reports import evaluation_wording as words
from oculi.reports.result_table import Cell, Measure, ResultTable
from oculi.reports.wording import TONES

_HEADLINE = ("accuracy_graded", "accuracy_all_cases", "macro_recall", "macro_auc", "share_review")
_HEADLINE_OF_CLASS = (
    "recall",
    "recall_all_cases",
    "triage_routine",
    "specificity",
    "auc",
    "sensitivity_at_specificity",
    "specificity_at_sensitivity",
)
_AT_PREVALENCE = ("precision_at_prevalence", "negative_predictive_value_at_prevalence")


@dataclass(frozen=True)
class Metric:
    """A row or column of a table: a metric, either overall or of one class."""

    title: str
    name: str
    label: str | None = None

    def estimate(self, source: Scores | Comparison) -> Estimate:
        if self.label is None:
            found = source.overall if isinstance(source, Scores) else source.differences
        else:
            found = source.by_class.get(self.label, {})
        return found.get(self.name, Estimate(None))

    def measure(self, source: Scores | Comparison) -> Measure:
        return Measure(self.estimate(source), self.name, isinstance(source, Comparison))

    def of_model(self, results: ModelResults) -> Measure:
        """As `measure`, for a model that may have its own name for the class."""
        label = self.label and (results.model.own_name(self.label) or self.label)
        return replace(self, label=label).measure(results.scores)


def make_tables(evaluation: Evaluation) -> dict[str, ResultTable]:
    """By the names of their files."""
    overall = [Metric(words.OVERALL[name], name) for name in words.overall_metrics(evaluation)]
    tables = {
        "main": _across_models("Main results", evaluation, headline_metrics(evaluation)),
        "flow": _flow(evaluation),
        "all-metrics": _across_models("All overall metrics", evaluation, overall),
    }
    for number, (name, comparison) in enumerate(evaluation.comparisons, start=2):
        title = f"{name} minus {evaluation.reference.model.name}"
        metrics = _lead_metrics(evaluation) + overall
        tables[f"model-{number}-difference"] = _differences(title, comparison, metrics)
    for number, results in enumerate(evaluation.models, start=1):
        own = {
            "triage": _triage(results),
            "classes": _classes(evaluation, results),
            "confusion": _confusion(results),
        }
        if results.without_overlap:
            subset = {"Not met in training": results.without_overlap}
            own["without-overlap"] = _groups(results, "subset", subset)
        for column, name in grouping_names(evaluation).items():
            own[name] = _groups(results, column, results.groups[column])
        tables |= {f"model-{number}-{name}": table for name, table in own.items()}
    return tables


def grouping_names(evaluation: Evaluation) -> dict[str, str]:
    """For each grouping column, a part of a file's name that is safe and its own."""
    names: dict[str, str] = {}
    for column in evaluation.analysis.columns:
        name = "by-" + re.sub(r"\W+", "-", column)[:40].strip("-")
        while name in names.values():
            name += "_"
        names[column] = name
    return names


def headline_metrics(evaluation: Evaluation) -> list[Metric]:
    """Sensitivity for the urgent class comes first."""
    metrics = _lead_metrics(evaluation)
    for label in evaluation.analysis.prevalence:
        metrics += [_of_class(evaluation, name, label) for name in _AT_PREVALENCE]
    return metrics + [Metric(words.OVERALL[name], name) for name in _HEADLINE]


def group_metrics(results: ModelResults) -> list[Metric]:
    """What is compared between groups, the most telling first."""
    model = results.model
    short = {"recall": "sensitivity", "specificity": "specificity", "auc": "AUC"}
    leading = [label for label in model.lead_classes if label in results.occurring]
    others = [label for label in results.occurring if label not in leading]

    def of_class(name: str, label: str) -> Metric:
        return Metric(f"{model.spec.policy.label_words(label)}: {short[name]}", name, label)

    return [
        *(of_class(name, label) for label in leading for name in short),
        Metric("Accuracy among graded cases", "accuracy_graded"),
        Metric("AUC, mean of classes", "macro_auc"),
        Metric("Accuracy among all cases", "accuracy_all_cases"),
        Metric("Sent to review", "share_review"),
        *(of_class("recall", label) for label in others),
    ]


def _lead_metrics(evaluation: Evaluation) -> list[Metric]:
    labels = evaluation.reference.model.lead_classes
    return [_of_class(evaluation, name, label) for label in labels for name in _HEADLINE_OF_CLASS]


def _of_class(evaluation: Evaluation, name: str, label: str) -> Metric:
    subject = evaluation.reference.model.spec.policy.label_words(label)
    return Metric(f"{subject}: {words.class_metric(name, evaluation.analysis, label)}", name, label)


def _across_models(title: str, evaluation: Evaluation, metrics: list[Metric]) -> ResultTable:
    return ResultTable(
        f"{title} per {evaluation.analysis.per}, with 95% intervals",
        ["Metric", *(results.model.name for results in evaluation.models)],
        [
            [metric.title, *(metric.of_model(results) for results in evaluation.models)]
            for metric in metrics
        ],
    )


def _flow(evaluation: Evaluation) -> ResultTable:
    cohort = evaluation.cohort
    rows: list[list[Cell]] = [["In the data", cohort.rows]]
    rows += [
        [f"Left out: {EXCLUSIONS[key]}", count] for key, count in cohort.excluded.items() if count
    ]
    rows.append(["Scored", len(cohort.cases)])
    steps: dict[Status, str] = {
        "error": "unreadable",
        "ungradable": "ungradable",
        "review": "sent to review",
        "ok": "confident",
    }
    for results in evaluation.models:
        name = results.model.name
        rows += [[f"{name}: {step}", results.statuses[status]] for status, step in steps.items()]
    return ResultTable("Flow of cases", ["Step", "Rows"], rows)


def _differences(title: str, comparison: Comparison, metrics: list[Metric]) -> ResultTable:
    rows: list[list[Cell]] = []
    for metric in metrics:
        gap = metric.estimate(comparison)
        if gap.low is None or gap.high is None:
            reading = ""
        else:
            reading = "Higher" if gap.low > 0 else "Lower" if gap.high < 0 else "Could be chance"
        if gap.value is not None:
            rows.append([metric.title, metric.measure(comparison), reading])
    return ResultTable(f"{title}, with 95% intervals", ["Metric", "Difference", "Reading"], rows)


def _triage(results: ModelResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for label in results.occurring:
        own = results.scores.by_class[label]
        shares = [Measure(own[f"triage_{triage}"], "share") for triage in TONES]
        rows.append([results.model.spec.policy.label_words(label), *shares])
    headings = ["Truth", *(tone.word for tone in TONES.values())]
    return ResultTable(f"Triage by {results.model.name}, with 95% intervals", headings, rows)


def _classes(evaluation: Evaluation, results: ModelResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for name in words.BY_CLASS:
        title = words.class_metric(name, evaluation.analysis)
        measures = [Measure(own[name], name) for own in results.scores.by_class.values()]
        rows.append([title[0].upper() + title[1:], *measures])
    return ResultTable(
        f"Each class against the rest for {results.model.name}, with 95% intervals",
        ["Metric", *_class_words(results)],
        rows,
    )


def _confusion(results: ModelResults) -> ResultTable:
    names = _class_words(results)
    counts = results.outcomes.confusion.tolist()
    return ResultTable(
        f"Confusion matrix of {results.model.name}. Rows are the truth, and columns the answers",
        ["Truth", *names, "Not graded"],
        [[name, *row] for name, row in zip(names, counts, strict=True)],
    )


def _groups(results: ModelResults, column: str, groups: Mapping[str, Scores]) -> ResultTable:
    metrics = group_metrics(results)
    rows: list[list[Cell]] = [
        [value, scores.cases, scores.patients, *(metric.measure(scores) for metric in metrics)]
        for value, scores in [*groups.items(), (words.ALL, results.scores)]
    ]
    return ResultTable(
        f"Results of {results.model.name} by {column}, with 95% intervals",
        [column.capitalize(), "Cases", "Patients", *(metric.title for metric in metrics)],
        rows,
    )


def _class_words(results: ModelResults) -> list[str]:
    return [results.model.spec.policy.label_words(name) for name in results.model.classes]

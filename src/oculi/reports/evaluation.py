"""An evaluation's report, and the folder that holds it."""

import html
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from oculi.core.record import DISCLAIMER
from oculi.evaluation.cohort import EXCLUSIONS
from oculi.evaluation.results import Evaluation, ModelResults
from oculi.reports import evaluation_wording, plots
from oculi.reports.evaluation_methods import methods
from oculi.reports.evaluation_tables import (
    group_metrics,
    grouping_names,
    headline_metrics,
    make_tables,
)
from oculi.reports.overlay import draw_overlay, encode_jpeg
from oculi.reports.pages import render_page
from oculi.reports.predictions import picture_predictions, unit_predictions
from oculi.reports.result_table import ResultTable
from oculi.runs.output_folder import OutputFolder

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
METHODS = "methods.txt"
REPORT = "report.html"
MOST_ERRORS = 12


def open_folder(path: Path) -> OutputFolder:
    """Call it before the work starts: it refuses a folder where another's files are in the way."""
    return OutputFolder(path, "evaluate", names=[METRICS, PREDICTIONS, METHODS, REPORT])


class EvaluationReport:
    """What `oculi.evaluate` returns. Print it for the main results, or let a notebook show it.

    Example:
        ```python
        report = oculi.evaluate("labels.xlsx")
        print(report.metrics["models"][0]["overall"]["macro_auc"])
        print(report.tables["main"].to_latex())
        ```
    """

    def __init__(self, evaluation: Evaluation, *, data: str) -> None:
        self.evaluation = evaluation
        self._data = data

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        return self.evaluation.to_dict()

    @cached_property
    def tables(self) -> dict[str, ResultTable]:
        """Every table, by the name of its files in `tables/`."""
        return make_tables(self.evaluation)

    @cached_property
    def figures(self) -> dict[str, bytes]:
        """Every figure as SVG, by the name of its file in `figures/`."""
        figures = plots.draw_shared_figures(self.evaluation)
        for number, results in enumerate(self.evaluation.models, start=1):
            own = plots.draw_figures(results.outcomes, results.model.spec.policy)
            for column, name in grouping_names(self.evaluation).items():
                if len(results.groups[column]) <= plots.MOST_GROUPS:
                    own[name] = plots.draw_groups(results, column, group_metrics(results))
            figures |= {f"model-{number}-{name}": content for name, content in own.items()}
        return figures

    @property
    def has_errors(self) -> bool:
        """Whether any picture could not be read."""
        return any(results.statuses["error"] for results in self.evaluation.models)

    def save(self, folder: str | Path) -> None:
        """Write the files that `oculi evaluate --out` does."""
        with open_folder(Path(folder)) as opened:
            self.write(opened)

    def write(self, folder: OutputFolder) -> None:
        """As `save`, into a folder from `open_folder`."""
        folder.remove(REPORT, PREDICTIONS)  # if writing fails, they must not describe another run
        folder.write(METRICS, json.dumps(self.metrics, indent=2, allow_nan=False) + "\n")
        folder.write(PREDICTIONS, picture_predictions(self.evaluation))
        if (per := self.evaluation.analysis.per) != "picture":
            folder.write(f"predictions-per-{per}.csv", unit_predictions(self.evaluation))
        folder.write(METHODS, "\n\n".join(methods(self.evaluation)) + "\n")
        for name, table in self.tables.items():
            folder.write(f"tables/{name}.csv", table.to_csv())
            folder.write(f"tables/{name}.tex", table.to_latex())
        for name, content in self.figures.items():
            folder.write(f"figures/{name}.svg", content)
        folder.write(REPORT, self.to_html())

    def to_html(self) -> str:
        """The content of `report.html`. It shows pictures and ids, so it is patient data."""
        evaluation = self.evaluation
        page = render_page(
            "evaluation.html",
            policy=evaluation.reference.model.spec.policy,
            data=self._data,
            evaluation=evaluation,
            tables=self.tables,
            figures=self.figures,
            groupings=grouping_names(evaluation),
            errors=list(map(_draw_errors, evaluation.models)),
            methods=methods(evaluation),
            exclusions=EXCLUSIONS,
            most_curves=plots.MOST_CURVES,
            words=evaluation_wording,
        )
        return "".join(page)

    def __str__(self) -> str:
        """The main results. Each metric's name comes last, so a narrow screen cuts no figure."""
        evaluation = self.evaluation
        metrics = headline_metrics(evaluation)
        blocks = [
            (results.model.name, [metric.of_model(results) for metric in metrics])
            for results in evaluation.models
        ]
        for name, comparison in evaluation.comparisons:
            title = f"{name} minus {evaluation.reference.model.name}"
            blocks.append((title, [metric.measure(comparison) for metric in metrics]))

        lines = [evaluation_wording.selection(evaluation)]
        for title, measures in blocks:
            lines += ["", f"{title}, with 95% intervals"]
            for metric, measure in zip(metrics, measures, strict=True):
                if measure.estimate.value is not None or not measure.is_difference:
                    lines.append(f"{measure.value:>10} {measure.interval:<18} {metric.title}")
        return "\n".join([*lines, "", *evaluation_wording.cautions(evaluation)]).rstrip()

    def _repr_html_(self) -> str:
        """For a notebook. It holds no picture or id, since notebooks get shared."""
        return f"<pre>{html.escape(str(self))}\n{DISCLAIMER}</pre>"


def _draw_errors(results: ModelResults) -> dict[int, bytes | None]:
    """A picture for each of the worst errors, by its row."""
    pictures: dict[int, bytes | None] = {}
    for row in results.worst_errors()[:MOST_ERRORS]:
        examination = results.examine(row)
        if examination.photograph or examination.scans:
            pictures[row] = encode_jpeg(draw_overlay(examination, results.model.spec.policy))
        else:
            pictures[row] = None
    return pictures

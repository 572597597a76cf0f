"""Cross-validation: train a model for each fold, then pool their held-out answers in one report."""

from collections.abc import Callable
from pathlib import Path

from oculi.core.errors import OculiError
from oculi.evaluation.analysis import Analysis
from oculi.evaluation.folds import FOLDS, describe_fold_runs, files_of, held_out_of, open_fold_runs
from oculi.evaluation.groups import group_rows, renamed_column
from oculi.evaluation.study import Study
from oculi.reports.evaluation import REPORT, EvaluationReport
from oculi.runs.atomic import write_durably
from oculi.training.data.sources import Row
from oculi.training.folds import FoldPlan, check_classes, plan_column_folds, plan_folds
from oculi.training.recipe import Recipe
from oculi.training.run_folder import MODEL, claim

CROSS_VALIDATION = "cross-validation"
"""The folder, inside a run's, for the pooled report."""


def cross_validate(
    rows: list[Row],
    recipe: Recipe,
    out: Path,
    *,
    folds: int | None,
    column: str | None,
    train: Callable[[list[Row], Recipe, Path], object],
    say: Callable[[str], None],
) -> EvaluationReport:
    """Leave each fold's run in `out`. Called again after a break, it keeps the finished ones.

    Args:
        folds: How many random folds of patients. Give either this or `column`.
        column: The column whose values are held out in turn.
        train: Trains one model from rows, by a recipe, in a folder.
        say: Is given each line that the user should see.
    """
    column = column and renamed_column(column, recipe.columns)
    plans = _plan(rows, recipe, folds, column)
    for warning in check_classes(plans):
        say(warning)
    claim(out, recipe, rows)
    runs = {plan.name: out / plan.folder for plan in plans}
    for number, plan in enumerate(plans, start=1):
        run = runs[plan.name]
        if (run / MODEL).exists():
            _check_same_cases(plan, run)
        else:
            say(f"Fold {number} of {len(plans)}, in {run}:")
            train(plan.rows, recipe, run)

    name = f"{recipe.name}, cross-validated"
    analysis = Analysis(columns=[column or "fold"])
    study = Study([row.case for row in rows], [(name, open_fold_runs(runs))], analysis)
    report = EvaluationReport(study.run(), data=str(out))
    report.save(out / CROSS_VALIDATION)
    write_durably(out / FOLDS, _describe_folds(report, runs).encode())
    for line in [*str(report).split("\n"), f"Report: {out / CROSS_VALIDATION / REPORT}"]:
        say(line)
    return report


def _plan(rows: list[Row], recipe: Recipe, folds: int | None, column: str | None) -> list[FoldPlan]:
    if recipe.is_locator:
        raise OculiError("Cross-validation is for classifiers.")
    if recipe.finished_teachers:
        raise OculiError("Cross-validation cannot use teachers: they may have seen held-out cases.")
    if column is not None and folds is None:
        return plan_column_folds(rows, column, seed=recipe.seed)
    if folds is not None and column is None:
        return plan_folds(rows, folds, seed=recipe.seed)
    raise OculiError("Give either --folds or --cross-validate, but not both.")


def _check_same_cases(plan: FoldPlan, run: Path) -> None:
    """A finished fold is used again only if it held out what is to be held out now."""
    planned = {files_of(row.case) for row in plan.rows if row.case.split == "test"}
    if planned != held_out_of(run):
        raise OculiError(
            f"{run} held out other files than it should now. If the data has changed or moved, "
            "remove that folder or choose another for the whole run."
        )


def _describe_folds(report: EvaluationReport, runs: dict[str, Path]) -> str:
    results = report.evaluation.reference
    rows_of = group_rows([[case] for case in results.cases], "fold")
    correct = [results.outcomes.correct[rows_of[name]] for name in runs]
    return describe_fold_runs(runs, list(map(len, correct)), [float(own.mean()) for own in correct])

"""What `oculi train` runs and prints."""

import json
import statistics
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from oculi.cli.printing import printable
from oculi.core.errors import OculiError
from oculi.pipeline.predictor import load
from oculi.reports.curves import plot_curves
from oculi.training.data.sources import Row, collect_rows, cross_validation
from oculi.training.loop.progress import ProgressReport
from oculi.training.recipe import Recipe
from oculi.training.run import train
from oculi.training.run_folder import HISTORY, MODEL, SPLITS, claim
from oculi.training.tasks.paired import fit_to_data


def train_and_report(data: Path, recipe: Recipe, out: Path, *, folds: int | None) -> None:
    rows = collect_rows(data, recipe)
    recipe = fit_to_data(recipe, rows)
    origin = (
        recipe.start_from
        or recipe.weights
        or ("ImageNet weights" if recipe.pretrained else "scratch")
    )
    _say(f"Training {recipe.architecture} from {origin}, at {recipe.preprocessing.size} px.")
    for split in ("train", "val", "test"):
        counts = Counter(row.case.label or "rows" for row in rows if row.case.split == split)
        _say(
            f"  {split}: "
            + (", ".join(f"{count} {label}" for label, count in sorted(counts.items())) or "none")
        )
    if folds:
        _cross_validate(rows, recipe, out, folds)
    _train(rows, recipe, out)
    print(out / MODEL)
    if not recipe.is_locator:
        _say(
            f'Next: oculi evaluate "{out / SPLITS}" --model "{out / MODEL}" --out "{out / "evaluation"}"'
        )


def _train(rows: list[Row], recipe: Recipe, out: Path) -> None:
    train(rows, recipe, out, callbacks=[ProgressReport()], say=_say)
    plot_curves(out / HISTORY, out / "curves.png")


def _cross_validate(rows: list[Row], recipe: Recipe, out: Path, folds: int) -> None:
    if recipe.is_locator:
        raise OculiError("--folds is for classifiers.")
    if recipe.teachers:
        raise OculiError(
            "--folds cannot be used with teachers, which may have seen the held-out cases."
        )
    claim(out, recipe, rows)
    scores: list[dict[str, Any]] = []
    for number, fold in enumerate(cross_validation(rows, folds, seed=recipe.seed), start=1):
        folder = out / f"fold-{number}-of-{folds}"
        if not (folder / MODEL).exists():
            _train(fold, recipe, folder)
        cases = [row.case for row in fold if row.case.split == "test"]
        records = load(folder, locator=recipe.locator).predict_many(cases)
        correct = sum(
            record.label == case.label for record, case in zip(records, cases, strict=True)
        )
        scores.append({"run": folder.name, "cases": len(cases), "accuracy": correct / len(cases)})
        _say(f"Fold {number}: {correct} of {len(cases)} held-out cases right.")
    accuracies = [score["accuracy"] for score in scores]
    mean, spread = statistics.mean(accuracies), statistics.stdev(accuracies)
    summary = {
        "format_version": 1,
        "mean_accuracy": mean,
        "standard_deviation": spread,
        "folds": scores,
    }
    (out / "folds.json").write_text(json.dumps(summary, indent=2), encoding="utf-8")
    _say(
        f"Cross-validated accuracy: {mean:.1%}, standard deviation {spread:.1%}. Now training the final model."
    )


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)

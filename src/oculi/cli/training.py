"""What `oculi train` runs and prints."""

import sys
from collections import Counter
from pathlib import Path

from oculi.cli.printing import printable
from oculi.cross_validating import cross_validate
from oculi.reports.curves import plot_curves
from oculi.training.data.sources import Row, collect_rows
from oculi.training.loop.progress import ProgressReport
from oculi.training.recipe import Recipe
from oculi.training.run import train
from oculi.training.run_folder import HISTORY, MODEL, SPLITS
from oculi.training.tasks.paired import fit_to_data


def train_and_report(
    data: Path, recipe: Recipe, out: Path, *, folds: int | None, column: str | None
) -> None:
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
    if folds or column is not None:
        cross_validate(rows, recipe, out, folds=folds, column=column, train=_train, say=_say)
        _say("Now training the final model.")
    _train(rows, recipe, out)
    print(out / MODEL)
    if not recipe.is_locator:
        _say(
            f'Next: oculi evaluate "{out / SPLITS}" --model "{out / MODEL}" --out "{out / "evaluation"}"'
        )


def _train(rows: list[Row], recipe: Recipe, out: Path) -> None:
    train(rows, recipe, out, callbacks=[ProgressReport()], say=_say)
    plot_curves(out / HISTORY, out / "curves.png")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)

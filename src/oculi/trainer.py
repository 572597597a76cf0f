"""`oculi.train`: the command of that name, for a notebook or a script."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oculi.extras import needs_extra

if TYPE_CHECKING:
    from oculi.training.data.sources import Row
    from oculi.training.recipe import Recipe

FEW_PICTURES = 10_000
"""With fewer to learn from, a network does better from ImageNet weights than from scratch."""

Names = str | Sequence[str]


def train(
    data: str | Path,
    out: str | Path,
    *,
    arch: str | None = None,
    recipe: str | Path | None = None,
    start_from: str | Path | None = None,
    pretrained: bool = False,
    weights: str | Path | None = None,
    harmless: Names | None = None,
    urgent: Names | None = None,
    clinical: Names | None = None,
    whole_image: bool = False,
    size: int | None = None,
    epochs: int | None = None,
    folds: int | None = None,
    cross_validate: str | None = None,
    say: Callable[[str], None] = lambda line: print(line, file=sys.stderr),
    **settings: Any,
) -> Path:
    """Train a model, and return its folder. It needs the `train` extra.

    Called again after an interruption, it carries on from the last finished epoch.

    Args:
        data: A manifest, a folder that has a folder for each class, or the folder that holds a
            recipe's manifests.
        out: The run's folder. The model is left in `out/model`.
        arch: Train a new `wha-net`, `mod-net`, `disc-locator` or any timm network.
        recipe: A TOML file of settings. The other arguments override it.
        start_from: A model to fine-tune. Default without `arch` or `recipe`: `disc-edema`.
        pretrained: Download ImageNet weights to start from.
        weights: A safetensors or PyTorch file to start from. No code in it is run.
        harmless: The classes that need no action. Default: one named like `normal`.
        urgent: The classes to be seen today, the most urgent first.
        clinical: Columns of the manifest that the model reads beside the pictures.
        whole_image: Classify whole pictures, and not discs.
        size: The side of the network's input, a multiple of 32.
        epochs: The most passes over the training rows.
        folds: First cross-validate in this many folds of patients.
        cross_validate: First cross-validate, leaving out each value of this column in turn.
        say: Is given each line of news, such as the policy and the rows that are left out.
        **settings: Any key of a recipe, such as `seed`, `devices`, `split` or `columns`.

    Raises:
        OculiError: The data or a setting cannot be used. The message says why.

    Example:
        ```python
        model = oculi.train("labels.xlsx", "runs/first", epochs=10, urgent="tumour")
        record = oculi.load(model).predict("photo.jpg")
        ```
    """
    with needs_extra("train"):
        from oculi import cross_validating
        from oculi.reports.curves import plot_curves
        from oculi.training import run
        from oculi.training.data.sources import collect_rows
        from oculi.training.loop.progress import ProgressReport
        from oculi.training.run_folder import HISTORY, MODEL
        from oculi.training.settings import merge, resolve_recipe
        from oculi.training.tasks.paired import fit_to_data

    def train_one(rows: list["Row"], recipe: "Recipe", folder: Path) -> None:
        run.train(rows, recipe, folder, callbacks=[ProgressReport()], say=say)
        plot_curves(folder / HISTORY, folder / "curves.png")

    options = {
        "architecture": arch,
        "start_from": start_from and str(start_from),
        "pretrained": pretrained or None,
        "weights": weights and str(weights),
        "policy": {"harmless": _listed(harmless), "urgent": _listed(urgent)},
        "clinical": _listed(clinical),
        "preprocessing": {"view": "whole" if whole_image else None, "size": size},
        "schedule": {"epochs": epochs},
    }
    out = Path(out)
    chosen = resolve_recipe(Path(recipe) if recipe else None, merge(settings, options), out=out)
    rows = collect_rows(Path(data), chosen)
    chosen = fit_to_data(chosen, rows)
    for line in _introduce(chosen, rows):
        say(line)
    if folds or cross_validate is not None:
        cross_validating.cross_validate(
            rows, chosen, out, folds=folds, column=cross_validate, train=train_one, say=say
        )
        say("Now training the final model.")
    train_one(rows, chosen, out)
    return out / MODEL


def _listed(names: Names | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _introduce(recipe: "Recipe", rows: list["Row"]) -> list[str]:
    """What will be trained, on how much, and whether it could start from something better."""
    from oculi.networks.registry import has_imagenet_weights

    origin = recipe.start_from or recipe.weights or (recipe.pretrained and "ImageNet weights")
    size = recipe.preprocessing.size
    lines = [f"Training {recipe.architecture} from {origin or 'scratch'}, at {size} px."]
    for split in ("train", "val", "test"):
        counts = Counter(row.case.label or "rows" for row in rows if row.case.split == split)
        listed = ", ".join(f"{count} {label}" for label, count in sorted(counts.items()))
        lines.append(f"  {split}: {listed or 'none'}")

    pictures = sum(row.case.split == "train" for row in rows)
    is_short = not origin and pictures < FEW_PICTURES
    if is_short and has_imagenet_weights(recipe.architecture, recipe.options):
        lines.append(
            f"{pictures} cases are few to learn from scratch. To start from ImageNet weights, "
            "which are downloaded, stop now and add --pretrained, with another --out."
        )
    return lines

"""One training run, from a recipe and data to a model folder."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from oculi.errors import OculiError
from oculi.inference.model_folder import ModelFolder, ModelInfo, open_model
from oculi.networks.registry import build_network, count_parameters
from oculi.training.classification import ClassificationTask
from oculi.training.export import load_network, save_model
from oculi.training.fitting import Epoch, fit
from oculi.training.location import LocationTask
from oculi.training.preparation import Preparer
from oculi.training.recipe import Recipe
from oculi.training.sources import collect_rows, credit_sources
from oculi.training.store import Store
from oculi.training.task import Task

RECIPE = "recipe.json"


def train(data: Path, recipe: Recipe, out: Path, *, on_epoch: Callable[[Epoch], None] = lambda _: None) -> ModelFolder:
    """Leave a model in `out/model`. Called again after an interruption, it carries on."""
    rows = collect_rows(data, recipe)
    _claim(out, recipe)
    store = Store(out / "cache")
    task = (LocationTask if recipe.is_locator else ClassificationTask)(recipe, rows, store)
    if not store.is_filled:
        store.fill(map(Preparer(recipe), rows))
    torch.manual_seed(recipe.seed)
    learner = fit(_starting_network(recipe, task), task, out, on_epoch)

    network = learner.best.cpu().eval()
    graph, calibration = task.finish(network)
    info = ModelInfo(
        **recipe.model_dump(
            include={"name", "summary", "architecture", "options", "preprocessing", "threshold", "policy"}
        ),
        task="disc-location" if recipe.is_locator else "classification",
        parameters=count_parameters(network),
        classes=task.classes,
        calibration=calibration,
        data=credit_sources(rows),
        results=min(learner.history, key=lambda epoch: epoch["val_loss"]),
    )
    example = task.sample(task.val[0], np.random.default_rng(0), augment=False)["image"]
    model = save_model(out / "model", info, network, graph, {"image": torch.from_numpy(example)}, task.outputs)
    shutil.rmtree(store.folder)
    return model


def _claim(out: Path, recipe: Recipe) -> None:
    """Accept a new folder, or an unfinished run of the same recipe."""
    if (out / "model").exists():
        raise OculiError(f"{out} already holds a finished run. Choose another folder.")
    if (out / RECIPE).exists():
        if Recipe.model_validate_json((out / RECIPE).read_bytes()) != recipe:
            raise OculiError(f"{out} holds an unfinished run with other settings. Choose another folder.")
    elif out.exists() and any(out.iterdir()):
        raise OculiError(f"{out} is not empty. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / RECIPE).write_text(recipe.model_dump_json(indent=2), encoding="utf-8")


def _starting_network(recipe: Recipe, task: Task) -> nn.Module:
    if recipe.start_from:
        return load_network(open_model(recipe.start_from)).train()
    return build_network(
        recipe.architecture,
        classes=len(task.classes),
        size=task.size,
        options=recipe.options,
        pretrained=recipe.pretrained,
    )

"""One training run, from a recipe and data to a model folder."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import lightning
import numpy as np
import torch

from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import describe_seen
from oculi.datasets.manifest import write_manifest
from oculi.models.folder import ModelFolder, open_model
from oculi.models.spec import ModelSpec
from oculi.networks.registry import count_parameters
from oculi.training.data.preparation import RowPreparer
from oculi.training.data.sources import Row, credit_sources
from oculi.training.data.store import Store
from oculi.training.export.model_folder import save_model
from oculi.training.loop.fitting import fit
from oculi.training.recipe import Recipe
from oculi.training.run_folder import CACHE, MODEL, SPLITS, claim
from oculi.training.starting_network import policy_for, starting_network
from oculi.training.tasks.classification import ClassificationTask
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.location import LocationTask
from oculi.training.tasks.paired import PairedTask, fit_to_data


def train(
    rows: list[Row],
    recipe: Recipe,
    out: Path,
    *,
    callbacks: Sequence[lightning.Callback] = (),
    say: Callable[[str], None] = warnings.warn,
) -> ModelFolder:
    """Leave a model in `out/model`. Called again after an interruption, it carries on. `test` rows are never read."""
    used = [row for row in rows if row.case.split in ("train", "val")]
    for split in ("train", "val"):
        if not any(row.case.split == split for row in used):
            raise OculiError(f"There are too few patients to leave any for the '{split}' split.")
    recipe, store = fit_to_data(recipe, rows), Store(out / CACHE)
    kind = (
        LocationTask
        if recipe.is_locator
        else PairedTask
        if recipe.preprocessing.volume
        else ClassificationTask
    )
    task = kind(recipe, used, store)
    torch.manual_seed(recipe.seed)
    network = starting_network(recipe, task.classes)
    teacher = Teacher(task) if recipe.teachers else None
    claim(out, recipe, rows)
    write_manifest([row.case for row in rows], out / SPLITS)
    if not store.is_filled:
        store.fill(RowPreparer(recipe).prepare(used))
    left_out = store.left_out
    for position, reason in left_out.items():
        say(f"  Left out, since {reason}: {used[position].case.name}")
    used = [row for position, row in enumerate(used) if position not in left_out]
    task = kind(recipe, used, store)

    history = fit(network, task, teacher, out, callbacks)
    graph, calibration = task.finish(network.eval())
    parents = [open_model(name) for name in (recipe.start_from, *recipe.teachers) if name]
    info = ModelSpec(
        **recipe.model_dump(
            include={"name", "summary", "architecture", "options", "preprocessing", "threshold"}
        ),
        task="disc-location" if recipe.is_locator else "classification",
        parameters=count_parameters(network),
        classes=task.classes,
        calibration=calibration,
        policy=policy_for(recipe, task.classes),
        data=credit_sources(used, parents),
        results=min(history, key=lambda epoch: epoch["val_loss"]),
    )
    rng = np.random.default_rng(0)
    samples = [task.sample(row, rng, augment=False) for row in (task.val[0], task.train[0])]
    examples = [{name: sample[name] for name in task.inputs} for sample in samples]
    locator = open_model(recipe.locator) if recipe.preprocessing.view == "disc" else None
    seen = describe_seen((row.case for row in used), parents=parents)
    model = save_model(
        out / MODEL,
        info,
        network,
        graph,
        examples,
        outputs=task.outputs,
        seen=seen,
        locator=locator,
    )
    shutil.rmtree(store.folder)
    return model

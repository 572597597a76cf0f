"""One training run, from a recipe and data to a model folder."""

import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import lightning
import numpy as np
import torch
from torch import nn

from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import describe_seen
from oculi.models.folder import ModelFolder, open_model
from oculi.models.policy import Policy
from oculi.models.runtime import Tensors
from oculi.models.spec import ModelSpec
from oculi.networks.registry import count_parameters
from oculi.training.data.clinical import fit_clinical_columns
from oculi.training.data.preparation import RowPreparer
from oculi.training.data.sampling import TrainingSamples
from oculi.training.data.sources import Row, credit_sources
from oculi.training.data.store import Store
from oculi.training.export.model_folder import save_model
from oculi.training.loop.callbacks import Epoch
from oculi.training.loop.fitting import fit
from oculi.training.recipe import Recipe
from oculi.training.rules import choose_odds, choose_policy, describe_policy
from oculi.training.run_folder import CACHE, CHECKPOINT, MODEL, claim, write_splits
from oculi.training.starting_network import blank_network, starting_network
from oculi.training.tasks.classification import ClassificationTask
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.location import LocationTask
from oculi.training.tasks.paired import PairedTask, fit_to_data
from oculi.training.tasks.task import Sample, Task

LEARNT_FROM = ("train", "val")
INT8_CASES = 128
SHARED_EYE = "its eye is also in val or test"

Say = Callable[[str], None]


def train(
    rows: list[Row],
    recipe: Recipe,
    out: Path,
    *,
    callbacks: Sequence[lightning.Callback] = (),
    say: Say = lambda line: print(line, file=sys.stderr),
) -> ModelFolder:
    """Train a model, and leave it in `out/model`. Called again after a break, it carries on.

    Args:
        rows: From `collect_rows`. The files of `test` rows are never read.
        recipe: From `resolve_recipe`.
        out: The run's folder.
        callbacks: Lightning's, such as `ProgressReport`.
        say: Is given each line that the user should see: the policy, and the rows left out.

    For example:

        recipe = resolve_recipe(None, {"schedule": {"epochs": 5}})
        model = train(collect_rows(Path("labels.csv"), recipe), recipe, Path("runs/first"))
    """
    # All that can be refused is, before a folder is made or a picture is read.
    _check_splits(rows)
    recipe = fit_to_data(recipe, rows)
    store = Store(out / CACHE)
    fitted = fit_clinical_columns(recipe, rows)
    task = _task(fitted, rows, store)
    classes = task.classes
    labels = set() if recipe.is_locator else {row.case.label for row in rows}
    untaught = sorted(label for label in labels if label and label not in classes)
    policy = choose_policy(recipe, classes, untaught)
    odds = choose_odds(recipe, classes, untaught)
    for line in describe_policy(policy, classes) if classes else []:
        say(line)
    for column in fitted.preprocessing.clinical or ():
        say(f"It also reads the column '{column.name}': {column.hint}.")
    teacher = Teacher(task) if recipe.teachers else None
    torch.manual_seed(recipe.seed)
    is_resumed = (out / CHECKPOINT).exists()
    network = (
        blank_network(fitted, len(classes)) if is_resumed else starting_network(fitted, classes)
    )

    claim(out, recipe, rows)
    kept = _prepare(rows, recipe, store, out, say)
    task = _task(fitted.model_copy(update={"classes": classes, "odds": odds}), kept, store)
    for number, stage in enumerate(task.recipe.teacher_stages, start=1):
        assert teacher
        say(f"Training teacher {number}, {stage.architecture}.")
        stage_task = _task(stage, kept, store)
        teacher.networks.append(_train_teacher(stage_task, out / f"teacher-{number}", callbacks))
    history = fit(network, task, teacher, out, callbacks)
    model = _export(network, task, policy, history, out / MODEL)
    shutil.rmtree(store.folder)
    return model


def _train_teacher(task: Task, folder: Path, callbacks: Sequence[lightning.Callback]) -> nn.Module:
    """It is kept only as a checkpoint, from which a resumed run reads it."""
    torch.manual_seed(task.recipe.seed)
    is_resumed = (folder / CHECKPOINT).exists()
    network = blank_network(task.recipe, len(task.classes), pretrained=not is_resumed)
    folder.mkdir(exist_ok=True)
    fit(network, task, None, folder, callbacks)
    return network.eval()


def _check_splits(rows: list[Row]) -> None:
    for split in LEARNT_FROM:
        if not any(row.case.split == split for row in rows):
            raise OculiError(f"There are too few patients to leave any for the '{split}' split.")


def _task(recipe: Recipe, rows: list[Row], store: Store) -> Task:
    used = [row for row in rows if row.case.split in LEARNT_FROM]
    if recipe.is_locator:
        return LocationTask(recipe, used, store)
    if recipe.preprocessing.volume:
        return PairedTask(recipe, used, store)
    return ClassificationTask(recipe, used, store)


def _prepare(rows: list[Row], recipe: Recipe, store: Store, out: Path, say: Say) -> list[Row]:
    """Fill the store, report each row that is left out, and return the other rows."""
    used = [position for position, row in enumerate(rows) if row.case.split in LEARNT_FROM]
    if not store.is_filled:
        store.fill(RowPreparer(recipe).prepare([rows[position] for position in used]))
    left_out = {position: SHARED_EYE for position, row in enumerate(rows) if not row.case.split}
    left_out |= {used[number]: reason for number, reason in store.left_out.items()}
    write_splits(out, rows, left_out)
    for position, reason in sorted(left_out.items()):
        say(f"Left out, since {reason}: {rows[position].case.name}")

    kept = [row for position, row in enumerate(rows) if position not in left_out]
    _check_splits(kept)
    if not recipe.is_locator and (lost := _training_labels(rows) - _training_labels(kept)):
        raise OculiError(
            f"Every training picture of '{min(lost)}' was left out, so it cannot be learnt. "
            "Give those discs' centres in the columns cx and cy, or add --whole-image."
        )
    return kept


def _training_labels(rows: list[Row]) -> set[str]:
    return {row.case.label for row in rows if row.case.split == "train" and row.case.label}


def _export(
    network: nn.Module, task: Task, policy: Policy, history: list[Epoch], folder: Path
) -> ModelFolder:
    recipe = task.recipe
    finished = task.finish(network.eval(), policy)
    parents = [open_model(name) for name in (recipe.start_from, *recipe.finished_teachers) if name]
    spec = ModelSpec(
        name=recipe.name,
        summary=recipe.summary,
        task="disc-location" if recipe.is_locator else "classification",
        architecture=recipe.architecture,
        options=recipe.options,
        parameters=count_parameters(network),
        classes=task.classes,
        preprocessing=recipe.preprocessing,
        quality=finished.quality,
        calibration=finished.calibration,
        threshold=recipe.threshold,
        policy=policy,
        repeat_spread=recipe.repeat_spread,
        data=credit_sources(task.rows, parents),
        results=min(history, key=lambda epoch: epoch["val_loss"]),
    )
    rng = np.random.default_rng(0)
    samples = [task.sample(row, rng, augment=False) for row in (task.val[0], task.train[0])]
    draws = range(INT8_CASES if recipe.int8 else 0)
    return save_model(
        folder,
        spec,
        network,
        finished.graph,
        _inputs(task, samples),
        outputs=finished.outputs,
        seen=describe_seen((row.case for row in task.rows), parents=parents),
        locator=open_model(recipe.locator) if recipe.preprocessing.view == "disc" else None,
        int8_cases=_inputs(task, (TrainingSamples(task)[draw] for draw in draws)),
    )


def _inputs(task: Task, samples: Iterable[Sample]) -> list[Tensors]:
    return [{name: sample[name] for name in task.inputs} for sample in samples]

"""Run the learner to its end, from its checkpoint if it has one."""

import copy
import csv
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import nn

from oculi.training.loop.callbacks import Epoch, History, average_weights
from oculi.training.loop.checkpoint import FormatStamp, restore
from oculi.training.loop.fast_wavelet import use_fast_wavelets
from oculi.training.loop.learner import Learner
from oculi.training.loop.precision import best_precision, keep_slow_layers_in_32_bits
from oculi.training.run_folder import CHECKPOINT, HISTORY
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.task import Task


def fit(
    network: nn.Module,
    task: Task,
    teacher: Teacher | None,
    run: Path,
    callbacks: Sequence[lightning.Callback],
) -> list[Epoch]:
    """Train, and leave the best weights in `network`. Return each epoch's scores.

    It continues from the checkpoint in the folder `run`, if there is one.
    """
    schedule = task.recipe.schedule
    checkpoint = run / CHECKPOINT
    history = History()
    stopping = EarlyStopping(
        "val_loss", patience=schedule.patience or schedule.epochs, check_on_train_epoch_end=False
    )
    if checkpoint.exists():
        restore(checkpoint, history, stopping)
    if len(history.epochs) < schedule.epochs and stopping.wait_count < stopping.patience:
        learner = Learner(_training_copy(network), task, teacher, first_epoch=len(history.epochs))
        _run(learner, run, [history, stopping, *callbacks])
        restore(checkpoint, history, stopping)  # other processes' work ends up only there

    network.to(memory_format=torch.channels_last).load_state_dict(history.best_weights)
    with (run / HISTORY).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, history.epochs[0])
        writer.writeheader()
        writer.writerows(history.epochs)
    return history.epochs


def _training_copy(network: nn.Module) -> nn.Module:
    """The same network, in the form that trains fastest."""
    network = copy.deepcopy(network)
    use_fast_wavelets(network)
    if not torch.cuda.is_available():
        keep_slow_layers_in_32_bits(network)
    return network.train().to(memory_format=torch.channels_last)


def _run(learner: Learner, run: Path, callbacks: list[lightning.Callback]) -> None:
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    checkpoint = run / CHECKPOINT if learner.first_epoch else None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = _trainer(learner.task, run, callbacks)
        try:
            trainer.fit(learner, ckpt_path=checkpoint, weights_only=True)
        finally:
            if learner.half_batches:
                learner.half_batches.close()


def _trainer(task: Task, run: Path, callbacks: list[lightning.Callback]) -> lightning.Trainer:
    schedule = task.recipe.schedule
    accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    devices = task.recipe.devices or max(torch.cuda.device_count(), 1)
    steps = schedule.epochs * schedule.steps_per_epoch(len(task.train), devices)
    averaging = average_weights(schedule.averaging * steps, accelerator)
    saving = ModelCheckpoint(
        run, Path(CHECKPOINT).stem, enable_version_counter=False, save_on_train_epoch_end=True
    )
    return lightning.Trainer(
        max_epochs=schedule.epochs,
        accelerator=accelerator,
        devices=devices,
        strategy="ddp_spawn" if devices > 1 else "auto",
        precision=best_precision(),
        # Oculi starts its own processes. Inside a SLURM job, Lightning would leave that to srun.
        plugins=[LightningEnvironment()],
        callbacks=[*callbacks, averaging, FormatStamp(), saving],
        default_root_dir=run,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
    )

"""Run the learner to its end, from its checkpoint if it has one."""

import csv
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.training.loop.learner import CHECKPOINT_VERSION, Epoch, Learner, is_out_of_patience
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
    """Train, continuing from the checkpoint in `run` if there is one, and leave the best weights in `network`."""
    path, schedule = run / CHECKPOINT, task.recipe.schedule
    history = _read_checkpoint(path)[0] if path.exists() else []
    if not history or not (
        len(history) >= schedule.epochs or is_out_of_patience(history, schedule.patience)
    ):
        logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer, learner = _trainer(task, run, callbacks), Learner(network, task, teacher)
            try:
                trainer.fit(learner, ckpt_path=path if history else None, weights_only=True)
            finally:
                if learner.halves:
                    learner.halves.close()
    history, best = _read_checkpoint(path)  # the one thing that every process's work ends up in
    network.to(memory_format=torch.channels_last).load_state_dict(best)
    with (run / HISTORY).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([history[0], *(epoch.values() for epoch in history)])
    return history


def _trainer(task: Task, run: Path, callbacks: Sequence[lightning.Callback]) -> lightning.Trainer:
    gpus = torch.cuda.device_count()
    devices = task.recipe.devices or max(gpus, 1)
    half: Any = "bf16-mixed" if gpus and torch.cuda.is_bf16_supported() else "16-mixed"
    saver = ModelCheckpoint(
        run, Path(CHECKPOINT).stem, enable_version_counter=False, save_on_train_epoch_end=True
    )
    return lightning.Trainer(
        max_epochs=task.recipe.schedule.epochs,
        accelerator="cuda" if gpus else "cpu",
        devices=devices,
        strategy="ddp_spawn" if devices > 1 else "auto",
        precision=half if gpus else "32-true",
        callbacks=[*callbacks, saver],
        default_root_dir=run,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
    )


def _read_checkpoint(path: Path) -> tuple[list[Epoch], dict[str, Tensor]]:
    """The history and the best weights."""
    checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    if checkpoint["oculi"]["format_version"] > CHECKPOINT_VERSION:
        raise OculiError(f"{path} is from a later Oculi: upgrade to resume it.")
    state = checkpoint["state_dict"]
    return checkpoint["oculi"]["history"], {
        name[5:]: state[name] for name in state if name.startswith("best.")
    }

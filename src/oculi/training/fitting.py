"""The training loop, on Lightning."""

import copy
import csv
import logging
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor, nn
from torch.utils.data import DataLoader

from oculi.errors import OculiError
from oculi.inference.runtime import usable_cores
from oculi.training.run_folder import CHECKPOINT, HISTORY
from oculi.training.sampling import Draws, TrainingSamples, ValidationSamples
from oculi.training.task import Batch, Sample, Task

CHECKPOINT_VERSION = 1

Epoch = dict[str, float]
"""epoch, train_loss, val_loss and val_accuracy."""


class Learner(lightning.LightningModule):
    """Trains `network`, validates a running average of its weights, and keeps the best of those."""

    def __init__(self, network: nn.Module, task: Task) -> None:
        super().__init__()
        self.task, self.schedule = task, task.recipe.schedule
        self.network = network.train().to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.history: list[Epoch] = []
        self.totals = torch.zeros(5)  # training loss and count; validation loss, correct answers and count

    @property
    def steps_per_epoch(self) -> int:
        samples = self.schedule.samples_per_epoch or len(self.task.train)
        return math.ceil(samples / (self.schedule.batch_size * self.trainer.world_size))

    def train_dataloader(self) -> DataLoader[Sample]:
        processes, batch_size = self.trainer.world_size, self.schedule.batch_size
        draws = Draws(self.steps_per_epoch * batch_size * processes, rank=self.global_rank, processes=processes)
        draws.set_epoch(len(self.history))
        return DataLoader(TrainingSamples(self.task), batch_size, sampler=draws, num_workers=self._workers())

    def val_dataloader(self) -> DataLoader[Sample]:
        samples = ValidationSamples(self.task, augmented=int(self.task.recipe.augmentation == "robust"))
        share = range(self.global_rank, len(samples), self.trainer.world_size)
        return DataLoader(samples, self.schedule.batch_size, sampler=share, num_workers=self._workers())

    def _workers(self) -> int:
        """On a CPU the network needs every core itself."""
        return 0 if self.device.type == "cpu" else min(usable_cores() // self.trainer.num_devices, 12)

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        last = torch.channels_last
        return {key: item.contiguous(memory_format=last) if item.ndim == 4 else item for key, item in batch.items()}

    def configure_optimizers(self) -> Any:
        schedule, parameters = self.schedule, list(self.network.parameters())
        groups = [
            {"params": [item for item in parameters if item.ndim > 1], "weight_decay": schedule.weight_decay},
            {"params": [item for item in parameters if item.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)
        steps = schedule.epochs * self.steps_per_epoch

        def rate(step: int) -> float:
            cosine = (1 + math.cos(math.pi * step / steps)) / 2
            warm = min((step + 1) / (schedule.warmup * steps + 1), 1)
            return warm * (schedule.final_rate + (1 - schedule.final_rate) * cosine)

        return [optimizer], [{"scheduler": torch.optim.lr_scheduler.LambdaLR(optimizer, rate), "interval": "step"}]

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(self.task.recipe.seed + 1000 * self.current_epoch + self.global_rank)
        self.totals = torch.zeros(5, device=self.device)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.task.score(self.network, batch)[0].mean()
        self.totals[0] += loss.detach()
        self.totals[1] += 1
        return loss

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        span = self.schedule.averaging * self.schedule.epochs * self.steps_per_epoch
        share = 1 / max(min(span, self.global_step / 5), 1)
        for mean, value in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, share)

    def validation_step(self, batch: Batch) -> None:
        losses, correct = self.task.score(self.average, batch)
        self.totals[2:] += torch.stack([losses.sum(), correct.sum(), torch.ones_like(losses).sum()])

    def on_validation_epoch_end(self) -> None:
        train_loss, steps, loss, correct, count = self.trainer.strategy.reduce(self.totals, reduce_op="sum").tolist()
        if not math.isfinite(loss):
            raise OculiError("Training diverged: the loss is not finite. Lower the learning rate.")
        if all(loss / count < past["val_loss"] for past in self.history):
            self.best.load_state_dict(self.average.state_dict())
        scores = {"train_loss": train_loss / steps, "val_loss": loss / count, "val_accuracy": correct / count}
        self.history.append({"epoch": len(self.history) + 1, **scores})
        self.trainer.should_stop = is_out_of_patience(self.history, self.schedule.patience)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["oculi"] = {"format_version": CHECKPOINT_VERSION, "history": self.history}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["oculi"]["history"]


def is_out_of_patience(history: list[Epoch], patience: int) -> bool:
    return 0 < patience <= len(history) - min(history, key=lambda epoch: epoch["val_loss"])["epoch"]


def fit(network: nn.Module, task: Task, run: Path, callbacks: Sequence[lightning.Callback]) -> list[Epoch]:
    """Train, continuing from the checkpoint in `run` if there is one, and leave the best weights in `network`."""
    path, schedule = run / CHECKPOINT, task.recipe.schedule
    history = _read_checkpoint(path)[0] if path.exists() else []
    if not history or not (len(history) >= schedule.epochs or is_out_of_patience(history, schedule.patience)):
        logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer = _trainer(task, run, callbacks)
            trainer.fit(Learner(network, task), ckpt_path=path if history else None, weights_only=True)
    history, best = _read_checkpoint(path)  # the one thing that every process's work ends up in
    network.cpu().load_state_dict(best)
    with (run / HISTORY).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([history[0], *(epoch.values() for epoch in history)])
    return history


def _trainer(task: Task, run: Path, callbacks: Sequence[lightning.Callback]) -> lightning.Trainer:
    gpus = torch.cuda.device_count()
    devices = task.recipe.devices or max(gpus, 1)
    half: Any = "bf16-mixed" if gpus and torch.cuda.is_bf16_supported() else "16-mixed"
    saver = ModelCheckpoint(run, Path(CHECKPOINT).stem, enable_version_counter=False, save_on_train_epoch_end=True)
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
    return checkpoint["oculi"]["history"], {name[5:]: state[name] for name in state if name.startswith("best.")}

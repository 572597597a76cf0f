"""The steps of training and validation, on Lightning."""

import copy
import math
from collections.abc import Iterable
from typing import Any

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from oculi.core.errors import OculiError
from oculi.core.parallel import usable_cores
from oculi.training.data.sampling import Draws, ThreadedLoader, TrainingSamples, ValidationSamples
from oculi.training.loop.fast_wavelet import use_fast_wavelets
from oculi.training.loop.half_batches import Halves, gains_by_halving
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.task import Batch, Sample, Task

CHECKPOINT_VERSION = 1

Epoch = dict[str, float]
"""epoch, train_loss, val_loss and val_accuracy."""


class Learner(lightning.LightningModule):
    """Trains `network`, validates a running average of its weights, and keeps the best of those."""

    def __init__(self, network: nn.Module, task: Task, teacher: Teacher | None) -> None:
        super().__init__()
        self.task, self.schedule, self.teacher = task, task.recipe.schedule, teacher
        self.network = copy.deepcopy(network).train().to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.halves: Halves | None = None
        self.history: list[Epoch] = []
        self.totals = torch.zeros(
            5
        )  # training loss and count; validation loss, correct answers and count

    @property
    def steps_per_epoch(self) -> int:
        samples = self.schedule.samples_per_epoch or len(self.task.train)
        return math.ceil(samples / (self.schedule.batch_size * self.trainer.world_size))

    def train_dataloader(self) -> DataLoader[Sample]:
        processes, batch_size = self.trainer.world_size, self.schedule.batch_size
        draws = Draws(
            self.steps_per_epoch * batch_size * processes,
            rank=self.global_rank,
            processes=processes,
        )
        draws.set_epoch(len(self.history))
        return self._batches(TrainingSamples(self.task), draws)

    def val_dataloader(self) -> DataLoader[Sample]:
        samples = ValidationSamples(
            self.task, augmented=int(self.task.recipe.augmentation == "robust")
        )
        share = range(self.global_rank, len(samples), self.trainer.world_size)
        return self._batches(samples, share)

    def _batches(self, samples: Dataset[Sample], order: Iterable[int]) -> DataLoader[Sample]:
        if self.device.type == "cpu":
            return ThreadedLoader(samples, self.schedule.batch_size, sampler=order)
        workers = min(usable_cores() // self.trainer.num_devices, 12)
        return DataLoader(samples, self.schedule.batch_size, sampler=order, num_workers=workers)

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        last = torch.channels_last
        return {
            key: item.contiguous(memory_format=last) if item.ndim == 4 else item
            for key, item in batch.items()
        }

    def configure_optimizers(self) -> Any:
        schedule, parameters = self.schedule, list(self.network.parameters())
        groups = [
            {
                "params": [item for item in parameters if item.ndim > 1],
                "weight_decay": schedule.weight_decay,
            },
            {"params": [item for item in parameters if item.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)
        steps = schedule.epochs * self.steps_per_epoch

        def rate(step: int) -> float:
            cosine = (1 + math.cos(math.pi * step / steps)) / 2
            warm = min((step + 1) / (schedule.warmup * steps + 1), 1)
            return warm * (schedule.final_rate + (1 - schedule.final_rate) * cosine)

        return [optimizer], [
            {"scheduler": torch.optim.lr_scheduler.LambdaLR(optimizer, rate), "interval": "step"}
        ]

    def on_train_start(self) -> None:
        pairs = zip(
            self.average.state_dict().values(), self.network.state_dict().values(), strict=True
        )
        self.averaged = [(mean, value) for mean, value in pairs if mean.is_floating_point()]
        if self.teacher:
            self.teacher.networks.to(self.device).to(memory_format=torch.channels_last)
        if self.device.type == "cpu":
            use_fast_wavelets(self)
            if self.trainer.world_size == 1 and gains_by_halving(self.task.recipe):
                self.halves = Halves(self.network, self.losses)

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(self.task.recipe.seed + 1000 * self.current_epoch + self.global_rank)
        self.totals = torch.zeros(5, device=self.device)

    def losses(self, network: nn.Module, batch: Batch) -> Tensor:
        return (
            self.teacher.losses(network, batch)
            if self.teacher
            else self.task.score(network, batch)[0]
        )

    def training_step(self, batch: Batch) -> Tensor:
        loss = (
            self.halves.differentiate(batch)
            if self.halves
            else self.losses(self.network, batch).mean()
        )
        self.totals[0] += loss.detach()
        self.totals[1] += 1
        return loss

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if self.halves:
            self.halves.set_gradients()
        else:
            super().backward(loss, *args, **kwargs)

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        span = self.schedule.averaging * self.schedule.epochs * self.steps_per_epoch
        share = 1 / max(min(span, self.global_step / 5), 1)
        for mean, value in self.averaged:
            mean.lerp_(value, share)

    def validation_step(self, batch: Batch) -> None:
        losses, correct = self.task.score(self.average, batch)
        self.totals[2:] += torch.stack([losses.sum(), correct.sum(), torch.ones_like(losses).sum()])

    def on_validation_epoch_end(self) -> None:
        train_loss, steps, loss, correct, count = self.trainer.strategy.reduce(
            self.totals, reduce_op="sum"
        ).tolist()
        if not math.isfinite(loss):
            raise OculiError("Training diverged: the loss is not finite. Lower the learning rate.")
        if all(loss / count < past["val_loss"] for past in self.history):
            self.best.load_state_dict(self.average.state_dict())
        scores = {
            "train_loss": train_loss / steps,
            "val_loss": loss / count,
            "val_accuracy": correct / count,
        }
        self.history.append({"epoch": len(self.history) + 1, **scores})
        self.trainer.should_stop = is_out_of_patience(self.history, self.schedule.patience)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["oculi"] = {"format_version": CHECKPOINT_VERSION, "history": self.history}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["oculi"]["history"]


def is_out_of_patience(history: list[Epoch], patience: int) -> bool:
    return 0 < patience <= len(history) - min(history, key=lambda epoch: epoch["val_loss"])["epoch"]

"""The steps of training and validation, on Lightning."""

import math
from collections.abc import Iterable
from typing import Any

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from oculi.core.parallel import usable_cores
from oculi.training.data.sampling import (
    MOST_WORKERS,
    Draws,
    ThreadedLoader,
    TrainingSamples,
    ValidationSamples,
)
from oculi.training.loop.half_batches import HalfBatches, gains_by_halving
from oculi.training.loop.precision import bfloat16_where_native
from oculi.training.tasks.distillation import Teacher
from oculi.training.tasks.task import Batch, Sample, Task


class Learner(lightning.LightningModule):
    """Trains `network`, and logs each epoch's `train_loss`, `val_loss` and `val_accuracy`."""

    def __init__(
        self, network: nn.Module, task: Task, teacher: Teacher | None, *, first_epoch: int = 0
    ) -> None:
        super().__init__()
        self.network = network
        self.task = task
        self.teacher = teacher
        self.schedule = task.recipe.schedule
        self.first_epoch = first_epoch
        self.half_batches: HalfBatches | None = None

    @property
    def steps_per_epoch(self) -> int:
        return self.schedule.steps_per_epoch(len(self.task.train), self.trainer.world_size)

    def train_dataloader(self) -> DataLoader[Sample]:
        processes = self.trainer.world_size
        per_epoch = self.steps_per_epoch * self.schedule.batch_size * processes
        draws = Draws(per_epoch, rank=self.global_rank, processes=processes)
        draws.set_epoch(self.first_epoch)  # Lightning starts drawing before it restores the epoch
        return self._batches(TrainingSamples(self.task), draws)

    def val_dataloader(self) -> DataLoader[Sample]:
        is_robust = self.task.recipe.augmentation == "robust"
        samples = ValidationSamples(self.task, augmented=int(is_robust))
        share = range(self.global_rank, len(samples), self.trainer.world_size)
        return self._batches(samples, share)

    def _batches(self, samples: Dataset[Sample], order: Iterable[int]) -> DataLoader[Sample]:
        batch_size = self.schedule.batch_size
        if self.device.type == "cpu":
            return ThreadedLoader(samples, batch_size, sampler=order)
        workers = min(usable_cores() // self.trainer.num_devices, MOST_WORKERS)
        return DataLoader(
            samples,
            batch_size,
            sampler=order,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=True,
        )

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        return {
            key: item.contiguous(memory_format=torch.channels_last) if item.ndim == 4 else item
            for key, item in batch.items()
        }

    def configure_optimizers(self) -> Any:
        """AdamW, with no decay of biases or norms, at a rate that warms up and then falls."""
        schedule = self.schedule
        weights = [item for item in self.network.parameters() if item.ndim > 1]
        others = [item for item in self.network.parameters() if item.ndim <= 1]
        groups = [
            {"params": weights, "weight_decay": schedule.weight_decay},
            {"params": others, "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)
        steps = schedule.epochs * self.steps_per_epoch

        def share_of_rate(step: int) -> float:
            warmed = min((step + 1) / (schedule.warmup * steps + 1), 1)
            cosine = (1 + math.cos(math.pi * step / steps)) / 2
            return warmed * (schedule.final_rate + (1 - schedule.final_rate) * cosine)

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_rate)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def on_train_start(self) -> None:
        if self.teacher:
            self.teacher.networks.to(self.device).to(memory_format=torch.channels_last)
        is_alone_on_cpu = self.device.type == "cpu" and self.trainer.world_size == 1
        if is_alone_on_cpu and gains_by_halving(self.task.recipe):
            self.half_batches = HalfBatches(self.network, self._losses_on_own_thread)

    def on_train_epoch_start(self) -> None:
        """Dropout then draws in a resumed epoch what it would have drawn without the break."""
        torch.manual_seed(self.task.recipe.seed + 1000 * self.current_epoch + self.global_rank)

    def losses(self, network: nn.Module, batch: Batch) -> Tensor:
        """Each sample's training loss: (batch,)."""
        if self.teacher:
            return self.teacher.losses(network, batch)
        losses, _ = self.task.score(network, batch)
        return losses

    def _losses_on_own_thread(self, network: nn.Module, batch: Batch) -> Tensor:
        with bfloat16_where_native(self.device):
            return self.losses(network, batch)

    def training_step(self, batch: Batch) -> Tensor:
        if self.half_batches:
            loss = self.half_batches.differentiate(batch)
        else:
            loss = self.losses(self.network, batch).mean()
        self._log_mean("train_loss", loss.detach()[None])
        return loss

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if self.half_batches:
            self.half_batches.set_gradients()
        else:
            super().backward(loss, *args, **kwargs)

    def validation_step(self, batch: Batch) -> None:
        losses, is_correct = self.task.score(self.network, batch)  # each (batch,)
        self._log_mean("val_loss", losses)
        self._log_mean("val_accuracy", is_correct.float())

    def _log_mean(self, name: str, values: Tensor) -> None:
        """Add `values` to a mean over the whole epoch and all processes."""
        self.log(
            name,
            values.mean(),
            on_step=False,
            on_epoch=True,
            batch_size=len(values),
            sync_dist=True,
        )

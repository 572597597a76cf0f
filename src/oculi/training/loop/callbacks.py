"""What a run keeps beside its network: averaged weights, the history and the best epoch."""

import math
from functools import partial
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import WeightAveraging
from torch import Tensor

from oculi.core.errors import OculiError

Epoch = dict[str, float]
"""`epoch`, `train_loss`, `val_loss` and `val_accuracy`."""


class History(lightning.Callback):
    """Each epoch's scores, and the weights of the epoch with the lowest validation loss.

    Both are kept inside the one checkpoint. Lightning's own record of the best weights is a path,
    which it forgets when a run is moved to another folder or computer.

    It must come before `WeightAveraging` among the callbacks, to see the averaged weights.
    """

    def __init__(self) -> None:
        self.epochs: list[Epoch] = []
        self.best_weights: dict[str, Tensor] = {}

    def on_validation_epoch_end(self, trainer: lightning.Trainer, learner: Any) -> None:
        loss = float(trainer.callback_metrics["val_loss"])
        if not math.isfinite(loss):
            raise OculiError("Training diverged: the loss is not finite. Lower the learning rate.")
        if all(loss < epoch["val_loss"] for epoch in self.epochs):
            weights = learner.network.state_dict()
            self.best_weights = {name: item.to("cpu", copy=True) for name, item in weights.items()}

    def on_train_epoch_end(self, trainer: lightning.Trainer, learner: Any) -> None:
        names = ("train_loss", "val_loss", "val_accuracy")
        scores = {name: float(trainer.callback_metrics[name]) for name in names}
        self.epochs.append({"epoch": len(self.epochs) + 1, **scores})

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "best_weights": self.best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs = state_dict["epochs"]
        self.best_weights = state_dict["best_weights"]


def average_weights(span: float, device: str) -> WeightAveraging:
    """Validate a moving average of the weights, which remembers about `span` steps."""
    return WeightAveraging(device=device, multi_avg_fn=partial(_move_averages, span=span))


@torch.no_grad()
def _move_averages(
    averages: list[Tensor], weights: list[Tensor], earlier_steps: Tensor, *, span: float
) -> None:
    """Early on it remembers only the last fifth of the steps, so the starting weights soon fade."""
    remembered = min(span, (int(earlier_steps) + 1) / 5)
    decay = 1 - 1 / max(remembered, 1)
    torch.optim.swa_utils.get_ema_multi_avg_fn(decay)(averages, weights, earlier_steps)

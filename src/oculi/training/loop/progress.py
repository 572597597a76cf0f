"""Training progress on standard error: a bar with the time left, and a line for each epoch."""

import time
from datetime import timedelta
from typing import Any

import lightning
from rich.console import Console
from rich.progress import Progress


class ProgressReport(lightning.Callback):
    """It makes its display only when training starts, so it can be sent to other processes."""

    bar: Progress | None = None

    def on_train_start(self, trainer: lightning.Trainer, learner: Any) -> None:
        if not trainer.is_global_zero:
            return
        console = Console(stderr=True, highlight=False, soft_wrap=True)
        self.bar = Progress(
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=300,
        )
        steps = learner.schedule.epochs * learner.steps_per_epoch
        self.task = self.bar.add_task("Training", total=steps, completed=trainer.global_step)
        self.started = time.monotonic()
        self.bar.start()

    def on_train_batch_end(self, *_: Any) -> None:
        if self.bar:
            self.bar.advance(self.task)

    def on_train_epoch_end(self, trainer: lightning.Trainer, learner: Any) -> None:
        if not self.bar:
            return
        scores = trainer.callback_metrics
        done = trainer.current_epoch + 1
        epochs = learner.schedule.epochs
        seconds_each = (time.monotonic() - self.started) / (done - learner.first_epoch)
        left = timedelta(seconds=round(seconds_each * (epochs - done)))
        outlook = "no longer improving" if trainer.should_stop else f"{left} left"
        self.bar.console.print(
            f"Epoch {done}/{epochs}: loss {scores['train_loss']:.3f}, "
            f"validation loss {scores['val_loss']:.3f}, "
            f"validation accuracy {scores['val_accuracy']:.1%}; {outlook}"
        )

    def on_train_end(self, *_: Any) -> None:
        if self.bar:
            self.bar.stop()
        self.bar = None

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()

"""Training progress on standard error: a bar with the time left, and a line for each epoch."""

import time
from datetime import timedelta
from typing import Any

import lightning
from rich.console import Console
from rich.progress import Progress


class ProgressReport(lightning.Callback):
    """It starts its display only once training has, so it can be sent to other processes."""

    bar: Progress | None = None

    def on_train_start(self, trainer: lightning.Trainer, learner: Any) -> None:
        if trainer.is_global_zero:
            console = Console(stderr=True, highlight=False, soft_wrap=True)
            self.bar = Progress(
                console=console,
                transient=True,
                disable=not console.is_terminal,
                speed_estimate_period=300,
            )
            steps = learner.schedule.epochs * learner.steps_per_epoch
            self.task = self.bar.add_task("Training", total=steps, completed=trainer.global_step)
            self.started, self.first_epoch = time.monotonic(), len(learner.history)
            self.bar.start()

    def on_train_batch_end(self, *_: Any) -> None:
        if self.bar:
            self.bar.advance(self.task)

    def on_train_epoch_end(self, trainer: lightning.Trainer, learner: Any) -> None:
        if self.bar:
            last, done, epochs = learner.history[-1], len(learner.history), learner.schedule.epochs
            left = (time.monotonic() - self.started) / (done - self.first_epoch) * (epochs - done)
            outlook = (
                "no longer improving"
                if trainer.should_stop
                else f"{timedelta(seconds=round(left))} left"
            )
            self.bar.console.print(
                f"Epoch {done}/{epochs}: loss {last['train_loss']:.3f}, validation loss {last['val_loss']:.3f}, "
                f"validation accuracy {last['val_accuracy']:.1%}; {outlook}"
            )

    def on_train_end(self, *_: Any) -> None:
        if self.bar:
            self.bar.stop()
        self.bar = None

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()

"""Reading a run's checkpoint, and bringing one of an earlier format up to date."""

from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, WeightAveraging

from oculi.core.errors import OculiError
from oculi.training.loop.callbacks import History

FORMAT_VERSION = 2

Checkpoint = dict[str, Any]


class FormatStamp(lightning.Callback):
    def on_save_checkpoint(self, trainer: Any, learner: Any, checkpoint: Checkpoint) -> None:
        checkpoint["oculi"] = {"format_version": FORMAT_VERSION}


def restore(path: Path, history: History, stopping: EarlyStopping) -> None:
    """Give both callbacks their state. A file of an earlier format is first rewritten."""
    checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    version = checkpoint["oculi"]["format_version"]
    if version > FORMAT_VERSION:
        raise OculiError(f"{path} is from a later Oculi: upgrade to resume it.")
    if version == 1:
        checkpoint = _from_format_1(checkpoint, history, stopping)
        draft = path.with_suffix(".partial")
        torch.save(checkpoint, draft)
        draft.replace(path)
    for callback in (history, stopping):
        callback.load_state_dict(checkpoint["callbacks"][callback.state_key])


def _from_format_1(checkpoint: Checkpoint, history: History, stopping: EarlyStopping) -> Checkpoint:
    """Format 1 holds three networks, `network`, `average` and `best`, and no such callbacks."""

    def weights(network: str, prefix: str) -> dict[str, torch.Tensor]:
        return {
            prefix + name.removeprefix(f"{network}."): item
            for name, item in checkpoint["state_dict"].items()
            if name.startswith(f"{network}.")
        }

    steps = checkpoint["global_step"]
    epochs = checkpoint["oculi"]["history"]
    best = min(epochs, key=lambda epoch: epoch["val_loss"])
    waited = {
        "wait_count": len(epochs) - best["epoch"],
        "best_score": torch.tensor(best["val_loss"]),
    }
    callbacks = {
        history.state_key: {"epochs": epochs, "best_weights": weights("best", "")},
        stopping.state_key: stopping.state_dict() | waited,
        WeightAveraging().state_key: {"latest_update_step": steps},
    }
    return checkpoint | {
        "oculi": {"format_version": FORMAT_VERSION},
        "state_dict": weights("average", "network."),
        "current_model_state": weights("network", "network."),
        "averaging_state": {"n_averaged": torch.tensor(steps)},
        "callbacks": callbacks,
    }

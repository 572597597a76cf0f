"""A training run's loss and accuracy curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter


def plot_curves(history: Path, picture: Path) -> None:
    """Draw a run's `history.csv`, and mark the epoch whose weights were kept.

    Example:
        plot_curves(Path("run/history.csv"), Path("run/curves.png"))
    """
    table = np.genfromtxt(history, delimiter=",", names=True, ndmin=1)
    epochs = table["epoch"]
    kept = epochs[table["val_loss"].argmin()]

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    loss.plot(epochs, table["train_loss"], "o--C1", markersize=3, label="training")
    loss.plot(epochs, table["val_loss"], "o-C0", markersize=3, label="validation")
    accuracy.plot(epochs, table["val_accuracy"], "o-C0", markersize=3)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    for axes, title in ((loss, "Loss"), (accuracy, "Validation accuracy")):
        axes.axvline(kept, color="grey", linestyle=":", label="kept")
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    loss.legend(frameon=False)
    figure.savefig(picture, dpi=120)

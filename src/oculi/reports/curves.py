"""A training run's loss and accuracy curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter


def plot_curves(history: Path, picture: Path) -> None:
    epochs = np.genfromtxt(history, delimiter=",", names=True, ndmin=1)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    loss.plot(
        epochs["epoch"], epochs["train_loss"], "o--", markersize=3, color="C1", label="training"
    )
    loss.plot(
        epochs["epoch"], epochs["val_loss"], "o-", markersize=3, color="C0", label="validation"
    )
    accuracy.plot(epochs["epoch"], epochs["val_accuracy"], "o-", markersize=3, color="C0")
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    for axes, title in ((loss, "Loss"), (accuracy, "Validation accuracy")):
        axes.axvline(
            epochs["epoch"][epochs["val_loss"].argmin()], color="grey", linestyle=":", label="kept"
        )
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    loss.legend(frameon=False)
    figure.savefig(picture, dpi=120)

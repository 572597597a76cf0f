"""Make a classifier's confidence mean something, and let it notice an unfamiliar case."""

import numpy as np
import torch
from torch import Tensor, nn

from oculi.core.arrays import Floats
from oculi.models.spec import Calibration
from oculi.training.data.sampling import TrainingSamples, ValidationSamples, batches_on, best_device
from oculi.training.export.graphs import ClassifierGraph
from oculi.training.tasks.task import Task

BATCH_SIZE = 32
PROTOTYPES = 128
UNFAMILIAR_SHARE = 0.01
"""This share of validation views counts as unlike the training set."""


@torch.no_grad()
def calibrate(graph: ClassifierGraph, task: Task, is_harmless: Floats) -> Calibration:
    """Give the graph its prototypes, and fit a temperature to each of the two questions.

    The validation rows are seen both as they are and as other cameras would show them.
    `is_harmless` is (classes,).
    """
    device = best_device()
    graph.to(device).eval()
    training = batches_on(device, TrainingSamples(task), range(PROTOTYPES), BATCH_SIZE)
    embeddings = torch.cat([graph.answer(*task.feed(batch))[2] for batch in training])
    graph.centre = embeddings.mean(0)
    graph.prototypes = graph.direction(embeddings)

    samples = ValidationSamples(task, augmented=2 if task.recipe.augmentation == "robust" else 0)
    answers = []
    for batch in batches_on(device, samples, range(len(samples)), BATCH_SIZE):
        logits, _, familiarity, *_ = graph(*task.feed(batch), clinical=batch.get("clinical"))
        answers.append((logits, familiarity, batch["label"]))
    graph.cpu()
    logits, familiarity, labels = (torch.cat(column).cpu() for column in zip(*answers, strict=True))

    temperature, screening_temperature = fit_temperatures(logits, labels, is_harmless)
    return Calibration(
        temperature=temperature,
        odds=task.recipe.odds,
        min_familiarity=float(familiarity.quantile(UNFAMILIAR_SHARE)),
        screening=task.recipe.screening.model_copy(update={"temperature": screening_temperature}),
    )


def fit_temperatures(logits: Tensor, labels: Tensor, is_harmless: Floats) -> tuple[float, float]:
    """The temperature of "which kind?", and the further one of "is there any harm?".

    With no harmless class, or only one other, there is a single question.
    """
    harmful = torch.from_numpy(~is_harmless)
    has_harm = harmful[labels]
    if harmful.all() or len(labels[has_harm].unique()) < 2:
        return fit_temperature(logits, labels), 1.0
    kinds = harmful.cumsum(0) - 1  # each harmful class's position among the harmful ones
    temperature = fit_temperature(logits[has_harm][:, harmful], kinds[labels[has_harm]])
    sides = [(logits[:, side] / temperature).logsumexp(1) for side in (~harmful, harmful)]
    return temperature, fit_temperature(torch.stack(sides, dim=1), has_harm.long())


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    """The divisor of the logits with the least cross-entropy.

    As in Platt scaling, n cases support a confidence of at most (n + 1) / (n + 2), so a small
    validation set with no errors does not drive every answer to certainty.
    """
    smoothing = 2 / (len(labels) + 2)

    def loss(temperature: float) -> float:
        scaled = logits / temperature
        return float(nn.functional.cross_entropy(scaled, labels, label_smoothing=smoothing))

    return min(np.geomspace(0.2, 20, 400).tolist(), key=loss)

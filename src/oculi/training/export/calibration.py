"""Make a classifier's confidence mean something, and let it tell when a case is unlike its training set."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from oculi.models.spec import Calibration
from oculi.networks.classifier import Diagnosis
from oculi.training.data.sampling import TrainingSamples, ValidationSamples
from oculi.training.tasks.task import Task

PROTOTYPES = 128
UNFAMILIAR_SHARE = 0.01
"""This share of validation views counts as unlike the training set."""


class ClassifierGraph(nn.Module):
    """The exported form: a batch of cases in, and `logits`, `maps` and `familiarity` out."""

    def __init__(self, network: nn.Module, *, mirror: bool) -> None:
        super().__init__()
        self.network, self.mirror = network, mirror
        self.centre = self.prototypes = torch.empty(0)

    def diagnose(self, *inputs: Tensor) -> Diagnosis:
        if not self.mirror:
            return self.network(*inputs)
        doubled = (torch.cat([item, item.flip(-1) if item.ndim == 4 else item]) for item in inputs)
        # Each is (2, batch, ...): the cases as they are, then mirrored.
        logits, maps, embedding = (item.unflatten(0, (2, -1)) for item in self.network(*doubled))
        return Diagnosis(
            (logits[0] + logits[1]) / 2,
            (maps[0] + maps[1].flip(-1)) / 2,
            (embedding[0] + embedding[1]) / 2,
        )

    def direction(self, embedding: Tensor) -> Tensor:
        return nn.functional.normalize(embedding - self.centre, dim=1)

    def familiarity(self, embedding: Tensor) -> Tensor:
        """The cosine to the nearest of a sample of training views."""
        return (self.direction(embedding) @ self.prototypes.T).amax(1)

    def forward(
        self, image: Tensor, volume: Tensor | None = None, present: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        inputs = [item for item in (image, volume, present) if item is not None]
        logits, maps, embedding = self.diagnose(*inputs)
        return logits, maps, self.familiarity(embedding)


@torch.no_grad()
def calibrate(graph: ClassifierGraph, task: Task) -> Calibration:
    """Give the graph its prototypes, and fit on validation rows both as they are and as other cameras show them."""
    training = DataLoader(TrainingSamples(task), 16, sampler=range(PROTOTYPES))
    embeddings = torch.cat([graph.diagnose(*task.feed(batch)).embedding for batch in training])
    graph.centre = embeddings.mean(0)
    graph.prototypes = graph.direction(embeddings)

    logits, labels, familiarity = [], [], []
    for batch in DataLoader(
        ValidationSamples(task, augmented=2 * (task.recipe.augmentation == "robust")), 16
    ):
        diagnosis = graph.diagnose(*task.feed(batch))
        logits.append(diagnosis.logits)
        labels.append(batch["label"])
        familiarity.append(graph.familiarity(diagnosis.embedding))
    return Calibration(
        temperature=fit_temperature(torch.cat(logits), torch.cat(labels)),
        odds=task.recipe.odds,
        min_familiarity=float(torch.cat(familiarity).quantile(UNFAMILIAR_SHARE)),
    )


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    """The divisor of the logits with the least cross-entropy.

    As in Platt scaling, n cases support a confidence of at most (n + 1) / (n + 2), so a small
    validation set with no errors does not drive every answer to certainty.
    """
    smoothing = 2 / (len(labels) + 2)
    candidates = np.geomspace(0.2, 20, 400).tolist()
    return min(
        candidates,
        key=lambda t: float(
            nn.functional.cross_entropy(logits / t, labels, label_smoothing=smoothing)
        ),
    )

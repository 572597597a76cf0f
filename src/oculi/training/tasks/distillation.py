"""Learning other models' answers in place of the labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.core.errors import OculiError
from oculi.models.folder import open_model
from oculi.training.export.model_folder import load_network
from oculi.training.tasks.classification import UNLABELLED
from oculi.training.tasks.task import Batch, Task

TEMPERATURE = 2
"""Softening both answers makes the less likely classes count."""


class Teacher:
    """The mean of a recipe's teachers.

    It answers the student's very view, so a view that hides the sign teaches doubt, and a row
    needs no label. It starts with the finished models that the recipe names. Those that the run
    itself trains are added to `networks`.
    """

    def __init__(self, task: Task) -> None:
        if task.inputs != ("image",) or not task.classes:
            raise OculiError("Only a classifier of single images can learn from a teacher.")
        self.label_share = task.recipe.label_share
        self.networks = nn.ModuleList()
        for model in map(open_model, task.recipe.finished_teachers):
            is_alike = model.spec.preprocessing == task.recipe.preprocessing
            if not is_alike or model.spec.classes != task.classes:
                raise OculiError(
                    f"{model.path} must have this recipe's preprocessing, and its classes in order."
                )
            self.networks.append(load_network(model))

    def losses(self, student: nn.Module, batch: Batch) -> Tensor:
        """Each sample's Kullback-Leibler divergence from the teacher, and its label's: (batch,)."""
        images, labels = blend_some(batch["image"], batch["label"])
        with torch.no_grad():
            answer = torch.stack([network(images) for network in self.networks]).mean(0)
        logits = student(images).float()  # (batch, classes)
        wanted = (answer.float() / TEMPERATURE).log_softmax(1)
        actual = (logits / TEMPERATURE).log_softmax(1)
        divergence = functional.kl_div(actual, wanted, reduction="none", log_target=True).sum(1)
        from_label = functional.cross_entropy(
            logits, labels, ignore_index=UNLABELLED, reduction="none"
        )
        share = self.label_share * (labels != UNLABELLED)
        return (1 - share) * TEMPERATURE**2 * divergence + share * from_label


def blend_some(images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Mix each of the first fifth of a batch with another of its images, and drop their labels.

    Cases between two classes show where the teacher draws the line, which its own training cases
    cannot.
    """
    count = len(images) // 5
    shares = torch.linspace(0.25, 0.5, count).to(images)[:, None, None, None]
    blended = images.clone()
    blended[:count] = images[:count].lerp(images[count : 2 * count], shares)
    return blended, torch.cat([torch.full_like(labels[:count], UNLABELLED), labels[count:]])

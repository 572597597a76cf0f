"""Learning other models' answers in place of the labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculi.core.errors import OculiError
from oculi.models.folder import open_model
from oculi.training.export.model_folder import load_network
from oculi.training.tasks.task import Batch, Task

TEMPERATURE = 2
"""Softening both answers makes the less likely classes count."""


class Teacher:
    """The mean of a recipe's teachers. It answers the student's very view, so one that hides the sign teaches doubt."""

    def __init__(self, task: Task) -> None:
        if task.inputs != ("image",) or not task.classes:
            raise OculiError("Only a classifier of single images can learn from a teacher.")
        self.networks = nn.ModuleList()
        for model in map(open_model, task.recipe.teachers):
            if (model.spec.classes, model.spec.preprocessing) != (
                task.classes,
                task.recipe.preprocessing,
            ):
                raise OculiError(
                    f"{model.path} must have this recipe's preprocessing, and its classes in order."
                )
            self.networks.append(load_network(model).requires_grad_(False))

    def losses(self, student: nn.Module, batch: Batch) -> Tensor:
        """Each sample's Kullback-Leibler divergence from the teacher."""
        images = blend_a_third(batch["image"])
        answer = torch.stack([network(images).logits for network in self.networks]).mean(0)
        wanted, actual = (
            (logits.float() / TEMPERATURE).log_softmax(1)
            for logits in (answer, student(images).logits)
        )
        return TEMPERATURE**2 * functional.kl_div(
            actual, wanted, reduction="none", log_target=True
        ).sum(1)


def blend_a_third(images: Tensor) -> Tensor:
    """Cases between two classes show where the teacher draws the line, which its own training cases cannot."""
    count = len(images) // 3
    shares = torch.linspace(0.25, 0.5, count).to(images)[:, None, None, None]
    blended = images.clone()
    blended[:count] = images[:count].lerp(images[count : 2 * count], shares)
    return blended

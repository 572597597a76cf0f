"""Find how much detail a picture can lose before swollen and flat discs are mistaken."""

import numpy as np
import torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.utils.data import Dataset

from oculi.core.arrays import Floats
from oculi.models.spec import DetailLimits
from oculi.training.data.sampling import batches_on, best_device
from oculi.training.export.calibration import BATCH_SIZE
from oculi.training.export.graphs import ScreeningGraph
from oculi.training.tasks.task import Sample

DOUBTED_RISK = 0.1
REFUSED_RISK = 0.3
"""The chances, at the two limits, that what was lost has changed the answer."""
FEWEST_CHANGES = 10


@torch.no_grad()
def measure_obstacles(
    graph: ScreeningGraph, pairs: Dataset[Sample], count: int, is_harmless: Floats
) -> tuple[Floats, Floats]:
    """For `count` obscured views: the loss that the graph sees, and whether its answer changed.

    The answer is harmless or not, by `is_harmless`, which is (classes,).
    """
    device = best_device()
    graph.to(device).eval()

    def is_cleared(logits: Tensor) -> Floats:
        return is_harmless[logits.argmax(1).cpu().numpy()]

    losses = []
    changes = []
    for batch in batches_on(device, pairs, range(count), BATCH_SIZE):
        logits, _, _, lost_detail, _ = graph(batch["image"])
        losses.append(lost_detail.cpu().numpy())
        changes.append(is_cleared(logits) != is_cleared(graph(batch["clear_image"])[0]))
    graph.cpu()
    return np.concatenate(losses), np.concatenate(changes)


def fit_detail_limits(lost_detail: Floats, is_changed: Floats) -> DetailLimits | None:
    """The losses at which a logistic fit reaches each risk. None if the views show no trend."""
    if min(is_changed.sum(), (~is_changed).sum()) < FEWEST_CHANGES:
        return None
    fitted = LogisticRegression(C=100).fit(np.sqrt(lost_detail)[:, None], is_changed)
    slope = fitted.coef_.item()
    if slope <= 0:
        return None
    roots = (logit([DOUBTED_RISK, REFUSED_RISK]) - fitted.intercept_.item()) / slope
    doubt, refuse = (roots.clip(0, 1) ** 2).tolist()
    return DetailLimits(doubt=doubt, refuse=refuse)

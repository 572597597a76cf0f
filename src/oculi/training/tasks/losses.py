"""Losses."""

from torch import Tensor
from torch.nn import functional


def focal_loss(logits: Tensor, labels: Tensor, *, gamma: float, smoothing: float = 0) -> Tensor:
    """Each sample's cross-entropy, discounted by how surely it is already right: (batch,).

    MOD-Net, equations 5 and 6.
    """
    loss = functional.cross_entropy(logits, labels, reduction="none", label_smoothing=smoothing)
    if not gamma:
        return loss
    chance = logits.softmax(1).gather(1, labels[:, None])[:, 0]
    return (1 - chance).clamp(min=1e-6) ** gamma * loss

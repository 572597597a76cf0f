"""Clinical history beside the pictures: the next step that WHA-Net's section 5 proposes."""

from torch import Tensor, nn

WIDTH = 32


class ClinicalHead(nn.Module):
    """Lets a history both shift each class's logit and change how the pictures' logits count.

    A shift alone could say that edema is commoner at some age. It could not say that one look
    means edema in the old and drusen in the young. The head starts as the identity.

    >>> import torch
    >>> logits = torch.tensor([[2.0, -1.0]])
    >>> ClinicalHead(4, num_classes=2)(logits, torch.ones(1, 4)).tolist()
    [[2.0, -1.0]]
    """

    def __init__(self, features: int, *, num_classes: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(features, WIDTH), nn.SiLU())
        self.shift = nn.Linear(WIDTH, num_classes)
        self.mix = nn.Linear(WIDTH, num_classes**2)
        for parameter in (*self.shift.parameters(), *self.mix.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, logits: Tensor, history: Tensor) -> Tensor:
        """From (batch, classes) and (batch, features) to (batch, classes)."""
        hidden = self.encode(history)  # (batch, WIDTH)
        mix = self.mix(hidden).unflatten(1, (logits.shape[1], -1))  # (batch, classes, classes)
        return logits + (mix * logits[:, None]).sum(2) + self.shift(hidden)

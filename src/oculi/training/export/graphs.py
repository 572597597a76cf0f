"""Trained classifiers, wrapped as prediction runs them."""

import torch
from torch import Tensor, nn

from oculi.networks.classifier import Classifier
from oculi.networks.wha_net import WHANet


class ClassifierGraph(nn.Module):
    """A batch of cases in, and `outputs` out. With `mirror`, each is averaged with its mirror."""

    outputs: tuple[str, ...] = ("logits", "maps", "familiarity")

    def __init__(self, network: nn.Module, *, mirror: bool) -> None:
        super().__init__()
        assert isinstance(network, Classifier)
        self.network = network
        self.mirror = mirror
        self.centre: Tensor
        self.prototypes: Tensor
        self.register_buffer("centre", torch.empty(0))  # (features,)
        self.register_buffer("prototypes", torch.empty(0))  # (prototypes, features)

    def forward(
        self,
        image: Tensor,
        volume: Tensor | None = None,
        present: Tensor | None = None,
        clinical: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        inputs = [item for item in (image, volume, present) if item is not None]
        logits, maps, embedding, *more = self.answer(*inputs)
        if clinical is not None:
            logits = self.network.get_submodule("clinical_head")(logits, clinical)
        return logits, maps, self.familiarity(embedding), *more

    def answer(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The parts of a `Diagnosis`, and then any further outputs."""
        if not self.mirror:
            return self._look(*inputs)
        doubled = (torch.cat([item, item.flip(-1) if item.ndim == 4 else item]) for item in inputs)
        # Each is (2, batch, ...): the cases as they are, then mirrored.
        logits, maps, *rest = (item.unflatten(0, (2, -1)) for item in self._look(*doubled))
        return logits.mean(0), (maps[0] + maps[1].flip(-1)) / 2, *(item.mean(0) for item in rest)

    def direction(self, embedding: Tensor) -> Tensor:
        # A barely trained network sees all cases alike. `eps` keeps rounding from being magnified.
        return nn.functional.normalize(embedding - self.centre, dim=1, eps=1e-3)

    def familiarity(self, embedding: Tensor) -> Tensor:
        """The cosine to the nearest of a sample of training views."""
        return (self.direction(embedding) @ self.prototypes.T).amax(1)

    def _look(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.diagnose(*inputs))


class ScreeningGraph(ClassifierGraph):
    """For a WHA-Net with screening heads, whose fine `maps` take the place of Grad-CAM."""

    outputs = (*ClassifierGraph.outputs, "lost_detail", "obstacles")
    network: WHANet

    def _look(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        assert self.network.screening_heads is not None
        levels = self.network.feature_levels(*inputs)
        logits, _, embedding = self.network.head.diagnose(levels[-1])
        maps, lost_detail, obstacles = self.network.screening_heads(levels)
        # Only the order of a map's hotter places was learnt. The exponential fades the others.
        return logits, (0.7 * maps).exp(), embedding, lost_detail, obstacles

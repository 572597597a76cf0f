"""What every classifier gives to training and export."""

from typing import Any, NamedTuple

from torch import Tensor, nn

from oculi.networks.clinical_head import ClinicalHead


class Diagnosis(NamedTuple):
    """A classifier's answer, with what it rests on."""

    logits: Tensor  # (batch, classes)
    maps: Tensor  # (batch, classes, height, width): each place's evidence for each class
    embedding: Tensor  # (batch, features)


class Classifier(nn.Module):
    """A network of pictures. Calling it gives logits, and `diagnose` also gives heat maps."""

    def __init__(self) -> None:
        super().__init__()
        self.clinical_head: ClinicalHead | None = None
        """Applied to the logits afterwards, if the model also reads a clinical history."""

    def forward(self, *pictures: Any, **named: Any) -> Tensor:
        return self.diagnose(*pictures, **named).logits

    def diagnose(self, *pictures: Any, **named: Any) -> Diagnosis:
        raise NotImplementedError


class PooledHead(nn.Linear):
    """Average pooling, then one linear layer.

    For this head Grad-CAM has a closed form: the gradient of a logit is the same at every place, so
    the map is the layer's weights applied before pooling.
    """

    def diagnose(self, features: Tensor) -> Diagnosis:
        """From features of (batch, channels, height, width)."""
        embedding = features.mean((2, 3))
        maps = nn.functional.conv2d(features, self.weight[:, :, None, None])
        return Diagnosis(self(embedding), maps, embedding)

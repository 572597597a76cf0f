"""What every classifier gives to training and export."""

from typing import NamedTuple

from torch import Tensor, nn


class Diagnosis(NamedTuple):
    logits: Tensor  # (batch, classes)
    maps: Tensor  # (batch, classes, height, width): each place's evidence for each class
    embedding: Tensor  # (batch, features)


class PooledHead(nn.Linear):
    """Average pooling, then one linear layer.

    For this head Grad-CAM has a closed form: the gradient of a logit is the same at every place, so
    the map is the layer's weights applied before pooling.
    """

    def diagnose(self, features: Tensor) -> Diagnosis:
        embedding = features.mean((2, 3))
        maps = nn.functional.conv2d(features, self.weight[:, :, None, None])
        return Diagnosis(self(embedding), maps, embedding)

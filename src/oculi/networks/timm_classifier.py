"""Any timm network, and torchvision's ShuffleNetV2, as a classifier with heat maps."""

from typing import Any

import timm
import torchvision
from torch import Tensor, nn

from oculi.networks.classifier import Classifier, Diagnosis, PooledHead

SHUFFLENETS = tuple(torchvision.models.list_models(torchvision.models, include="shufflenet*"))


def create_timm_network(name: str, size: int | tuple[int, ...], **options: Any) -> Any:
    """Only networks that are built for one input size take it as an option."""
    config = timm.models.get_pretrained_cfg(name)
    if config and config.fixed_input_size:
        options["img_size"] = size
    return timm.create_model(name, **options)


class TimmClassifier(Classifier):
    """A timm network with its own head.

    Its maps apply that head to each place, which is Grad-CAM if the head is linear.

    The first `frozen` of timm's layer groups do not learn. The stem is one, and each block another.
    Images are first `enlarged` to that side, if given, so that a transformer gets more patches.
    """

    def __init__(
        self,
        name: str,
        *,
        num_classes: int,
        size: int,
        pretrained: bool,
        frozen: int = 0,
        enlarged: int | None = None,
    ) -> None:
        super().__init__()
        self.enlarged = enlarged
        self.body = create_timm_network(
            name, enlarged or size, pretrained=pretrained, num_classes=num_classes
        )
        if frozen:
            groups = timm.models.group_parameters(
                self.body, self.body.group_matcher(), reverse=True
            )
            for key, parameter in self.body.named_parameters():
                parameter.requires_grad_(groups[key] >= min(frozen, max(groups.values())))

    def forward(self, image: Tensor) -> Tensor:
        return self.body.forward_head(self._features(image))

    def diagnose(self, image: Tensor) -> Diagnosis:
        """Call it in eval mode: its further passes would disturb a head's batch norm."""
        features = self._features(image)
        embedding = self.body.forward_head(features, pre_logits=True).flatten(1)
        return Diagnosis(self.body.forward_head(features), self._maps(features), embedding)

    def _features(self, image: Tensor) -> Tensor:
        if self.enlarged:
            image = nn.functional.interpolate(image, self.enlarged, mode="bilinear")
        return self.body.forward_features(image)

    def _maps(self, features: Tensor) -> Tensor:
        """Give the head each place as though it were a whole picture."""
        if features.ndim == 3:  # (batch, tokens, channels), with any class tokens first
            side = int(features.shape[1] ** 0.5)
            class_tokens = features.shape[1] - side**2
            places = features[:, class_tokens:].flatten(0, 1)[:, None]
            places = places.expand(-1, class_tokens + 1, -1)
        elif getattr(self.body, "output_fmt", "NCHW") == "NHWC":
            side = features.shape[1]
            places = features.flatten(0, 2)[:, None, None]  # (places, 1, 1, channels)
        else:
            side = features.shape[2]
            places = features.permute(0, 2, 3, 1).flatten(0, 2)[..., None, None]
        logits = self.body.forward_head(places)  # (batch * side * side, classes)
        return logits.reshape(features.shape[0], side, side, -1).permute(0, 3, 1, 2)


class ShuffleNet(Classifier):
    """One of WHA-Net's peers, which timm lacks."""

    def __init__(self, name: str, *, num_classes: int, pretrained: bool) -> None:
        super().__init__()
        *layers, linear = torchvision.models.get_model(
            name, weights="DEFAULT" if pretrained else None
        ).children()
        self.features = nn.Sequential(*layers)
        self.head = PooledHead(linear.in_features, num_classes)

    def diagnose(self, image: Tensor) -> Diagnosis:
        return self.head.diagnose(self.features(image))

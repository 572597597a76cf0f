"""ImageNet weights for networks on the `mobilenet` plan."""

import timm
from torch import nn

from oculi.core.errors import OculiError
from oculi.networks.blocks.inverted_residual import InvertedResidual

MOBILENET = "mobilenetv2_100.ra_in1k"


def load_mobilenet(network: nn.Module) -> None:
    """Copy MobileNetV2's stem and residual blocks in order. Added blocks start as the identity."""
    donor = timm.create_model(MOBILENET, pretrained=True)
    start_additions_as_identity(network)
    own = _layers(network)[:2]
    for block in network.modules():
        if isinstance(block, InvertedResidual):
            own += _layers(block.expand) + _layers(block.depthwise) + _layers(block.project)
    for target, source in zip(own, _layers(donor), strict=False):
        if target.weight.shape != source.weight.shape:
            raise OculiError(
                'ImageNet weights fit WHA-Net only with the option plan = "mobilenet".'
            )
        target.load_state_dict(source.state_dict())


def start_additions_as_identity(network: nn.Module) -> None:
    """Keep the blocks that a donor lacks from disturbing its weights."""
    for module in network.modules():
        if callable(start := getattr(module, "start_as_identity", None)):
            start()


def _layers(module: nn.Module) -> list[nn.Conv2d | nn.BatchNorm2d]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]

"""Networks by name."""

import difflib
import inspect
from collections.abc import Callable
from typing import Any

import timm
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from oculi.errors import OculiError
from oculi.networks.disc_locator import DiscLocator
from oculi.networks.timm_classifier import SHUFFLENETS, ShuffleNet, TimmClassifier
from oculi.networks.transfer import load_mobilenet
from oculi.networks.wha_net import WHANet

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {"wha-net": WHANet, "disc-locator": DiscLocator}


def build_network(
    name: str, *, classes: int, size: int, options: dict[str, Any], pretrained: bool = False
) -> nn.Module:
    """Build a network for square inputs of `size`. `pretrained` downloads ImageNet weights."""
    if name not in ARCHITECTURES:
        if options:
            raise OculiError(f"{name} takes no options.")
        return _borrowed_network(name, classes=classes, size=size, pretrained=pretrained)
    accepted = inspect.signature(ARCHITECTURES[name]).parameters
    shape = {key: value for key, value in {"classes": classes, "size": size}.items() if key in accepted}
    valid = [key for key in accepted if key not in shape]
    if unknown := [key for key in options if key not in valid]:
        raise OculiError(f"{name} has no option '{unknown[0]}'. It has: {', '.join(valid) or 'none'}.")
    network = ARCHITECTURES[name](**shape, **options)
    if pretrained:
        load_mobilenet(network)
    return network


def _borrowed_network(name: str, *, classes: int, size: int, pretrained: bool) -> nn.Module:
    if name in SHUFFLENETS:
        return ShuffleNet(name, classes=classes, pretrained=pretrained)
    if timm.is_model(name):
        return TimmClassifier(name, classes=classes, size=size, pretrained=pretrained)
    similar = difflib.get_close_matches(name, [*ARCHITECTURES, *SHUFFLENETS, *timm.list_models()])
    hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
    raise OculiError(f"No architecture '{name}'. Choose {', '.join(ARCHITECTURES)} or a timm network.{hint}")


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_multiply_adds(network: nn.Module, *inputs: torch.Tensor) -> int:
    """Of convolutions and matrix products, which is what the papers call FLOPs."""
    with FlopCounterMode(display=False) as counter:
        network.eval()(*inputs)
    return counter.get_total_flops() // 2

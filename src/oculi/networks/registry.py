"""Networks by name."""

import difflib
import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from oculi.core.errors import OculiError
from oculi.models.scans import ScanPreprocessing
from oculi.networks.concatenation import Concatenation
from oculi.networks.disc_locator import DiscLocator
from oculi.networks.mod_net import MODNet
from oculi.networks.resnet_transfer import load_resnet
from oculi.networks.timm_classifier import SHUFFLENETS, ShuffleNet, TimmClassifier
from oculi.networks.transfer import load_mobilenet
from oculi.networks.wha_net import WHANet

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "wha-net": WHANet,
    "disc-locator": DiscLocator,
    "mod-net": MODNet,
    "concatenation": Concatenation,
}


def build_network(
    name: str,
    *,
    classes: int,
    size: int,
    options: dict[str, Any],
    volume: ScanPreprocessing | None = None,
    pretrained: bool = False,
    weights: Path | None = None,
) -> nn.Module:
    """Build a network for square images of `size` and, if it takes one, a `volume`.

    `pretrained` downloads ImageNet weights. MOD-Net can take them from a file of `weights` instead.
    """
    if weights and name != "mod-net":
        raise OculiError(
            "Only mod-net starts from a file of ResNet weights. To fine-tune a model, use --from."
        )
    build = ARCHITECTURES.get(name) or _borrowed_network(name)
    accepted = inspect.signature(build).parameters
    volume = volume or ScanPreprocessing()
    known = {"classes": classes, "size": size, "scans": volume.shape, "branches": volume.branches}
    shape = {
        key: value for key, value in (known | {"pretrained": pretrained}).items() if key in accepted
    }
    valid = [key for key in accepted if key not in shape]
    if unknown := [key for key in options if key not in valid]:
        raise OculiError(
            f"{name} has no option '{unknown[0]}'. It has: {', '.join(valid) or 'none'}."
        )
    network = build(**shape, **options)
    if isinstance(network, MODNet) and (pretrained or weights):
        load_resnet(network, weights)
    elif pretrained and "pretrained" not in accepted:
        load_mobilenet(network)
    return network


def _borrowed_network(name: str) -> Callable[..., nn.Module]:
    if name in SHUFFLENETS:
        return partial(ShuffleNet, name)
    if timm.is_model(name):
        return partial(TimmClassifier, name)
    similar = difflib.get_close_matches(name, [*ARCHITECTURES, *SHUFFLENETS, *timm.list_models()])
    hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
    raise OculiError(
        f"No architecture '{name}'. Choose {', '.join(ARCHITECTURES)} or a timm network.{hint}"
    )


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_multiply_adds(network: nn.Module, *inputs: torch.Tensor) -> int:
    """Of convolutions and matrix products, which is what the papers call FLOPs."""
    with FlopCounterMode(display=False) as counter:
        network.eval()(*inputs)
    return counter.get_total_flops() // 2

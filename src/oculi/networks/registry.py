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
from oculi.networks.classifier import Classifier
from oculi.networks.clinical_head import ClinicalHead
from oculi.networks.concatenation import Concatenation
from oculi.networks.disc_locator import DiscLocator
from oculi.networks.mod_net import MODNet
from oculi.networks.resnet_transfer import donor_for, load_resnet
from oculi.networks.timm_classifier import SHUFFLENETS, ShuffleNet, TimmClassifier
from oculi.networks.transfer import load_mobilenet
from oculi.networks.weights_file import load_into_timm_network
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
    clinical_features: int = 0,
    pretrained: bool = False,
    weights: Path | None = None,
) -> nn.Module:
    """Build one of Oculi's networks, or any of timm's.

    Args:
        name: The architecture.
        classes: How many logits it gives.
        size: The side of its square images.
        options: The architecture's own settings. An unknown one is an error.
        volume: What it sees of a volume, if it takes one.
        clinical_features: The length of an encoded clinical history, if it takes one.
        pretrained: Download ImageNet weights to start from.
        weights: A file to start from instead, for MOD-Net or a timm network.

    >>> count_parameters(build_network("test_resnet", classes=3, size=64, options={})) < 1e6
    True
    """
    build = ARCHITECTURES.get(name) or _borrowed_network(name)
    if weights and name != "mod-net" and not timm.is_model(name):
        raise OculiError(
            f"{name} cannot start from a file of weights. Name the file's network with --arch: "
            "mod-net, or any of timm's. To fine-tune an Oculi model, use --from."
        )
    volume = volume or ScanPreprocessing()
    offered = {
        "num_classes": classes,
        "size": size,
        "slices": volume.slices,
        "scans": volume.shape,
        "branches": volume.branches,
        "pretrained": pretrained and not weights,
    }
    accepted = inspect.signature(build).parameters
    valid = [key for key in accepted if key not in offered]
    if unknown := [key for key in options if key not in valid]:
        raise OculiError(
            f"{name} has no option '{unknown[0]}'. It has: {', '.join(valid) or 'none'}."
        )
    network = build(**{key: offered[key] for key in offered if key in accepted}, **options)

    if isinstance(network, MODNet) and (pretrained or weights):
        load_resnet(network, weights)
    elif weights:
        load_into_timm_network(network.body, weights)
    elif pretrained and "pretrained" not in accepted:
        load_mobilenet(network)
    if clinical_features and isinstance(network, Classifier):
        network.clinical_head = ClinicalHead(clinical_features, num_classes=classes)
    return network


def has_imagenet_weights(name: str, options: dict[str, Any]) -> bool:
    """Whether `pretrained` can work for this network. Nothing is downloaded to find out.

    >>> has_imagenet_weights("resnet18", {}), has_imagenet_weights("wha-net", {"plan": "paper"})
    (True, False)
    """
    if name == "wha-net":
        return options.get("plan") == "mobilenet"
    if name == "mod-net":
        return options.get("width", 64) == 64 and bool(donor_for(options.get("blocks", [3])))
    if name in ARCHITECTURES or name in SHUFFLENETS:
        return True
    return timm.is_model_pretrained(name)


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

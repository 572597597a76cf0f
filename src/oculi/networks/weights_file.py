"""Weights from a user's file, such as a RETFound checkpoint. No code in the file is ever run."""

import argparse
import importlib
import pickle
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from oculi.core.errors import OculiError

Weights = dict[str, Tensor]

_SECTIONS = ("state_dict_ema", "model_ema", "teacher", "model", "state_dict", "model_state_dict")
"""Where training scripts put the weights, beside the optimizer's state and their settings."""
_WRAPPERS = ("module.", "_orig_mod.", "model.", "backbone.")
"""What they put before each name."""


def read_weights(file: Path) -> Weights:
    """The tensors of a safetensors or PyTorch file, by name, with fractions as float32."""
    content = _load(file)
    while isinstance(content, dict):
        section = next((key for key in _SECTIONS if isinstance(content.get(key), dict)), None)
        if section is None:
            break
        content = content[section]
    named = content.items() if isinstance(content, dict) else []
    weights = {
        _unwrapped(str(name)): item.float() if item.is_floating_point() else item
        for name, item in named
        if isinstance(item, Tensor)
    }
    if not weights:
        raise OculiError(f"{file} holds no weights by name. Save the network's state_dict().")
    return weights


def load_into_timm_network(network: Any, file: Path) -> None:
    """Fill every layer but the classifier. What else the file holds, such as a decoder, is ignored.

    Raise OculiError if any layer would be left as it was, since it would then train from scratch.
    """
    weights = read_weights(file)
    own = network.state_dict()
    # timm's own conversion renames the original authors' layers, and resizes position embeddings.
    source = importlib.import_module(type(network).__module__)
    if convert := getattr(source, "checkpoint_filter_fn", None):
        try:
            weights = convert(weights, network)
        except (AssertionError, AttributeError, KeyError, RuntimeError, ValueError):
            raise OculiError(f"{file} is of another network. Name its own with --arch.") from None
    if "fc_norm.weight" not in own:  # a ViT that pools its patches has this name for its last norm
        weights = {name.replace("fc_norm.", "norm."): item for name, item in weights.items()}

    classifiers = network.pretrained_cfg.get("classifier") or ()
    classifiers = (classifiers,) if isinstance(classifiers, str) else classifiers
    head = tuple(f"{name}." for name in classifiers)
    wanted = [name for name in own if not name.startswith(head)]
    fitting = {
        name: weights[name]
        for name in wanted
        if name in weights and weights[name].shape == own[name].shape
    }
    missing = [name for name in wanted if name not in fitting and own[name].is_floating_point()]
    if missing:
        raise OculiError(
            f"{file} is of another network: {len(missing)} of this one's {len(wanted)} tensors, "
            f"such as '{missing[0]}', are absent or of another shape. Name its own with --arch."
        )
    network.load_state_dict(fitting, strict=False)


def _load(file: Path) -> object:
    try:
        with file.open("rb") as stream:
            is_safetensors = stream.read(9)[8:] == b"{"  # a length, and then a header in JSON
        if is_safetensors:
            return safetensors.torch.load_file(file)
        # A Namespace only holds values. MAE and RETFound keep their settings in one.
        with torch.serialization.safe_globals([argparse.Namespace]):
            return torch.load(file, map_location="cpu", weights_only=True)
    except OSError as error:
        raise OculiError(f"{file}: {error.strerror}.") from None
    except pickle.UnpicklingError:
        raise OculiError(
            f"{file} is not a file of plain weights. If it holds Python objects, loading them "
            "could run code: ask its author for the state_dict() alone, or for safetensors."
        ) from None
    except (safetensors.SafetensorError, RuntimeError, EOFError, ValueError, LookupError):
        raise OculiError(f"{file} is damaged, or is not a safetensors or PyTorch file.") from None


def _unwrapped(name: str) -> str:
    while name.startswith(_WRAPPERS):
        name = name.partition(".")[2]
    return name

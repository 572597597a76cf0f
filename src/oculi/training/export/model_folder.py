"""A trained network to a model folder."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import SEEN
from oculi.models.folder import CARD, SPEC, WEIGHTS, ModelFolder
from oculi.models.runtime import Network
from oculi.models.spec import GRAPH, ModelSpec
from oculi.networks.registry import build_network
from oculi.training.export.card import write_card
from oculi.training.export.onnx_graph import to_onnx


def save_model(
    folder: Path,
    info: ModelSpec,
    network: nn.Module,
    graph: nn.Module,
    example: dict[str, Tensor],
    *,
    outputs: tuple[str, ...],
    seen: bytes,
) -> ModelFolder:
    """Write the folder, which appears only once its graph has been seen to agree with torch."""
    draft = folder.with_name(folder.name + ".partial")
    draft.mkdir(exist_ok=True)
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    files = {
        GRAPH: to_onnx(graph.eval(), example, outputs),
        WEIGHTS: safetensors.torch.save(weights),
        SEEN: seen,
    }
    for name, content in files.items():
        (draft / name).write_bytes(content)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    info = info.model_copy(update={"files": hashes})
    (draft / SPEC).write_text(info.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (draft / CARD).write_text(write_card(info), encoding="utf-8")

    [actual] = Network(ModelFolder(draft, info))(
        [{name: item.numpy() for name, item in example.items()}]
    )
    with torch.no_grad():
        for name, expected in zip(outputs, graph(**example), strict=True):
            if not np.allclose(actual[name], expected.numpy(), rtol=1e-2, atol=1e-2):
                raise OculiError(
                    f"The exported graph's '{name}' differs from torch's, so it was not kept."
                )
    draft.replace(folder)
    return ModelFolder(folder, info)


def load_network(model: ModelFolder) -> nn.Module:
    """The torch network of a model folder."""
    info = model.spec
    network = build_network(
        info.architecture,
        classes=len(info.classes),
        size=info.preprocessing.size,
        volume=info.preprocessing.volume,
        options=info.options,
    )
    network.load_state_dict(safetensors.torch.load(model.read(WEIGHTS)))
    return network.eval()

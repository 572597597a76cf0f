"""A trained network to a model folder."""

import hashlib
import logging
import warnings
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from oculi.errors import OculiError
from oculi.inference.model_folder import CARD, GRAPH, INFO, WEIGHTS, ModelFolder, ModelInfo
from oculi.inference.runtime import open_network
from oculi.networks.registry import build_network
from oculi.training.card import write_card


def save_model(
    folder: Path,
    info: ModelInfo,
    network: nn.Module,
    graph: nn.Module,
    example: dict[str, Tensor],
    outputs: tuple[str, ...],
) -> ModelFolder:
    """Write the folder, which appears only once its graph has been seen to agree with torch."""
    draft = folder.with_name(folder.name + ".partial")
    draft.mkdir(exist_ok=True)
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    (draft / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    (draft / GRAPH).write_bytes(to_onnx(graph.eval(), example, outputs))
    hashes = {name: hashlib.sha256((draft / name).read_bytes()).hexdigest() for name in (GRAPH, WEIGHTS)}
    info = info.model_copy(update={"files": hashes})
    (draft / INFO).write_text(info.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (draft / CARD).write_text(write_card(info), encoding="utf-8")

    actual = open_network(ModelFolder(draft, info))(**{name: item.numpy() for name, item in example.items()})
    with torch.no_grad():
        for name, expected in zip(outputs, graph(**example), strict=True):
            if not np.allclose(actual[name], expected.numpy(), rtol=1e-2, atol=1e-2):
                raise OculiError(f"The exported graph's '{name}' differs from torch's, so it was not kept.")
    draft.replace(folder)
    return ModelFolder(folder, info)


def to_onnx(graph: nn.Module, example: dict[str, Tensor], outputs: tuple[str, ...]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph, (), kwargs=example, input_names=list(example), output_names=outputs, opset_version=20, verbose=False
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, which names folders on the trainer's computer.
    for item in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        item.ClearField("metadata_props")
    model.graph.ClearField("value_info")
    return model.SerializeToString()


def load_network(model: ModelFolder) -> nn.Module:
    """The torch network of a model folder."""
    info = model.info
    network = build_network(
        info.architecture, classes=len(info.classes), size=info.preprocessing.size, options=info.options
    )
    network.load_state_dict(safetensors.torch.load(model.read(WEIGHTS)))
    return network.eval()

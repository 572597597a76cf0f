"""A trained network to a model folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.utils.data import default_collate

from oculi.core.errors import OculiError
from oculi.datasets.fingerprints import SEEN
from oculi.models.folder import CARD, SPEC, WEIGHTS, ModelFolder
from oculi.models.runtime import Network, Tensors
from oculi.models.spec import GRAPH, ModelSpec
from oculi.networks.registry import build_network
from oculi.training.export.card import write_card
from oculi.training.export.onnx_graph import to_onnx


def save_model(
    folder: Path,
    spec: ModelSpec,
    network: nn.Module,
    graph: nn.Module,
    examples: list[Tensors],
    *,
    outputs: tuple[str, ...],
    seen: bytes,
    locator: ModelFolder | None = None,
    int8_cases: Sequence[Tensors] = (),
) -> ModelFolder:
    """Write the folder, which appears only once its graph has been seen to agree with torch.

    Args:
        folder: Where the model goes. It must not exist yet.
        spec: All of `model.json` but the hashes and the locator.
        network: The trained network, whose weights are kept for fine-tuning.
        graph: That network, wrapped as prediction runs it.
        examples: The inputs of two or more cases, to export and check the graph with.
        outputs: The names of the graph's outputs.
        seen: The fingerprints of the training pictures.
        locator: The locator that cut the training crops, which is copied into the folder.
        int8_cases: If given, the checked graph is turned to integers, by its values on these.
    """
    draft = folder.with_name(folder.name + ".partial")
    draft.mkdir(exist_ok=True)
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    files = {
        GRAPH: to_onnx(graph.eval(), default_collate(examples), outputs),
        WEIGHTS: safetensors.torch.save(weights),
        SEEN: seen,
    }
    model = _write(draft, spec, files, locator)
    _check_export(Network(model), graph, examples, outputs)
    if int8_cases:
        from oculi.training.export.int8 import to_int8  # few runs need the quantizer

        model = _write(draft, spec, files | {GRAPH: to_int8(files[GRAPH], int8_cases)}, locator)
    draft.replace(folder)
    return ModelFolder(folder, model.spec)


def _write(
    folder: Path, spec: ModelSpec, files: dict[str, bytes], locator: ModelFolder | None
) -> ModelFolder:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    used, locator_files = locator.as_locator() if locator else (None, {})
    spec = spec.model_copy(update={"files": hashes, "locator": used})
    for name, content in (files | locator_files | {SPEC: spec.to_json()}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / CARD).write_text(write_card(spec), encoding="utf-8")
    return ModelFolder(folder, spec)


@torch.no_grad()
def _check_export(
    exported: Network, graph: nn.Module, examples: list[Tensors], outputs: tuple[str, ...]
) -> None:
    """Raise unless the exported graph answers as torch does, for a batch and for a single case."""
    expected = dict(zip(outputs, graph(**default_collate(examples)), strict=True))
    for cases in (examples, examples[:1]):
        for row, actual in enumerate(exported(cases)):
            for name in outputs:
                if not np.allclose(actual[name], expected[name][row].numpy(), rtol=1e-2, atol=1e-2):
                    raise OculiError(
                        f"The exported graph's '{name}' differs from torch's, so it was not kept."
                    )


def load_network(model: ModelFolder) -> nn.Module:
    """The torch network of a model folder."""
    info = model.spec
    network = build_network(
        info.architecture,
        classes=len(info.classes),
        size=info.preprocessing.size,
        volume=info.preprocessing.volume,
        clinical_features=info.preprocessing.clinical_features,
        options=info.options,
    )
    network.load_state_dict(safetensors.torch.load(model.read(WEIGHTS)))
    return network.eval()

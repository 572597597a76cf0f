"""ONNX Runtime, with its telemetry off. It is never imported before this module."""

import os

# Official builds report usage unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from oculi.core.arrays import Floats
from oculi.models.folder import ModelFolder
from oculi.models.spec import GRAPH

onnxruntime.disable_telemetry_events()  # for a program that loaded it before Oculi

Tensors = dict[str, Floats]
"""One case's inputs or outputs by name, with no batch axis."""

LARGE_NETWORK = 20e6
"""Repacking more parameters than this costs more than it saves on a few cases."""


class Network:
    """A model's graph. It may be called from several threads at once.

    >>> from oculi.models.folder import open_model
    >>> network = Network(open_model("disc-locator"))
    >>> image = np.zeros((3, 96, 96), np.float32)
    >>> [outputs["cells"].shape for outputs in network([{"image": image}])]
    [(5, 12, 12)]
    """

    def __init__(self, model: ModelFolder) -> None:
        with ThreadPoolExecutor(1) as pool:
            checked = pool.submit(model.check, GRAPH)
            try:
                self._session = _open_session(model)
            finally:
                checked.result()
        self._outputs = [output.name for output in self._session.get_outputs()]
        shapes = {item.name: item.shape for item in self._session.get_inputs()}
        self._has_batch_axis = len(shapes["image"]) == 4  # graphs of model format 1 take one case

    def __call__(self, cases: Sequence[Tensors]) -> list[Tensors]:
        """Each case's outputs, in order."""
        if not self._has_batch_axis or not cases:
            return [self._run(case) for case in cases]
        outputs = self._run({name: np.stack([case[name] for case in cases]) for name in cases[0]})
        return [{name: batch[row] for name, batch in outputs.items()} for row in range(len(cases))]

    def _run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))


def _open_session(model: ModelFolder) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if model.spec.parameters > LARGE_NETWORK:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    providers = ["CPUExecutionProvider"]
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # or it misses the CUDA libraries that pip installed
        providers.insert(0, "CUDAExecutionProvider")
    return onnxruntime.InferenceSession(model.path / GRAPH, options, providers=providers)

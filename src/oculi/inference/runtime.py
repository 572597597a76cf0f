"""ONNX Runtime, with its telemetry off. No other module imports it."""

import os

# Official builds report usage unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import onnxruntime

from oculi.inference.model_folder import GRAPH, ModelFolder
from oculi.inference.preprocessing import Floats

onnxruntime.disable_telemetry_events()  # for a program that loaded it before Oculi

Network = Callable[..., dict[str, Floats]]
"""Named inputs to named outputs, each for one case and without a batch axis."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_network(model: ModelFolder) -> Network:
    """Load a model's graph. The result may be called from several threads at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if model.info.parameters > 20e6:  # repacking that many weights costs more than it saves on a few cases
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    available = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
    with ThreadPoolExecutor(1) as pool:
        checked = pool.submit(model.check, GRAPH)
        try:
            session = onnxruntime.InferenceSession(model.path / GRAPH, options, providers=providers)
        finally:
            checked.result()
    names = [output.name for output in session.get_outputs()]

    def run(**inputs: Floats) -> dict[str, Floats]:
        return dict(zip(names, session.run(names, inputs), strict=True))

    return run

"""A convolutional graph in 8-bit integers, which a CPU runs about twice as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from oculi.models.runtime import Tensors  # first, since it turns ONNX Runtime's telemetry off

from onnxruntime import quantization  # isort: skip


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, cases: Iterable[Tensors]) -> None:
        self._batches = ({name: item[None] for name, item in case.items()} for case in cases)

    def get_next(self) -> Tensors | None:
        return next(self._batches, None)


def to_int8(graph: bytes, cases: Iterable[Tensors]) -> bytes:
    """Each layer's range is the one that it shows on `cases`.

    The last convolution and all that follows it stay in floats, so the outputs are not in steps.
    """
    model = onnx.load_from_string(graph)
    nodes = list(model.graph.node)
    last = max(place for place, node in enumerate(nodes) if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "float.onnx"
        result = Path(folder) / "int8.onnx"
        source.write_bytes(graph)
        logging.disable(logging.WARNING)  # it advises the root logger of steps that are optional
        try:
            quantization.quantize_static(
                source,
                result,
                _Samples(cases),
                op_types_to_quantize=["Conv", "Add", "Clip", "Resize"],
                nodes_to_exclude=[node.name for node in nodes[last:]],
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                per_channel=True,
                reduce_range=True,  # with all 8 bits, sums overflow on CPUs that lack VNNI
            )
        finally:
            logging.disable(logging.NOTSET)
        return result.read_bytes()

"""A torch module to an ONNX graph."""

import logging
import warnings

import torch
from torch import Tensor, nn


def to_onnx(graph: nn.Module, example: dict[str, Tensor], outputs: tuple[str, ...]) -> bytes:
    """A graph that takes any number of cases. `example` is a batch of two or more.

    The exporter would take a batch of one to be fixed.
    """
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph,
            (),
            kwargs=example,
            dynamic_shapes={name: {0: "batch"} for name in example},
            input_names=list(example),
            output_names=outputs,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, which names folders on the trainer's computer.
    for item in (
        model.graph,
        *model.graph.node,
        *model.graph.input,
        *model.graph.output,
        *model.graph.initializer,
    ):
        item.ClearField("metadata_props")
    model.graph.ClearField("value_info")
    return model.SerializeToString()

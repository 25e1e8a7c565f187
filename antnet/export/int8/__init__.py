"""A graph's layers in 8-bit integers. A photo's scores never depend on the rest of its batch."""

from collections.abc import Sequence

import onnx_ir as ir

from antnet.arrays import Pixels
from antnet.export.int8.convolutions import Convolutions
from antnet.export.int8.dense import quantise_dense
from antnet.export.int8.editor import Editor
from antnet.export.int8.observation import observe


def quantise(model: ir.Model, layers: Sequence[ir.Node], examples: Sequence[Pixels]) -> None:
    """`layers` are of the kinds Conv, Gemm and MatMul, with constant weights."""
    seen = observe(model, layers, examples)
    editor = Editor(model)
    convolutions = Convolutions(editor)
    for node in list(model.graph):
        if node not in seen:
            convolutions.carry_through(node)
        elif node.op_type == "Conv":
            convolutions.quantise(node, seen.pop(node))
        else:
            quantise_dense(editor, node, seen.pop(node))
    editor.finish()

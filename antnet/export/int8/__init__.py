"""A graph's layers in 8-bit integers. A photo's scores never depend on the rest of its batch."""

from collections.abc import Iterable, Sequence

import onnx_ir as ir

from antnet.arrays import Pixels
from antnet.export.int8.convolutions import Convolutions
from antnet.export.int8.dense import quantise_dense
from antnet.export.int8.editor import Editor
from antnet.export.int8.ranges import observe


def quantise(model: ir.Model, layers: Sequence[ir.Node], examples: Iterable[Pixels]) -> None:
    """`layers` are Conv, Gemm and MatMul nodes with constant weights. Only Conv needs examples."""
    ranges = observe(model, [node for node in layers if node.op_type == "Conv"], examples)
    editor = Editor(model)
    convolutions = Convolutions(editor)
    for node in list(model.graph):
        if node in ranges:
            convolutions.quantise(node, *ranges[node])
        elif node in layers:
            quantise_dense(editor, node)
        else:
            convolutions.carry_through(node)
    editor.finish()

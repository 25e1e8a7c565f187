"""Matrix products in 8 bits.

Each row of the input is rounded over its own range, as the graph runs. A fixed range would not
do for a transformer, in which a few tokens are many times larger than the rest.
"""

import numpy as np
import onnx_ir as ir

from antnet.export.int8.editor import Editor
from antnet.export.int8.weights import constant, rounded

_LAST_AXIS = np.array([-1])
_LEAST_SPAN = np.float32(1e-20)  # for a row of equal values


def quantise_dense(editor: Editor, node: ir.Node) -> None:
    """With x = low + span bytes / 255, the product is span (bytes w) / 255 + low sum(w)."""
    op, x, weights, bias = editor.op, node.inputs[0], constant(node, 1), constant(node, 2)
    assert weights is not None
    rows, steps = rounded(weights if node.attributes.get_int("transB") else weights.T)
    low = op("ReduceMin", x, _LAST_AXIS)
    span = op("Max", op("Sub", op("ReduceMax", x, _LAST_AXIS), low), _LEAST_SPAN)
    shares = op("Div", op("Sub", x, low), span)
    product = op(
        "MatMulInteger", op("QuantizeLinear", shares, np.float32(1 / 255), np.uint8(0)), rows.T
    )
    y = op("Mul", op("Mul", op("Cast", product, to=ir.DataType.FLOAT), steps / 255), span)
    y = op("Add", y, op("Mul", low, rows.sum(axis=1, dtype=np.float32) * steps))
    editor.replace(node.outputs[0], y if bias is None else op("Add", y, bias))

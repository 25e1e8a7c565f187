"""Matrix products in 8 bits.

Each row of the input is rounded over its own range, as the graph runs. A fixed range would not
do for a transformer, in which a few tokens are many times larger than the rest.
"""

import numpy as np
import onnx_ir as ir

from antnet.arrays import Floats
from antnet.export.int8.editor import Editor, constant
from antnet.export.int8.observation import Seen
from antnet.export.int8.weights import in_bytes

_BYTE = np.float32(1 / 255), np.uint8(0)  # the step and the zero that span 0 to 1
_LAST_AXIS = np.array([-1])
_LEAST_SPAN = np.float32(1e-20)  # for a row of equal values
_LEAST_SQUARE = 1e-3  # of the mean one, for an input that the examples leave idle


def quantise_dense(editor: Editor, node: ir.Node, seen: Seen) -> None:
    """With x = low + span bytes / 255, the product is span (bytes w) / 255 + low sum(w)."""
    op, x, weights, bias = editor.op, node.inputs[0], constant(node, 1), constant(node, 2)
    assert weights is not None
    weights = weights if node.attributes.get_int("transB") else weights.T
    if (moments := seen.moments()) is not None:
        gains = _evening_gains(weights, moments)
        x, weights, moments = op("Mul", x, gains), weights / gains, moments * np.outer(gains, gains)
    rows, steps = in_bytes(weights, moments)

    low = op("ReduceMin", x, _LAST_AXIS)
    span = op("Max", op("Sub", op("ReduceMax", x, _LAST_AXIS), low), _LEAST_SPAN)
    shares = op("QuantizeLinear", op("Div", op("Sub", x, low), span), *_BYTE)
    y = op("Cast", op("MatMulInteger", shares, rows.T), to=ir.DataType.FLOAT)
    y = op("Mul", y, op("Mul", span, steps / 255))  # in this order, the runtime fuses it
    y = op("Add", y, op("Mul", low, rows.sum(axis=1, dtype=np.float32) * steps))
    editor.replace(node.outputs[0], y if bias is None else op("Add", y, bias))


def _evening_gains(weights: Floats, moments: Floats) -> Floats:
    """For each input, so that it and its weights share any excess of size (SmoothQuant)."""
    of_weights, of_inputs = (
        squares + (_LEAST_SQUARE * squares.mean() or 1)
        for squares in (np.square(weights).mean(axis=0), moments.diagonal())
    )
    gains: Floats = (of_weights / of_inputs) ** 0.25
    return gains

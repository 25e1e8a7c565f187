"""A layer's weights, and their rounding."""

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from antnet.arrays import Floats

LARGEST = 127


def constant(node: ir.Node, index: int) -> Floats | None:
    """That input of the node, if it has one that is constant."""
    value = node.inputs[index] if index < len(node.inputs) else None
    return None if value is None or value.const_value is None else value.const_value.numpy()


def rounded(weights: Floats, least_step: Floats | float = 0) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers, and what one stands for in each output's row."""
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / LARGEST, least_step).astype(np.float32)
    steps[steps == 0] = 1
    return np.rint(rows / steps[:, None]).astype(np.int8).reshape(weights.shape), steps

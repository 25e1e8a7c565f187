"""What some layers meet, over a few photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx_ir as ir
from numpy.lib.stride_tricks import sliding_window_view
from onnx_ir.passes.common import RemoveUnusedNodesPass

from antnet.arrays import Floats, Pixels
from antnet.export.int8.editor import attributes, constant
from antnet.models.exported import INPUT, open_session

# A row is the inputs that one output is summed from: a token, or a convolution's window.
MOST_ROWS = 8192
LONGEST_ROW = 3072  # whose moments are worth their memory
LEAST_ROWS_FOR_AN_INPUT = 2

type Range = tuple[float, float]  # which includes zero


@dataclass
class Seen:
    inputs: Range = (0, 0)
    outputs: Range = (0, 0)
    rows: int = 0
    products: Floats | None = None

    def add(self, x: Floats, y: Floats, rows: Floats) -> None:
        """`rows` are of `x`, by group."""
        self.inputs, self.outputs = _widened(self.inputs, x), _widened(self.outputs, y)
        _, count, length = rows.shape
        if length <= LONGEST_ROW:
            products = rows.mT @ rows
            self.products = products if self.products is None else self.products + products
            self.rows += count

    def moments(self, group: int = 0) -> Floats | None:
        """The mean product of each two of a row's inputs, if there were enough rows to tell."""
        if self.products is None or self.rows < LEAST_ROWS_FOR_AN_INPUT * self.products.shape[1]:
            return None
        moments: Floats = self.products[group] / self.rows
        return moments


def observe(
    model: ir.Model, layers: Sequence[ir.Node], examples: Sequence[Pixels]
) -> dict[ir.Node, Seen]:
    seen = {layer: Seen() for layer in layers}
    if not layers:
        return seen
    names = [end.name for layer in layers for end in (layer.inputs[0], layer.outputs[0]) if end]
    watched = model.clone()
    values = ir.convenience.create_value_mapping(watched.graph)
    watched.graph.outputs[:] = [values[str(name)] for name in dict.fromkeys(names)]
    RemoveUnusedNodesPass()(watched)
    session = open_session(ir.to_proto(watched).SerializeToString())
    random = np.random.default_rng(0)
    for pixels in examples:
        found = session.run(names, {INPUT: pixels[None]})
        for layer, x, y in zip(layers, found[::2], found[1::2], strict=True):
            seen[layer].add(x, y, _some_rows(layer, x, MOST_ROWS // len(examples), random))
    return seen


def _widened(bounds: Range, values: Floats) -> Range:
    return min(bounds[0], float(values.min())), max(bounds[1], float(values.max()))


def _some_rows(layer: ir.Node, x: Floats, most: int, random: np.random.Generator) -> Floats:
    """By group, row and input."""
    settings = attributes(layer)
    rows = _windows(layer, x) if layer.op_type == "Conv" else x.reshape(1, 1, -1, x.shape[-1])
    places = rows.shape[:3]
    drawn: Floats = rows[np.unravel_index(random.permutation(np.prod(places))[:most], places)]
    return drawn.reshape(len(drawn), settings.get("group", 1), -1).swapaxes(0, 1)


def _windows(convolution: ir.Node, x: Floats) -> Floats:
    """By image, down and across, and then in the shape of a kernel."""
    settings, weights = attributes(convolution), constant(convolution, 1)
    assert weights is not None
    top, left, bottom, right = settings.get("pads", [0] * 4)
    strides, dilations = (settings.get(name, [1, 1]) for name in ("strides", "dilations"))
    padded = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)])
    reach = (np.array(weights.shape[2:]) - 1) * dilations + 1
    windows = sliding_window_view(padded, tuple(reach), axis=(2, 3))
    every = (slice(None, None, step) for step in (*strides, *dilations))
    return np.moveaxis(windows[:, :, *every], 1, 3)

"""The least and the greatest values that some layers meet, over a few photos."""

from collections.abc import Iterable, Sequence

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedNodesPass

from antnet.arrays import Pixels
from antnet.models.exported import INPUT, open_session

type Range = tuple[float, float]  # which includes zero


def observe(
    model: ir.Model, layers: Sequence[ir.Node], examples: Iterable[Pixels]
) -> dict[ir.Node, tuple[Range, Range]]:
    """Each layer's range of inputs, and of outputs."""
    if not layers:
        return {}
    names = [end.name for layer in layers for end in (layer.inputs[0], layer.outputs[0]) if end]
    watched = model.clone()
    values = ir.convenience.create_value_mapping(watched.graph)
    watched.graph.outputs[:] = [values[str(name)] for name in dict.fromkeys(names)]
    RemoveUnusedNodesPass()(watched)
    session = open_session(ir.to_proto(watched).SerializeToString())
    lows, highs = np.zeros((2, len(names)))
    for pixels in examples:
        found = session.run(names, {INPUT: pixels[None]})
        lows = np.minimum(lows, [array.min() for array in found])
        highs = np.maximum(highs, [array.max() for array in found])
    ranges = zip(lows.tolist(), highs.tolist(), strict=True)
    return {layer: (next(ranges), next(ranges)) for layer in layers}

"""Reading and changing an ONNX graph, a node at a time."""

from itertools import count
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass, TopologicalSortPass

from antnet.arrays import Floats

type Operand = ir.Value | NDArray[Any] | np.generic | None


def constant(node: ir.Node, index: int) -> Floats | None:
    """That input of the node, if it has one that is constant."""
    value = node.inputs[index] if index < len(node.inputs) else None
    return None if value is None or value.const_value is None else value.const_value.numpy()


def attributes(node: ir.Node) -> dict[str, Any]:
    return {name: attribute.value for name, attribute in node.attributes.items()}


class Editor:
    def __init__(self, model: ir.Model) -> None:
        self._model, self._graph = model, model.graph
        self._names = (f"int8_{number}" for number in count())

    def op(self, kind: str, *operands: Operand, **settings: Any) -> ir.Value:
        """Add a node. An array becomes a constant."""
        node = ir.node(kind, [self._value(each) for each in operands], settings)
        node.name, node.outputs[0].name = next(self._names), next(self._names)
        self._graph.append(node)
        return node.outputs[0]

    def replace(self, old: ir.Value, new: ir.Value) -> None:
        new.type, new.shape = old.type, old.shape
        old.name, new.name = new.name, old.name
        old.replace_all_uses_with(new, replace_graph_outputs=True)

    def finish(self) -> None:
        TopologicalSortPass()(self._model)
        RemoveUnusedNodesPass()(self._model)

    def _value(self, operand: Operand) -> ir.Value | None:
        if operand is None or isinstance(operand, ir.Value):
            return operand
        value = ir.val(next(self._names), const_value=ir.tensor(np.array(operand, order="C")))
        self._graph.register_initializer(value)
        return value

"""A fitted model as one graph, for all views."""

from copy import deepcopy

import onnx_ir as ir

from antnet.backbone.model import KIND, FittedModel
from antnet.export.int8.editor import constant
from antnet.export.trace import trace


class FittedSource:
    photos_at_once = 1
    int8_examples = 16

    def __init__(self, model: FittedModel) -> None:
        self._model = model

    def nets_for(self, view: str) -> list[str]:
        return [KIND]

    def graph(self, net: str) -> ir.Model:
        return trace(deepcopy(self._model.network).cpu(), self._model.shape)

    def int8_layers(self, graph: ir.Model) -> list[ir.Node]:
        """The backbone's alone, less its stem and depthwise convolutions, which suffer most."""
        layers = []
        for node in graph.graph:
            scopes = node.metadata_props.get("pkg.torch.onnx.name_scopes", "")
            axes = {"Conv": 4, "Gemm": 2, "MatMul": 2}.get(node.op_type)
            if axes and "features.trunk." in scopes:
                weights = constant(node, 1)
                if weights is not None and weights.ndim == axes and weights.shape[1] > 1:
                    layers.append(node)
        return layers[1:]

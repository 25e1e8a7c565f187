"""A run's nets as graphs, traced through the torch engine's layers."""

import re
from itertools import chain

import onnx_ir as ir
import torch
from torch import Tensor, nn

from antnet.engines.torch.devices import Device
from antnet.engines.torch.engine import TorchNet
from antnet.engines.torch.program import run_steps
from antnet.errors import AntnetError
from antnet.export.int8.editor import constant
from antnet.export.trace import trace
from antnet.files.atomic import sha256_of
from antnet.formats.deploy import embedding_blob
from antnet.formats.prototxt import read_net
from antnet.formats.transform import Transform
from antnet.paper.run import Run
from antnet.photos.decode import SHAPE


class RunSource:
    """The nets differ only in their weights, so one trace serves them all."""

    photos_at_once = 16
    int8_examples = 96

    def __init__(self, run: Run, fingerprint: str) -> None:
        self._run, self._trained = run, run.trained()
        self._require_unchanged(run.fingerprint(self._trained) == fingerprint)
        try:
            self._net = TorchNet(run.deploy, _Direct(torch.device("cpu")))
        except AntnetError as error:
            fault = re.sub(r"(;|, so) [^;,]*`--engine caffe`", "", str(error)).removesuffix(".")
            raise AntnetError(
                f"{fault}; only a net that the torch engine runs can be exported."
            ) from error
        self._traced = trace(_Deployed(run, self._net), SHAPE, self._weights())

    def nets_for(self, view: str) -> list[str]:
        return [training.name for training in self._trained if training.sees(view)]

    def graph(self, net: str) -> ir.Model:
        [training] = (training for training in self._trained if training.name == net)
        path = self._run.weights(training)
        self._net.load_weights(path)
        self._require_unchanged(sha256_of(path) == self._trained[training])
        model = self._traced.clone()
        graph = model.graph
        for value, tensor in zip(graph.inputs[1:], chain(*self._weights()), strict=True):
            value.const_value = ir.tensor(tensor.detach().numpy().copy(), name=value.name)
            graph.inputs.remove(value)
            graph.register_initializer(value)
        return model

    def int8_layers(self, graph: ir.Model) -> list[ir.Node]:
        """All with weights but the last, whose rounding nothing would average out."""
        layers = [node for node in graph.graph if node.op_type in {"Conv", "Gemm"}]
        return [node for node in layers[:-1] if constant(node, 1) is not None]

    def _require_unchanged(self, is_unchanged: bool) -> None:
        if not is_unchanged:
            raise AntnetError(f"{self._run.folder} is being trained; export it when that is done.")

    @torch.no_grad()
    def _weights(self) -> list[list[Tensor]]:
        blobs_of = self._net.network.parameters.of
        return [list(layer.prepare(blobs)) for layer, blobs in blobs_of.items()]


class _Direct(Device):
    """Leaves the method of each layer to whatever runs the graph."""

    wants_winograd = wants_weights_first = False


class _Deployed(nn.Module):
    """The transform, then the deploy net."""

    def __init__(self, run: Run, net: TorchNet) -> None:
        super().__init__()
        self._network = net.network
        blobs = "prob", embedding_blob(read_net(run.deploy), run.deploy)
        self._outputs = [net.network.value_of(blob) for blob in blobs]
        transform = Transform(**run.manifest.preprocessing["transform"])
        _, height, width = transform.output_shape(SHAPE)
        top, left = (SHAPE[1] - height) // 2, (SHAPE[2] - width) // 2
        self._window = ..., slice(top, top + height), slice(left, left + width)
        self.mean = nn.Buffer(torch.tensor(transform.mean(run.folder, SHAPE)[self._window]))
        self._scale = transform.scale

    def forward(self, pixels: Tensor, *weights: list[Tensor]) -> list[Tensor]:
        data = (pixels[self._window].float() - self.mean) * self._scale
        prepared = dict(zip(self._network.parameters.of, weights, strict=True))
        outputs = run_steps(self._network.steps, {"data": data}, prepared, self._outputs)
        return [output.flatten(1) for output in outputs]

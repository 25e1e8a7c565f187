"""The engine interface, on torch."""

from collections.abc import Sequence
from pathlib import Path

import torch

from antnet.arrays import Floats
from antnet.engines.torch.devices import Device, pick_device
from antnet.engines.torch.network import Network
from antnet.engines.torch.program import Prepared, Program
from antnet.engines.torch.solver import TorchSolver
from antnet.engines.torch.team import LeadingSolver, Team
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import TEST, NetState
from antnet.formats.prototxt import in_state, read_net
from antnet.formats.weights import read_weights, require_layers
from antnet.memory import keep_freed_memory


class TorchNet:
    def __init__(self, prototxt: Path, device: Device) -> None:
        net = in_state(read_net(prototxt, strict=True), NetState(phase=TEST))
        self.network = Network(net, device, data_shapes={})
        if len(self.network.inputs) != 1:
            raise AntnetError(f"{prototxt} is not a deploy net with one input.")
        self._programs: dict[tuple[str, ...], tuple[Program, Prepared]] = {}
        self._has_weights = not self.network.parameters.learnable

    def load_weights(self, path: Path) -> None:
        weights, parameters = read_weights(path), self.network.parameters
        require_layers(weights, (layer.spec.name for layer in parameters.of if layer.blobs), path)
        parameters.load(weights, path)
        self._programs.clear()
        self._has_weights = True

    @torch.no_grad()
    def forward(self, data: Floats, blobs: Sequence[str]) -> list[Floats]:
        network = self.network
        [(name, shape)] = network.inputs.items()
        if data.shape[1:] != shape[1:]:
            raise AntnetError(f"The net takes images of shape {shape[1:]}, not {data.shape[1:]}.")
        if not self._has_weights:
            network.parameters.fill(torch.Generator(network.device.place))
            self._has_weights = True
        with network.device.arithmetic():
            if (key := tuple(blobs)) not in self._programs:
                program = network.program(map(network.value_of, blobs))
                self._programs[key] = program, program.prepare()
            program, prepared = self._programs[key]
            feed = program.complete({name: torch.as_tensor(data, dtype=torch.float32)})
            return [output.float().numpy(force=True) for output in program.run(feed, prepared)]

    def close(self) -> None:
        self._programs.clear()


class TorchEngine:
    name = "torch"
    version = str(torch.__version__)

    def __init__(self, precision: str = "float32", *, leads_team: bool = False) -> None:
        keep_freed_memory()
        self.precision = precision
        self._device = pick_device(precision)
        self.device = self._device.name
        self._team = Team() if leads_team else None

    def net(self, prototxt: Path) -> TorchNet:
        return TorchNet(prototxt, self._device)

    def solver(self, prototxt: Path, folder: Path) -> TorchSolver:
        if self._team:
            return LeadingSolver(prototxt, folder, self.precision, self._team)
        return TorchSolver(prototxt, folder, self.precision)

    def close(self) -> None:
        if self._team:
            self._team.dismiss()

"""A training on torch, from Caffe's files and to Caffe's files."""

import os
import secrets
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from antnet.engines.torch.data import DataSource
from antnet.engines.torch.devices import Device, can_compile, pick_device
from antnet.engines.torch.gradients import gradients_for
from antnet.engines.torch.network import Network, is_training
from antnet.engines.torch.parameters import copy_blobs
from antnet.engines.torch.sgd import SGD
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import NetParameter, SolverParameter, SolverState
from antnet.formats.prototxt import read_solver, training_net
from antnet.formats.weights import read_state, read_weights, write_state, write_weights

IMAGES_THAT_REPAY_COMPILING = 1_000_000


class TorchSolver:
    def __init__(self, prototxt: Path, folder: Path, precision: str) -> None:
        settings = self._settings = read_solver(prototxt, strict=True)
        self._folder = folder
        self._net = training_net(settings, folder, strict=True)
        device = self._device = _device_for(settings, self._net, precision)
        self._sources = [
            DataSource(spec, folder, device, training=is_training(spec, self._net))
            for spec in self._net.layer
            if spec.type == "Data"
        ]
        shapes = {top: shape for source in self._sources for top, shape in source.shapes.items()}
        network = Network(self._net, device, shapes)
        if network.inputs != shapes or len({source.batch_size for source in self._sources}) != 1:
            raise AntnetError(
                "To train on torch, all inputs must be Data layers of one batch size."
            )

        self.seed = settings.random_seed if settings.random_seed >= 0 else secrets.randbits(32)
        self._random = torch.Generator(device.place)
        self.parameters = network.parameters
        self.parameters.fill(self._random_for(moment=0))
        self.sgd = SGD(settings, self.parameters.learnable, device)
        self._gradients = gradients_for(network)
        self.device = device.name
        self.iteration = 0
        self.parameter_count = sum(each.tensor.numel() for each in self.parameters.learnable)

    def _random_for(self, moment: int) -> torch.Generator:
        """Draws depend on the seed and the iteration alone, so a snapshot needs no random state."""
        mixed = np.random.SeedSequence([self.seed, moment]).generate_state(1, np.uint64)
        return self._random.manual_seed(int(mixed[0]))

    def step(self, count: int) -> float:
        passes = self._settings.iter_size
        images = passes * self._sources[0].batch_size
        losses = []
        with self._device.arithmetic(tuned=True):
            for _ in range(count):
                random = self._random_for(moment=self.iteration + 1)
                feed = {}
                for source in self._sources:
                    feed.update(source.read(self.iteration * images, images, random))
                feed = self._gradients.program.complete(feed, passes, random)
                losses.append(self._gradients(feed))
                self.sgd.update(self.iteration)
                self.iteration += 1
        return torch.stack(losses).mean().item() / passes

    def snapshot(self, weights: Path, state: Path) -> None:
        blobs = {
            layer.spec.name: [tensor.numpy(force=True) for tensor in tensors]
            for layer, tensors in self.parameters.of.items()
            if tensors
        }
        write_weights(weights, self._net, blobs)
        named = Path(os.path.relpath(weights.resolve(), self._folder.resolve())).as_posix()
        head = SolverState(
            iter=self.iteration, learned_net=named, current_step=self.sgd.current_step
        )
        write_state(state, head, (tensor.numpy(force=True) for tensor in self.sgd.history))

    def restore(self, state: Path) -> None:
        saved, history = read_state(state)
        copy_blobs(history, self.sgd.history, str(state))
        del history
        if saved.HasField("learned_net"):
            self.load_weights(self._folder / saved.learned_net)
        self.iteration, self.sgd.current_step = saved.iter, saved.current_step

    def load_weights(self, path: Path) -> None:
        self.parameters.load(read_weights(path), path)

    def close(self) -> None:
        for source in self._sources:
            source.close()
        if self._device.compiles:  # torch compiles one function only a few times
            torch.compiler.reset()


def _device_for(settings: SolverParameter, net: NetParameter, precision: str) -> Device:
    wants_cpu = settings.solver_mode == settings.CPU
    device = pick_device(precision, gpu=None if wants_cpu else settings.device_id)
    batch = max((spec.data_param.batch_size for spec in net.layer), default=0)
    is_long = settings.max_iter * settings.iter_size * batch >= IMAGES_THAT_REPAY_COMPILING
    compiles = device.is_cuda and device.bf16 and is_long and can_compile(device.place)
    return replace(device, compiles=compiles)

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

from antnet.engines.torch.devices import Device
from antnet.formats.database import DatabaseWriter, serialise
from antnet.formats.weights import read_weights, write_mean
from antnet.paper.build import Settings, build_run
from antnet.paper.run import GENERAL, Run
from tests.support import edit

NET = """
layer { name: "data" type: "Data" top: "data" top: "label"
  transform_param { mean_file: "mean" scale: 0.02 }
  data_param { source: "db" backend: LMDB batch_size: 4 } }
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
  param { lr_mult: 1 } param { lr_mult: 2 decay_mult: 0 }
  convolution_param { num_output: 6 kernel_size: 3 weight_filler { type: "msra" } } }
layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
layer { name: "pool" type: "Pooling" bottom: "conv" top: "pool"
  pooling_param { kernel_size: 3 stride: 2 } }
layer { name: "norm" type: "LRN" bottom: "pool" top: "norm" lrn_param { alpha: 0.1 } }
layer { name: "hidden" type: "InnerProduct" bottom: "norm" top: "hidden"
  inner_product_param { num_output: 8 weight_filler { type: "xavier" } } }
layer { name: "drop" type: "Dropout" bottom: "hidden" top: "hidden"
  dropout_param { dropout_ratio: 0 } }
layer { name: "scores" type: "InnerProduct" bottom: "hidden" top: "scores"
  inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" }
"""
SOLVER = """
net: "net.prototxt" random_seed: 1 max_iter: 8 momentum: 0.9 weight_decay: 0.01 base_lr: 0.003
lr_policy: "multistep" stepvalue: 2 stepvalue: 5 gamma: 0.5 snapshot_prefix: "net"
"""
POLICY = r"lr_policy.*gamma: 0.5"
TWINS = """
layer { name: "a" type: "InnerProduct" bottom: "hidden" top: "a" param { name: "w" lr_mult: 3 }
  inner_product_param { num_output: 8 weight_filler { type: "xavier" } } }
layer { name: "b" type: "InnerProduct" bottom: "a" top: "b" param { name: "w" }
  inner_product_param { num_output: 8 } }
layer { name: "second" type: "SoftmaxWithLoss" bottom: "b" bottom: "label"
  loss_weight: 0.3 top: "2" }
layer { name: "idle" type: "InnerProduct" bottom: "b" top: "idle"
  inner_product_param { num_output: 2 weight_filler { type: "gaussian" } } }
layer { name: "skipped" type: "Sigmoid" bottom: "b" top: "s" include { min_level: 1 } }
layer { name: "loss" """

# Each is a list of edits to the solver, and a list of edits to the net.
VARIANTS = {
    "multistep": ([], []),
    "fixed": ([(POLICY, 'lr_policy: "fixed"')], []),
    "step": ([(POLICY, 'lr_policy: "step" stepsize: 2 gamma: 0.5')], []),
    "exp": ([(POLICY, 'lr_policy: "exp" gamma: 0.7')], []),
    "inv": ([(POLICY, 'lr_policy: "inv" gamma: 0.6 power: 0.75')], []),
    "poly": ([(POLICY, 'lr_policy: "poly" power: 2')], []),
    "sigmoid": ([(POLICY, 'lr_policy: "sigmoid" gamma: -1 stepsize: 3')], []),
    "one multistep at a time": ([("stepvalue: 5", "stepvalue: 2 stepvalue: 2")], []),
    "L1": ([("0.01", '0.1 regularization_type: "L1"')], []),
    "clipping summed passes": ([("momentum", "iter_size: 3 clip_gradients: 2 momentum")], []),
    "ignored labels in passes": (
        [("momentum", "iter_size: 2 momentum")],
        [('top: "loss"', 'top: "loss" loss_param { ignore_label: 0 }')],
    ),
    "a frozen blob": ([], [("lr_mult: 1", "lr_mult: 0")]),
    "shared blobs, two losses, an idle layer": ([], [('layer { name: "loss" ', TWINS)]),
    "mean values, round the end": (
        [],
        [('mean_file: "mean"', "mean_value: [90, 120, 150]"), ("batch_size: 4", "batch_size: 7")],
    ),
    "a central crop": ([], [("transform_param {", "phase: TEST transform_param { crop_size: 8")]),
}


@dataclass
class Tiny:
    """A small net, with 24 random colour images of three classes."""

    folder: Path
    images: np.ndarray

    def __post_init__(self):
        self.net, self.solver = self.folder / "net.prototxt", self.folder / "solver.prototxt"

    def vary(self, variant):
        for path, edits in zip((self.solver, self.net), VARIANTS[variant], strict=True):
            for old, new in edits:
                edit(path, old, new)

    def train(self, engine, steps, save, start=None):
        """Go on from the snapshot `start`. Give the mean loss."""
        solver = engine.solver(self.solver, self.folder)
        if start:
            solver.restore(self.folder / f"{start}.solverstate")
        loss = solver.step(steps) if steps else None
        solver.snapshot(self.folder / f"{save}.caffemodel", self.folder / f"{save}.solverstate")
        solver.close()
        return loss

    def weights(self, name):
        layers = read_weights(self.folder / f"{name}.caffemodel")
        return np.concatenate([blob.ravel() for blobs in layers.values() for blob in blobs])

    def gap(self, first, second, start):
        """How far apart two snapshots are, as a share of the distance that the first has moved."""
        first, second, start = map(self.weights, (first, second, start))
        return np.linalg.norm(first - second) / np.linalg.norm(first - start)


@pytest.fixture
def tiny(tmp_path):
    tiny = Tiny(tmp_path, np.random.default_rng(0).integers(0, 256, (24, 3, 11, 13), np.uint8))
    with DatabaseWriter(tmp_path / "db", 24, 500) as database:
        for number, image in enumerate(tiny.images):
            database.append("image", serialise(image, number % 3))
    write_mean(tmp_path / "mean", tiny.images.mean(axis=0))
    tiny.net.write_text(NET)
    tiny.solver.write_text(SOLVER)
    return tiny


@pytest.fixture
def random_tiny(tiny):
    edit(tiny.net, "dropout_ratio: 0", "dropout_ratio: 0.5")
    edit(tiny.net, "scale:", "mirror: true crop_size: 9 scale:")
    edit(tiny.net, "batch_size: 4", "batch_size: 7")
    edit(tiny.solver, "momentum", "solver_mode: CPU momentum")
    return tiny


def without_chance(sample, tmp_path, recipe):
    """A recipe's run and its general net, with no dropout or mirroring, and a low, falling rate."""
    run, nets = Run(tmp_path), Tiny(tmp_path, images=None)
    build_run(sample, tmp_path, Settings(recipe, 10, 0, []))
    nets.solver.write_text(run.solver(GENERAL).read_text())
    edit(
        nets.solver,
        r"(?s)(iter_size|base_lr).*momentum",
        'base_lr: 0.001 lr_policy: "exp" gamma: 0.8 momentum',
    )
    for old, new in {
        "mirror: true": "",
        r"ratio: \S+": "ratio: 0",
        r"batch_size: \d+": "batch_size: 6",
    }.items():
        edit(run.train_val, old, new)
    return run, nets


class LikeAGpu(Device):
    """The CPU, with the layers as they are on an NVIDIA GPU. It traces, and needs no compiler."""

    is_cpu, is_cuda, name = False, True, "CPU like a GPU"

    def fused(self, function):
        return torch.compile(function, dynamic=False, fullgraph=True, backend="aot_eager")

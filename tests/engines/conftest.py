from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from antnet.formats.database import DatabaseWriter, serialise
from antnet.formats.weights import read_weights, write_mean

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


@dataclass
class Tiny:
    """A small net, with 24 random colour images of three classes."""

    folder: Path
    images: np.ndarray

    def __post_init__(self):
        self.net, self.solver = self.folder / "net.prototxt", self.folder / "solver.prototxt"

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

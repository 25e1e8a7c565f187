"""A net's learnable blobs: sharing them, filling them, and copying them from a file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from antnet.arrays import Floats
from antnet.engines.torch.layer import Blob, Layer
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import ParamSpec
from antnet.formats.weights import Weights

FILLERS = ("constant", "gaussian", "uniform", "xavier", "msra")


@dataclass
class Learnable:
    blob: Blob
    spec: ParamSpec  # its multipliers
    tensor: torch.nn.Parameter


class Parameters:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.learnable: list[Learnable] = []  # in the order of a solver's history
        self.of: dict[Layer, list[torch.nn.Parameter]] = {}
        self._shared: dict[str, Learnable] = {}
        for layer in layers:
            specs = list(layer.spec.param)
            layer.require(len(specs) <= len(layer.blobs), "has more `param` entries than blobs")
            specs += [ParamSpec() for _ in layer.blobs[len(specs) :]]
            pairs = zip(layer.blobs, specs, strict=True)
            self.of[layer] = [self._add(layer, blob, spec).tensor for blob, spec in pairs]

    def _add(self, layer: Layer, blob: Blob, spec: ParamSpec) -> Learnable:
        kind = blob.filler.type
        layer.require(kind in FILLERS, f"has the filler `{kind}`, so it needs `--engine caffe`")
        if owner := self._shared.get(spec.name):
            is_alike = owner.blob.shape == blob.shape and all(
                getattr(spec, field) == getattr(owner.spec, field)
                for field in ("lr_mult", "decay_mult")
                if spec.HasField(field) and owner.spec.HasField(field)
            )
            layer.require(is_alike, f"shares `{spec.name}` with a blob of another shape or rate")
            owner.spec.MergeFrom(spec)
            return owner
        tensor = torch.nn.Parameter(torch.empty(blob.shape, device=layer.device.place))
        self.learnable.append(Learnable(blob, spec, tensor))
        if spec.name:
            self._shared[spec.name] = self.learnable[-1]
        return self.learnable[-1]

    @torch.no_grad()
    def fill(self, random: torch.Generator) -> None:
        for learnable in self.learnable:
            filler, tensor = learnable.blob.filler, learnable.tensor
            fan_in, fan_out = (tensor.numel() / size for size in (*tensor.shape, 1)[:2])
            fan = (fan_in, fan_out, (fan_in + fan_out) / 2)[filler.variance_norm]
            match filler.type:
                case "constant":
                    tensor.fill_(filler.value)
                case "gaussian" if filler.std > 0:
                    tensor.normal_(filler.mean, filler.std, generator=random)
                case "uniform" if filler.min <= filler.max:
                    tensor.uniform_(filler.min, filler.max, generator=random)
                case "xavier":
                    tensor.uniform_(-math.sqrt(3 / fan), math.sqrt(3 / fan), generator=random)
                case "msra":
                    tensor.normal_(0, math.sqrt(2 / fan), generator=random)
                case _:
                    raise AntnetError(
                        f"A {filler.type} filler needs `std` above 0, and `min` below `max`."
                    )

    def load(self, weights: Weights, path: Path) -> None:
        """By the layers' names. A layer that `weights` lacks is left as it is."""
        for layer, tensors in self.of.items():
            if (name := layer.spec.name) in weights:
                copy_blobs(weights[name], tensors, f"Layer {name} of {path}")


@torch.no_grad()
def copy_blobs(arrays: Sequence[Floats], tensors: Sequence[torch.Tensor], source: str) -> None:
    theirs, ours = [array.shape for array in arrays], [tuple(tensor.shape) for tensor in tensors]
    # A blob of 2014 has four axes, matched from the right.
    if theirs not in (ours, [(1,) * (4 - len(shape)) + shape for shape in ours]):
        raise AntnetError(
            f"{source} has blobs of shapes {theirs}, and the net needs {ours}; use the net that it "
            "was trained with, or rename the layer to train it anew."
        )
    for array, tensor in zip(arrays, tensors, strict=True):
        if tensor.is_cpu:
            np.copyto(tensor.detach().numpy(), array.reshape(tensor.shape))
        else:
            tensor.copy_(torch.tensor(array).view(tensor.shape))

"""What every layer is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from antnet.engines.torch.devices import Device
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import FillerParameter, LayerParameter

type Shape = tuple[int, ...]
type Pair = tuple[int, int]


@dataclass(frozen=True)
class Blob:
    """A layer's weights or biases, before they exist."""

    shape: Shape
    filler: FillerParameter


def batch_size(feed: Mapping[str, Tensor]) -> int:
    return len(next(iter(feed.values())))


class Layer:
    """A function of tensors whose first axis is the batch.

    A layer holds no weights and draws no random numbers. Both come in as arguments, so a batch can
    be cut into slices, passes and processes without changing the result.
    """

    bottom_count = 1
    wants_whole_batch = False  # rather than slices that fit the CPU's cache

    def __init__(
        self, spec: LayerParameter, shapes: Sequence[Shape], device: Device, *, training: bool
    ) -> None:
        self.spec, self.device, self.training = spec, device, training
        self.blobs: list[Blob] = []
        self.require(len(shapes) == self.bottom_count, f"needs {self.bottom_count} `bottom`")
        self.output_shape = self.set_up(*shapes)

    def set_up(self, *shapes: Shape) -> Shape:
        """Read the settings, declare the blobs, and give the output's shape."""
        return shapes[0]

    def prepare(self, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
        """The blobs as `forward` takes them. This runs once for each change of the weights."""
        return blobs

    def side_input(
        self, feed: Mapping[str, Tensor], passes: int, random: torch.Generator | None
    ) -> Tensor | None:
        """A row for each image, of whatever must be settled for a whole iteration at once."""
        return None

    def forward(self, *tensors: Tensor) -> Tensor:
        """Takes the bottoms, then any side input, then the prepared blobs."""
        raise NotImplementedError

    def require(self, condition: object, fault: str) -> None:
        if not condition:
            raise AntnetError(f"Layer {self.spec.name} ({self.spec.type}) {fault}.")

    def axis(self, given: int, shape: Shape) -> int:
        self.require(-len(shape) <= given < len(shape), f"has no `axis` {given}")
        self.require(
            given % len(shape), "mixes images with `axis: 0`, so it needs `--engine caffe`"
        )
        return given % len(shape)

    def image(self, shape: Shape) -> Shape:
        self.require(len(shape) == 4, "needs a bottom with four axes")
        return shape

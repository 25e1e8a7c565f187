"""The layers that keep their input's shape."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Layer, Shape, batch_size


class ReLU(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        self.slope = self.spec.relu_param.negative_slope
        return shapes[0]

    def forward(self, *tensors: Tensor) -> Tensor:
        return functional.leaky_relu(tensors[0], self.slope) if self.slope else tensors[0].relu()


class Dropout(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        self.ratio = self.spec.dropout_param.dropout_ratio
        self.require(0 <= self.ratio < 1, "needs a `dropout_ratio` of 0 or more, and under 1")
        return shapes[0]

    def side_input(
        self, feed: Mapping[str, Tensor], passes: int, random: torch.Generator | None
    ) -> Tensor | None:
        """Which units are kept."""
        if not (self.training and self.ratio):
            return None
        shape = batch_size(feed), *self.output_shape[1:]
        return torch.rand(shape, generator=random, device=self.device.place) >= self.ratio

    def forward(self, *tensors: Tensor) -> Tensor:
        x, *kept = tensors
        return x * kept[0] * (1 / (1 - self.ratio)) if kept else x


class Softmax(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        self.class_axis = self.axis(self.spec.softmax_param.axis, shapes[0])
        return shapes[0]

    def forward(self, *tensors: Tensor) -> Tensor:
        return tensors[0].float().softmax(self.class_axis)


class Split(Layer):
    """Its tops are all its bottom."""

    def forward(self, *tensors: Tensor) -> Tensor:
        return tensors[0]

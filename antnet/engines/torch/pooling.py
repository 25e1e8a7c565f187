"""Pooling, with Caffe's rounding and Caffe's divisor."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Layer, Shape
from antnet.engines.torch.maxima import LONGEST_FUSIBLE_SIDE, FusibleMaxPool, MaxPool
from antnet.formats.caffe_pb2 import PoolingParameter


class Pooling(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.pooling_param
        self.require(given.pool != given.STOCHASTIC, "is STOCHASTIC, so it needs `--engine caffe`")
        self.is_max = given.pool == PoolingParameter.MAX
        count, channels, *size = self.image(shapes[0])
        self.kernel = self._pair("kernel", "kernel_size")
        self.stride, self.pad = self._pair("stride", "stride"), self._pair("pad", "pad")
        if given.global_pooling:
            self.require(
                (self.kernel, self.stride, self.pad) == ((0, 0), (1, 1), (0, 0)),
                "is global, so it takes no kernel, stride or pad",
            )
            self.kernel = size[0], size[1]
        self.require(min(*self.kernel, *self.stride), "needs a kernel and a stride above 0")

        sides, spans, self.margins = [], [], list[int]()
        for side, kernel, stride, pad in zip(size, self.kernel, self.stride, self.pad, strict=True):
            self.require(pad < kernel, "needs a pad smaller than its kernel")
            windows = math.ceil((side + 2 * pad - kernel) / stride) + 1
            if any(self.pad) and (windows - 1) * stride >= side + pad:
                windows -= 1
            self.require(windows > 0, f"has a kernel larger than its {size[0]} x {size[1]} input")
            sides.append(windows)
            self.margins[:0] = pad, (windows - 1) * stride + kernel - side - pad
            # An average counts the padding, and not what overhangs the padding.
            spans.append((side + 2 * pad - torch.arange(windows) * stride).clamp(max=kernel))
        self.areas = torch.outer(*spans).to(self.device.place)
        self.is_fused = (
            self.device.compiles and max(self.kernel + self.stride) <= LONGEST_FUSIBLE_SIDE
        )
        return count, channels, *sides

    def _pair(self, name: str, square: str) -> tuple[int, int]:
        given = self.spec.pooling_param
        halves = [given.HasField(f"{name}_{axis}") for axis in "hw"]
        if not any(halves):
            return getattr(given, square), getattr(given, square)
        self.require(
            all(halves) and not given.HasField(square),
            f"needs either `{square}`, or both `{name}_h` and `{name}_w`",
        )
        return getattr(given, f"{name}_h"), getattr(given, f"{name}_w")

    def forward(self, *tensors: Tensor) -> Tensor:
        [x] = tensors
        if any(self.margins):
            x = functional.pad(
                x, self.margins, value=torch.finfo(x.dtype).min if self.is_max else 0
            )
        if self.is_max:
            maximum = FusibleMaxPool if self.is_fused else MaxPool
            y: Tensor = maximum.apply(x, self.kernel, self.stride)
            return y
        return (
            functional.avg_pool2d(x, self.kernel, self.stride) * math.prod(self.kernel) / self.areas
        )

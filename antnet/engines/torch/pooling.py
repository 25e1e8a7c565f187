"""Pooling, with Caffe's rounding and Caffe's divisor."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Layer, Shape
from antnet.formats.caffe_pb2 import PoolingParameter

LARGEST_UNROLLED_WINDOW = 64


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
        self._maxima: Callable[..., Tensor] = _max_pool
        if self.device.compiles and math.prod(self.kernel) <= LARGEST_UNROLLED_WINDOW:
            from antnet.engines.torch.gpu_pooling import max_pool

            self._maxima = max_pool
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
            return self._maxima(x, self.kernel, self.stride)
        return (
            functional.avg_pool2d(x, self.kernel, self.stride) * math.prod(self.kernel) / self.areas
        )


def _max_pool(x: Tensor, kernel: tuple[int, int], stride: tuple[int, int]) -> Tensor:
    y: Tensor = _MaxPool.apply(x, kernel, stride)
    return y


class _MaxPool(torch.autograd.Function):
    """Torch's own keeps its input alive for the backward pass, which needs only its shape."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: tuple[int, int], stride: tuple[int, int]) -> Tensor:
        y: Tensor
        y, winners = functional.max_pool2d_with_indices(x, kernel, stride)
        ctx.save_for_backward(winners)
        ctx.geometry = x.shape, x.stride(), kernel, stride
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        shape, strides, kernel, stride = ctx.geometry
        like_x = gradients[0].new_empty_strided(shape, strides)
        dx = torch.ops.aten.max_pool2d_with_indices_backward(
            gradients[0], like_x, kernel, stride, (0, 0), (1, 1), False, *ctx.saved_tensors
        )
        return dx, None, None

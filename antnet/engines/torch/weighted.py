"""The layers that have weights."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch import winograd
from antnet.engines.torch.folding import Folding
from antnet.engines.torch.layer import Blob, Layer, Shape

# With fewer channels in a group, Winograd's transforms cost more than they save.
WINOGRAD_LEAST_CHANNELS = 48
TENSOR_CORE_CHANNELS = 8  # the least that they take at once
MOST_SEPARATE_GROUPS = 4  # cuDNN is twice as quick on so few when it gets them one by one


class Convolution(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.convolution_param
        count, channels, *size = self.image(shapes[0])
        kernel = self.kernel = self._pair("kernel", given.kernel_size, default=0)
        self.stride = self._pair("stride", given.stride, default=1)
        self.pad = self._pair("pad", given.pad, default=0)
        self.dilation = self._pair("dilation", given.dilation, default=1)
        self.groups, outputs = given.group, given.num_output
        self.require(
            min(*kernel, *self.stride, *self.dilation, outputs, self.groups),
            "needs `num_output`, `kernel_size`, `stride`, `dilation` and `group` above 0",
        )
        self.require(
            channels % self.groups == outputs % self.groups == 0,
            f"cannot divide {channels} inputs and {outputs} outputs into {self.groups} groups",
        )
        self.blobs = [Blob((outputs, channels // self.groups, *kernel), given.weight_filler)]
        self.blobs += [Blob((outputs,), given.bias_filler)] * given.bias_term
        sides = [
            (side + 2 * pad - dilation * (k - 1) - 1) // stride + 1
            for side, pad, dilation, k, stride in zip(
                size, self.pad, self.dilation, kernel, self.stride, strict=True
            )
        ]
        self.require(min(sides) > 0, f"has a kernel larger than its {size[0]} x {size[1]} input")
        suits_winograd = (
            self.device.wants_winograd
            and kernel[0] == kernel[1] in winograd.TILE_SIDES
            and self.stride == self.dilation == (1, 1)
            and min(channels, outputs) >= WINOGRAD_LEAST_CHANNELS * self.groups
        )
        self.tiling = (
            winograd.Tiling(kernel[0], self.pad, self.groups, sides) if suits_winograd else None
        )
        suits_folding = (
            self.device.is_cuda
            and channels < TENSOR_CORE_CHANNELS
            and (self.groups, self.dilation) == (1, (1, 1))
            and max(self.stride) > 1
        )
        self.folding = Folding(kernel, self.stride, self.pad, sides) if suits_folding else None
        self.is_separated = self.device.is_cuda and 1 < self.groups <= MOST_SEPARATE_GROUPS
        return count, outputs, *sides

    def _pair(self, name: str, listed: Sequence[int], default: int) -> tuple[int, int]:
        given = self.spec.convolution_param
        if name != "dilation" and (given.HasField(f"{name}_h") or given.HasField(f"{name}_w")):
            self.require(not listed, f"gives its {name} twice")
            return getattr(given, f"{name}_h"), getattr(given, f"{name}_w")
        self.require(len(listed) <= 2, f"gives its {name} for more than two axes")
        return (listed[0], listed[-1]) if listed else (default, default)

    def prepare(self, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
        weights, *bias = blobs
        if self.folding:
            weights = self.folding.of_kernels(weights)
        # Channels-last weights give channels-last outputs, even from a one-channel input.
        laid_out = torch.empty_like(weights, memory_format=torch.channels_last).copy_(weights)
        if not self.tiling:
            return _in_precision(self, [laid_out, *bias])
        kernels = winograd.transform_kernels(weights, self.groups)
        return kernels, *(bias or [weights.new_zeros(len(weights))]), laid_out.detach()

    def forward(self, *tensors: Tensor) -> Tensor:
        if not self.tiling:
            return self.directly(*tensors)
        x, kernels, bias, weights = tensors
        with torch.autocast("cpu", enabled=False):
            if torch.is_grad_enabled():
                y: Tensor = _WinogradBackward.apply(x, kernels, bias, weights, self)
                return y
            return self.tiling.forward(x.float(), kernels, bias)

    def directly(self, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        if self.folding:
            return functional.conv2d(self.folding.of_images(x), weights, bias)
        if self.is_separated:
            groups = zip(x.chunk(self.groups, 1), weights.chunk(self.groups), strict=True)
            geometry = self.stride, self.pad, self.dilation
            y = torch.cat([functional.conv2d(*group, None, *geometry) for group in groups], 1)
            return y if bias is None else y + bias.view(-1, 1, 1)
        return functional.conv2d(
            x, weights, bias, self.stride, self.pad, self.dilation, self.groups
        )


class _WinogradBackward(torch.autograd.Function):
    """Training goes forward directly, and by Winograd's method only on the way back.

    That method rounds four times as coarsely. Going forward, this would tip more ReLUs and maxima
    the other way than in Caffe, and each of those changes a gradient outright.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, kernels: Tensor, bias: Tensor, weights: Tensor, layer: Convolution
    ) -> Tensor:
        ctx.save_for_backward(x, kernels)
        ctx.tiling = layer.tiling
        if layer.device.bf16 and layer.tiling:  # which rounds far more coarsely still
            return layer.tiling.forward(x.float(), kernels, bias)
        return layer.directly(x, weights, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, kernels = ctx.saved_tensors
        dx, dkernels = ctx.tiling.backward(x.float(), kernels, gradients[0])
        return dx, dkernels, gradients[0].sum((0, 2, 3)), None, None


class InnerProduct(Layer):
    wants_whole_batch = True  # its weights are far larger than its inputs

    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.inner_product_param
        self.require(given.num_output, "needs a `num_output` above 0")
        self.first_axis = self.axis(given.axis, shapes[0])
        self.is_transposed = given.transpose
        self.has_weights_first = self.device.wants_weights_first and self.first_axis == 1
        size = given.num_output, math.prod(shapes[0][self.first_axis :])
        self.blobs = [Blob(size[::-1] if given.transpose else size, given.weight_filler)]
        self.blobs += [Blob((given.num_output,), given.bias_filler)] * given.bias_term
        return *shapes[0][: self.first_axis], given.num_output

    def prepare(self, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
        weights, *bias = _in_precision(self, blobs)
        return weights.T if self.is_transposed else weights, *bias

    def forward(self, *tensors: Tensor) -> Tensor:
        x, weights, *bias = tensors
        if self.has_weights_first:
            y = (weights @ x.flatten(1).T).T.contiguous()
            return y + bias[0] if bias else y
        return functional.linear(x.flatten(self.first_axis), weights, *bias)


def _in_precision(layer: Layer, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
    return [blob.bfloat16() for blob in blobs] if layer.device.bf16 else blobs

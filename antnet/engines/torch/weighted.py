"""The layers that have weights."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch import winograd
from antnet.engines.torch.layer import Blob, Layer, Shape

# With fewer channels in a group, Winograd's transforms cost more than they save.
WINOGRAD_LEAST_CHANNELS = 48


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
        self.by_winograd = (
            self.device.wants_winograd
            and kernel[0] == kernel[1] in winograd.TILE_SIDES
            and self.stride == self.dilation == (1, 1)
            and min(channels, outputs) >= WINOGRAD_LEAST_CHANNELS * self.groups
        )
        sides = [
            (side + 2 * pad - dilation * (k - 1) - 1) // stride + 1
            for side, pad, dilation, k, stride in zip(
                size, self.pad, self.dilation, kernel, self.stride, strict=True
            )
        ]
        self.require(min(sides) > 0, f"has a kernel larger than its {size[0]} x {size[1]} input")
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
        if self.by_winograd:
            kernels = winograd.transform_kernels(weights, self.groups)
            return kernels, *(bias or [weights.new_zeros(len(weights))])
        # Channels-last weights give channels-last outputs, even from a one-channel input.
        laid_out = torch.empty_like(weights, memory_format=torch.channels_last).copy_(weights)
        return _in_precision(self, [laid_out, *bias])

    def forward(self, *tensors: Tensor) -> Tensor:
        x, weights, *bias = tensors
        if self.by_winograd:
            with torch.autocast("cpu", enabled=False):
                return winograd.convolve(x.float(), weights, bias[0], self.kernel[0], self.pad)
        settings = self.stride, self.pad, self.dilation, self.groups
        return functional.conv2d(x, weights, bias[0] if bias else None, *settings)


class InnerProduct(Layer):
    wants_whole_batch = True  # its weights are far larger than its inputs

    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.inner_product_param
        self.require(given.num_output, "needs a `num_output` above 0")
        self.first_axis = self.axis(given.axis, shapes[0])
        self.is_transposed = given.transpose
        size = given.num_output, math.prod(shapes[0][self.first_axis :])
        self.blobs = [Blob(size[::-1] if given.transpose else size, given.weight_filler)]
        self.blobs += [Blob((given.num_output,), given.bias_filler)] * given.bias_term
        return *shapes[0][: self.first_axis], given.num_output

    def prepare(self, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
        weights, *bias = _in_precision(self, blobs)
        return weights.T if self.is_transposed else weights, *bias

    def forward(self, *tensors: Tensor) -> Tensor:
        x, weights, *bias = tensors
        return functional.linear(x.flatten(self.first_axis), weights, *bias)


def _in_precision(layer: Layer, blobs: Sequence[Tensor]) -> Sequence[Tensor]:
    return [blob.bfloat16() for blob in blobs] if layer.device.bf16 else blobs

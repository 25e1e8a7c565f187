"""Local response normalisation."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Layer, Shape


class LRN(Layer):
    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.lrn_param
        self.size, self.alpha, self.beta, self.k = (
            given.local_size,
            given.alpha,
            given.beta,
            given.k,
        )
        self.is_within_channel = given.norm_region == given.WITHIN_CHANNEL
        self.require(given.local_size % 2, "needs an odd `local_size`")
        channels = torch.arange(self.image(shapes[0])[1])
        neighbours = (channels[:, None] - channels).abs() <= given.local_size // 2
        self.band = (neighbours * (given.alpha / given.local_size)).to(self.device.place)
        return shapes[0]

    def forward(self, *tensors: Tensor) -> Tensor:
        [x] = tensors
        if self.is_within_channel:
            padded = functional.pad(x * x, [self.size // 2] * 4)
            mean_square = functional.avg_pool2d(padded, self.size, stride=1)
            return x * (1 + self.alpha * mean_square).pow(-self.beta)
        with self.device.mixed_precision(allowed=False):
            y: Tensor = _AcrossChannels.apply(
                x.permute(0, 2, 3, 1), self.band.to(x.dtype), self.k, self.beta
            )
        return y.permute(0, 3, 1, 2)


class _AcrossChannels(torch.autograd.Function):
    """y = x (k + x^2 band)^-beta, with the channels last. The band matrix sums the neighbours."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, band: Tensor, k: float, beta: float) -> Tensor:
        scale = ((x * x) @ band).add_(k)
        ctx.save_for_backward(x, band, scale)
        ctx.beta = beta
        # Not in place: torch 2.11 would then compile a gradient of zero.
        return _inverse_power(scale, beta) * x

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, band, scale = ctx.saved_tensors
        direct = _inverse_power(scale, ctx.beta).mul_(gradients[0])
        through_scale = (direct * x).div_(scale) @ band
        return direct.addcmul_(x, through_scale, value=-2 * ctx.beta), None, None, None


def _inverse_power(scale: Tensor, beta: float) -> Tensor:
    if beta != 0.75:
        return scale.pow(-beta)
    root = scale.rsqrt()  # two roots are several times as quick as a power
    return root.rsqrt().mul_(root).mul_(root)

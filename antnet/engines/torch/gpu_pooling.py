"""Max pooling as two Triton kernels, whose backward pass gathers where torch's scatters.

The images are `count` x `height` x `width` x `channels`. Their `rows` x `columns` windows are
`tall` by `wide`, lie `down` and `across` apart, and do not overhang. A winner is its place in its
window.
"""

from typing import Any

import torch
import triton
from torch import Tensor
from triton import language as tl

# What one block of threads takes.
PIXELS, CHANNELS = tl.constexpr(64), tl.constexpr(32)


def max_pool(x: Tensor, kernel: tuple[int, int], stride: tuple[int, int]) -> Tensor:
    y: Tensor = _max_pool(x.permute(0, 2, 3, 1).contiguous(), [*kernel], [*stride])[0]
    return y.permute(0, 3, 1, 2)


@triton.jit
def _block(
    count: tl.constexpr, height: tl.constexpr, width: tl.constexpr, channels: tl.constexpr
) -> tuple[tl.tensor, ...]:
    """Each place's image, row, column and channel, and whether there is such a place."""
    blocks = (channels + CHANNELS - 1) // CHANNELS
    pixel = (tl.program_id(0) // blocks * PIXELS + tl.arange(0, PIXELS))[:, None]
    channel = (tl.program_id(0) % blocks * CHANNELS + tl.arange(0, CHANNELS))[None, :]
    image = (pixel // (height * width)).to(tl.int64)
    exists = (image < count) & (channel < channels)
    return image, pixel // width % height, pixel % width, channel, exists


@triton.jit
def _pool(
    x: tl.tensor,
    y: tl.tensor,
    winners: tl.tensor,
    count: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
    tall: tl.constexpr,
    wide: tl.constexpr,
    down: tl.constexpr,
    across: tl.constexpr,
) -> None:
    image, row, column, channel, exists = _block(count, rows, columns, channels)
    corner = x + ((image * height + row * down) * width + column * across) * channels + channel
    best = tl.load(corner, exists).to(tl.float32)
    winner = tl.full((PIXELS, CHANNELS), 0, tl.int32)
    for place in tl.static_range(1, tall * wide):
        rival = tl.load(corner + (place // wide * width + place % wide) * channels, exists).to(
            tl.float32
        )
        winner = tl.where(rival > best, place, winner)
        best = tl.where(rival > best, rival, best)
    window = ((image * rows + row) * columns + column) * channels + channel
    tl.store(y + window, best, exists)
    tl.store(winners + window, winner, exists)


@triton.jit
def _unpool(
    dx: tl.tensor,
    dy: tl.tensor,
    winners: tl.tensor,
    count: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
    tall: tl.constexpr,
    wide: tl.constexpr,
    down: tl.constexpr,
    across: tl.constexpr,
) -> None:
    image, row, column, channel, exists = _block(count, height, width, channels)
    total = tl.full((PIXELS, CHANNELS), 0, tl.float32)
    for above in tl.static_range((tall + down - 1) // down):
        for left in tl.static_range((wide + across - 1) // across):
            i, j = row // down - above, column // across - left  # a window that may reach here
            below, right = row - i * down, column - j * across
            reaches = (
                (i >= 0)
                & (i < rows)
                & (below < tall)
                & (j >= 0)
                & (j < columns)
                & (right < wide)
                & exists
            )
            window = ((image * rows + i) * columns + j) * channels + channel
            has_won = tl.load(winners + window, reaches, 0) == below * wide + right
            total += tl.where(has_won, tl.load(dy + window, reaches, 0).to(tl.float32), 0)
    tl.store(dx + ((image * height + row) * width + column) * channels + channel, total, exists)


def _grid(written: Tensor) -> tuple[int]:
    count, height, width, channels = written.shape
    return (
        triton.cdiv(count * height * width, PIXELS.value) * triton.cdiv(channels, CHANNELS.value),
    )


def _outputs(x: Tensor, kernel: list[int], stride: list[int]) -> tuple[Tensor, Tensor]:
    sides = ((x.shape[1 + axis] - kernel[axis]) // stride[axis] + 1 for axis in range(2))
    y = x.new_empty((len(x), *sides, x.shape[3]))
    return y, torch.empty_like(y, dtype=torch.uint8)


@torch.library.custom_op("antnet::max_pool", mutates_args=())
def _max_pool(x: Tensor, kernel: list[int], stride: list[int]) -> tuple[Tensor, Tensor]:
    y, winners = _outputs(x, kernel, stride)
    _pool[_grid(y)](x.contiguous(), y, winners, *x.shape, *y.shape[1:3], *kernel, *stride)
    return y, winners


@torch.library.custom_op("antnet::max_unpool", mutates_args=())
def _max_unpool(dy: Tensor, winners: Tensor, shape: list[int], geometry: list[int]) -> Tensor:
    dx = dy.new_empty(shape)
    _unpool[_grid(dx)](dx, dy.contiguous(), winners, *shape, *dy.shape[1:3], *geometry)
    return dx


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    x, kernel, stride = inputs
    ctx.save_for_backward(output[1])
    ctx.sizes = list(x.shape), [*kernel, *stride]


def _backward(ctx: Any, dy: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    return _max_unpool(dy.contiguous(), *ctx.saved_tensors, *ctx.sizes), None, None


_max_pool.register_fake(_outputs)
_max_pool.register_autograd(_backward, setup_context=_remember)
_max_unpool.register_fake(lambda dy, winners, shape, geometry: dy.new_empty(shape))

"""The maximum of each window, and its gradient. The windows cover the image exactly."""

from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Pair

LONGEST_FUSIBLE_SIDE = 5  # of a window and of a stride


class MaxPool(torch.autograd.Function):
    """Torch's own keeps its input alive for the backward pass, which needs only its shape."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Pair, stride: Pair) -> Tensor:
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


class FusibleMaxPool(torch.autograd.Function):
    """The same in shifts and comparisons, which the compiler can fuse, with no scatter.

    A winner is one byte: its row in the window, times 16, and its column.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Pair, stride: Pair) -> Tensor:
        windows = x.permute(0, 2, 3, 1).unfold(1, kernel[0], stride[0])
        windows = windows.unfold(2, kernel[1], stride[1])
        y = windows[..., 0, 0]
        winners = torch.zeros_like(y, dtype=torch.uint8)
        for row, column in product(range(kernel[0]), range(kernel[1])):
            rival = windows[..., row, column]
            winners = torch.where(rival > y, 16 * row + column, winners)
            y = torch.maximum(y, rival)
        ctx.save_for_backward(winners)
        ctx.geometry = x.shape, kernel, stride
        return y.permute(0, 3, 1, 2)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        """Each square of one stride gathers from the windows that reach it."""
        (count, channels, height, width), kernel, (down, across) = ctx.geometry
        dy, [winners] = gradients[0].permute(0, 2, 3, 1), ctx.saved_tensors
        rows, columns = (kernel[0] - 1) // down, (kernel[1] - 1) // across
        places = 16 * torch.arange(down, device=dy.device).view(-1, 1, 1, 1)
        places = places + torch.arange(across, device=dy.device).view(-1, 1)
        dx = dy.new_zeros(())
        for above, left in product(range(rows + 1), range(columns + 1)):
            margins = 0, 0, left, columns - left, above, rows - above
            offered, won = (functional.pad(t, margins)[:, :, None, :, None] for t in (dy, winners))
            dx = dx + torch.where(won == places + 16 * above * down + left * across, offered, 0)
        dx = dx.reshape(count, dx.shape[1] * down, -1, channels)[:, :height, :width]
        return dx.permute(0, 3, 1, 2), None, None

"""Convolution by Winograd's minimal filtering, as three matrix products.

A tile of outputs is A'[(G w G') * (B' x B)]A. The product in the middle is the only part that
grows with both channel counts, and it has a fifth of direct convolution's multiplications.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# For each side of a kernel: the side of an output tile. Larger tiles would cost too much precision.
TILE_SIDES = {3: 5, 5: 4}
_POINTS = (0, 1, -1, 1 / 2, -1 / 2, 2, -2)


@dataclass(frozen=True)
class Transforms:
    """Each acts on flattened squares, so it is the Kronecker square of the usual matrix."""

    tile: int
    patch: int
    of_input: Tensor
    of_kernel: Tensor
    of_output: Tensor


@cache
def transforms(kernel: int) -> Transforms:
    """Toom-Cook: evaluate at the points and at infinity, multiply, and interpolate."""
    tile = TILE_SIDES[kernel]
    patch = tile + kernel - 1
    points = np.array(_POINTS[: patch - 1])

    def evaluation(size: int) -> Any:
        return np.vstack([np.vander(points, size, increasing=True), np.eye(size)[-1]])

    interpolation = np.linalg.inv(evaluation(patch)).T
    # Moving each row's leading term to the kernel's side leaves the rest exact in binary.
    leading = np.append(interpolation[:-1, -2], 1)[:, None]
    matrices = (interpolation / leading).round(9), evaluation(kernel) * leading, evaluation(tile).T
    with torch.inference_mode(False):
        squares = [torch.tensor(np.kron(m, m), dtype=torch.float32) for m in matrices]
    return Transforms(tile, patch, *squares)


def transform_kernels(weights: Tensor, groups: int) -> Tensor:
    """To a matrix of inputs by outputs, for each position in a patch and each group."""
    outputs, inputs, side, _ = weights.shape
    by_position = weights.view(groups, outputs // groups, inputs, side * side).permute(3, 0, 2, 1)
    kernels = transforms(side).of_kernel @ by_position.reshape(side * side, -1)
    return kernels.view(-1, inputs, outputs // groups)


def convolve(x: Tensor, kernels: Tensor, bias: Tensor, side: int, pad: tuple[int, int]) -> Tensor:
    y: Tensor = _Convolution.apply(x.permute(0, 2, 3, 1), kernels, bias, side, pad)
    return y.permute(0, 3, 1, 2)


def _squares(images: Tensor, side: int, stride: int, groups: int) -> Tensor:
    """A view of NHWC images, as row, column, group, image, square's row, its column, channel."""
    squares: Tensor = (
        images.unflatten(3, (groups, -1)).unfold(1, side, stride).unfold(2, side, stride)
    )
    return squares.permute(5, 6, 3, 0, 1, 2, 4)


class _Convolution(torch.autograd.Function):
    """On images with their channels last."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, kernels: Tensor, bias: Tensor, side: int, pad: tuple[int, int]
    ) -> Tensor:
        by = transforms(side)
        groups = len(kernels) // by.patch**2
        height, width = (x.shape[axis + 1] + 2 * pad[axis] - side + 1 for axis in (0, 1))
        below, right = -height % by.tile, -width % by.tile
        padded = functional.pad(x, (0, 0, pad[1], pad[1] + right, pad[0], pad[0] + below))

        patches = _squares(padded, by.patch, by.tile, groups).reshape(by.patch**2, -1)
        inputs = (by.of_input @ patches).view(len(kernels), -1, kernels.shape[1])
        tiles = by.of_output @ (inputs @ kernels).view(by.patch**2, -1)
        y = x.new_empty(len(x), height + below, width + right, len(bias))
        places = _squares(y, by.tile, by.tile, groups)
        torch.add(tiles.view(places.shape), bias.view(groups, 1, 1, 1, -1), out=places)

        ctx.save_for_backward(inputs, kernels)
        ctx.geometry = by, groups, pad, x.shape, padded.shape, (below, right)
        return y[:, :height, :width].contiguous() if below or right else y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, kernels = ctx.saved_tensors
        by, groups, pad, shape, padded_shape, (below, right) = ctx.geometry
        dy = gradients[0]
        whole = functional.pad(dy, (0, 0, 0, right, 0, below)) if below or right else dy
        tiles = _squares(whole, by.tile, by.tile, groups).reshape(by.tile**2, -1)
        products = (by.of_output.T @ tiles).view(len(kernels), -1, kernels.shape[2])

        dx = None
        if ctx.needs_input_grad[0]:
            patches = by.of_input.T @ (products @ kernels.mT).view(by.patch**2, -1)
            padded = dy.new_zeros(padded_shape)
            places = _squares(padded, by.patch, by.tile, groups)
            patches = patches.view(places.shape)
            # Patches overlap, but the parts of them that are a tile wide do not.
            parts = slice(by.tile), slice(by.tile, None)
            for rows in parts:
                for columns in parts:
                    places[rows, columns].add_(patches[rows, columns])
            dx = padded[:, pad[0] : pad[0] + shape[1], pad[1] : pad[1] + shape[2]]
        return dx, inputs.mT @ products, dy.sum((0, 1, 2)), None, None

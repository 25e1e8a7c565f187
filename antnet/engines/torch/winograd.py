"""Convolution by Winograd's minimal filtering, as three matrix products.

A tile of outputs is A'[(G w G') * (B' x B)]A. The product in the middle is the only part that
grows with both channel counts, and it has a fifth of direct convolution's multiplications.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.devices import is_avx2

# For each side of a kernel: the side of an output tile. Larger tiles would cost too much precision.
TILE_SIDES = {3: 5, 5: 4}
_TILES_AT_ONCE = 128
_POINTS = (0, 1, -1, 1 / 2, -1 / 2, 2, -2)


class Sandwich:
    """M X M', for each flattened square X that is a column of the operand.

    Two thin products are quicker with AVX2. Wider units take one, with M's Kronecker square.
    """

    def __init__(self, matrix: Any) -> None:
        self._matrix = torch.tensor(matrix, dtype=torch.float32)
        self._square = torch.tensor(np.kron(matrix, matrix), dtype=torch.float32)
        self.is_in_two = is_avx2()

    def __matmul__(self, squares: Tensor) -> Tensor:
        if not self.is_in_two:
            return self._square @ squares
        side = self._matrix.shape[1]
        half = self._matrix @ squares.view(side, side, -1)
        return (self._matrix @ half.view(side, -1)).view(len(self._square), -1)


@dataclass(frozen=True)
class Transforms:
    tile: int
    patch: int
    of_kernel: Tensor  # a Kronecker square
    of_input: Sandwich
    of_output: Sandwich
    back_to_input: Sandwich
    back_from_output: Sandwich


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
    of_input, of_kernel = (interpolation / leading).round(9), evaluation(kernel) * leading
    sandwiches = map(Sandwich, (of_input, evaluation(tile).T, of_input.T, evaluation(tile)))
    square = torch.tensor(np.kron(of_kernel, of_kernel), dtype=torch.float32)
    return Transforms(tile, patch, square, *sandwiches)


def transform_kernels(weights: Tensor, groups: int) -> Tensor:
    """To a matrix of inputs by outputs, for each position in a patch and each group."""
    outputs, inputs, side, _ = weights.shape
    by_position = weights.view(groups, outputs // groups, inputs, side * side).permute(3, 0, 2, 1)
    kernels = transforms(side).of_kernel @ by_position.reshape(side * side, -1)
    return kernels.view(-1, inputs, outputs // groups)


class Tiling:
    """How one layer's images are cut into overlapping patches, each of which gives a tile."""

    def __init__(
        self, side: int, pad: tuple[int, int], groups: int, output_size: list[int]
    ) -> None:
        self.by, self.pad, self.groups = transforms(side), pad, groups
        self.height, self.width = output_size
        self.below, self.right = (-size % self.by.tile for size in output_size)

    def forward(self, x: Tensor, kernels: Tensor, bias: Tensor) -> Tensor:
        by = self.by
        y = x.new_empty(len(x), self.height + self.below, self.width + self.right, len(bias))
        for x_part, y_part in self._in_cache(kernels, x.permute(0, 2, 3, 1), y):
            products = self._inputs(x_part, kernels) @ kernels
            places = self._squares(y_part, by.tile)
            tiles = (by.of_output @ products.view(by.patch**2, -1)).view(places.shape)
            torch.add(tiles, bias.view(self.groups, 1, 1, 1, -1), out=places)
        return y[:, : self.height, : self.width].contiguous().permute(0, 3, 1, 2)

    def backward(self, x: Tensor, kernels: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        """The gradients of `x` and of the transformed kernels."""
        by, (top, left) = self.by, self.pad
        x, dy = x.permute(0, 2, 3, 1), dy.permute(0, 2, 3, 1)
        _, height, width, channels = x.shape
        dx = x.new_zeros(
            len(x), height + 2 * top + self.below, width + 2 * left + self.right, channels
        )
        dkernels = None
        for x_part, dx_part, dy_part in self._in_cache(kernels, x, dx, dy):
            if self.below or self.right:
                dy_part = functional.pad(dy_part, (0, 0, 0, self.right, 0, self.below))
            tiles = self._squares(dy_part, by.tile).reshape(by.tile**2, -1)
            products = (by.back_from_output @ tiles).view(len(kernels), -1, kernels.shape[2])
            share = self._inputs(x_part, kernels).mT @ products
            dkernels = share if dkernels is None else dkernels.add_(share)

            places = self._squares(dx_part, by.patch)
            patches = (by.back_to_input @ (products @ kernels.mT).view(by.patch**2, -1)).view(
                places.shape
            )
            # Patches overlap, but the parts of them that are a tile wide do not.
            for part in product((slice(by.tile), slice(by.tile, None)), repeat=2):
                places[part].add_(patches[part])
        assert dkernels is not None
        return dx[:, top : top + height, left : left + width].permute(0, 3, 1, 2), dkernels

    def _inputs(self, x: Tensor, kernels: Tensor) -> Tensor:
        by, (top, left) = self.by, self.pad
        padded = functional.pad(x, (0, 0, left, left + self.right, top, top + self.below))
        patches = self._squares(padded, by.patch).reshape(by.patch**2, -1)
        return (by.of_input @ patches).view(len(kernels), -1, kernels.shape[1])

    def _squares(self, images: Tensor, side: int) -> Tensor:
        """NHWC images by: row, column, group, image, row of squares, column of them, channel."""
        grouped: Tensor = images.unflatten(3, (self.groups, -1))
        squares = grouped.unfold(1, side, self.by.tile).unfold(2, side, self.by.tile)
        return squares.permute(5, 6, 3, 0, 1, 2, 4)

    def _in_cache(self, kernels: Tensor, *images: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """A few images at a time: enough to make reading the kernels worth while."""
        tiles = (self.height + self.below) * (self.width + self.right) // self.by.tile**2
        count = 2 ** math.ceil(math.log2(max(1, _TILES_AT_ONCE / tiles)))
        return zip(*(tensor.split(count) for tensor in images), strict=True)

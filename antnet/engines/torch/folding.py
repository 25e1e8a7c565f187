"""A strided convolution of few channels, as an unstrided one of many, which suits tensor cores.

Each square of pixels that is one stride wide becomes the channels of a single pixel, in the image
and in the kernel alike. For the paper's first layer that is six times as quick.
"""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from antnet.engines.torch.layer import Pair


class Folding:
    def __init__(self, kernel: Pair, stride: Pair, pad: Pair, output_size: Sequence[int]) -> None:
        self._stride, self._pad = stride, pad
        self._kernel = [-(-side // step) for side, step in zip(kernel, stride, strict=True)]
        self._image = [out + side - 1 for out, side in zip(output_size, self._kernel, strict=True)]

    def of_kernels(self, weights: Tensor) -> Tensor:
        return self._folded(weights, self._kernel, (0, 0))

    def of_images(self, x: Tensor) -> Tensor:
        return self._folded(x, self._image, self._pad)

    def _folded(self, x: Tensor, size: list[int], pad: Pair) -> Tensor:
        (rows, columns), (down, across), (top, left) = size, self._stride, pad
        count, channels, height, width = x.shape
        margins = left, columns * across - width - left, top, rows * down - height - top
        squares = functional.pad(x, margins).reshape(count, channels, rows, down, columns, across)
        return squares.permute(0, 2, 4, 1, 3, 5).flatten(3).contiguous().permute(0, 3, 1, 2)

"""Convolutions in 8 bits, over ranges that are fixed beforehand.

ONNX Runtime's quickest kernel takes one group and four channels or more, so the others are
rearranged into that form.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from antnet.arrays import Floats, Integers
from antnet.export.int8.editor import Editor, attributes, constant
from antnet.export.int8.observation import Seen
from antnet.export.int8.weights import in_bytes

HEADROOM = 1.25  # photos are many, and sharper than the thumbnails that give the ranges
LEAST_CHANNELS = 4
LEAST_CHANNELS_TO_SPLIT = 16  # in a group
LARGEST_BIAS = 2**30  # in steps, which leaves room for the sum in 32 bits


@dataclass(frozen=True)
class _Grid:
    """What a byte stands for: (byte - zero) x step."""

    step: np.float32
    zero: np.uint8

    @classmethod
    def over(cls, low: float, high: float) -> Self:
        step = HEADROOM * (high - low) / 255 or 1
        return cls(np.float32(step), np.uint8(round(-HEADROOM * low / step)))


@dataclass(frozen=True)
class _Bytes:
    value: ir.Value
    grid: _Grid


class Convolutions:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._bytes_of: dict[ir.Value | None, _Bytes] = {}

    def quantise(self, node: ir.Node, seen: Seen) -> None:
        op, weights, bias = self._editor.op, constant(node, 1), constant(node, 2)
        assert weights is not None
        bias = np.zeros(len(weights)) if bias is None else bias
        if not (x := self._bytes_of.get(node.inputs[0])):
            grid = _Grid.over(*seen.inputs)
            x = _Bytes(op("QuantizeLinear", node.inputs[0], grid.step, grid.zero), grid)
        low, high = seen.outputs
        users = [user.op_type for user in node.outputs[0].consumers()]
        is_rectified = users == ["Relu"] and not node.outputs[0].is_graph_output()
        grid = _Grid.over(0 if is_rectified else low, high)

        settings, source = attributes(node), x.value
        groups, channels = settings.get("group", 1), weights.shape[1]
        places = 1 + np.arange(weights[0].size).reshape(weights.shape[1:])  # 0 holds no weight
        if _suits_folding(settings, channels):
            source, places, settings = *self._folded(node, x, places), {}
        least_steps = np.split(np.abs(bias) / x.grid.step / LARGEST_BIAS, groups)
        by_group = (
            _rounded(of_group, places, seen.moments(group), least_steps[group])
            for group, of_group in enumerate(np.split(weights, groups))
        )
        kernels, steps = map(np.concatenate, zip(*by_group, strict=True))
        offsets = np.rint(bias / x.grid.step / steps).astype(np.int32)
        sources = [source]
        if groups > 1 and channels >= LEAST_CHANNELS_TO_SPLIT:
            bounds = np.arange(groups)[:, None] * channels
            sources = [op("Slice", source, at, at + channels, np.array([1])) for at in bounds]
            settings["group"] = 1
        shares = (np.split(array, len(sources)) for array in (kernels, steps, offsets))
        parts = [
            op(
                "QLinearConv",
                *(part, x.grid.step, x.grid.zero),
                *(kernel, step, np.zeros(len(step), np.int8)),
                *(grid.step, grid.zero, offset),
                **settings,
            )
            for part, kernel, step, offset in zip(sources, *shares, strict=True)
        ]
        self._put(node, _Bytes(op("Concat", *parts, axis=1) if parts[1:] else parts[0], grid))

    def carry_through(self, node: ir.Node) -> None:
        """Stay in bytes through a node that can, if its input is in them."""
        if not node.inputs or not (x := self._bytes_of.get(node.inputs[0])):
            return
        if node.op_type == "Relu" and x.grid.zero == 0:
            self._put(node, x)
        elif node.op_type == "MaxPool":
            pooled = self._editor.op("MaxPool", x.value, **attributes(node))
            self._put(node, replace(x, value=pooled))

    def _put(self, node: ir.Node, y: _Bytes) -> None:
        floats = self._editor.op("DequantizeLinear", y.value, y.grid.step, y.grid.zero)
        self._editor.replace(node.outputs[0], floats)
        self._bytes_of[floats] = y

    def _folded(self, node: ir.Node, x: _Bytes, kernel: Integers) -> tuple[ir.Value, Integers]:
        """The same convolution with no stride or padding: each stride's pixels become channels."""
        op, settings = self._editor.op, attributes(node)
        strides, before = np.array(settings["strides"]), settings.get("pads", [0, 0])[:2]
        taps = -(-np.array(kernel.shape[1:]) // strides)
        cells = _size(node.outputs[0]) + taps - 1
        after = cells * strides - before - _size(node.inputs[0])

        def split(sides: NDArray[Any]) -> list[int]:
            return [sides[0], strides[0], sides[1], strides[1]]

        channels = len(kernel)
        padded = op("Pad", x.value, np.array([0, 0, *before, 0, 0, *after]), x.grid.zero)
        blocks = op("Reshape", padded, np.array([0, channels, *split(cells)]))
        # The runtime works with the channels last, and drops the second transposition.
        blocks = op("Transpose", blocks, perm=[0, 2, 4, 1, 3, 5])
        folded = op(
            "Transpose", op("Reshape", blocks, np.array([0, *cells, -1])), perm=[0, 3, 1, 2]
        )
        margins = [(0, margin) for margin in (0, *(taps * strides - kernel.shape[1:]))]
        kernel = np.pad(kernel, margins).reshape(channels, *split(taps))
        return folded, kernel.transpose(0, 2, 4, 1, 3).reshape(-1, *taps)


def _suits_folding(settings: dict[str, Any], channels: int) -> bool:
    is_plain = settings.get("group", 1) == max(settings.get("dilations", [1])) == 1
    return is_plain and channels < LEAST_CHANNELS and max(settings.get("strides", [1])) > 1


def _rounded(
    weights: Floats, places: Integers, moments: Floats | None, least_step: Floats
) -> tuple[NDArray[np.int8], Floats]:
    """One group's kernels, laid out as `places`, and their steps."""
    channels_last = np.moveaxis(places, 0, 2)  # the order in which the runtime adds them up
    order = channels_last.ravel()
    if moments is not None:
        moments = np.pad(moments, (1, 0))[np.ix_(order, order)]
    rows = np.pad(weights.reshape(len(weights), -1), [(0, 0), (1, 0)])[:, order]
    kernels, steps = in_bytes(rows, moments, least_step)
    return np.moveaxis(kernels.reshape(-1, *channels_last.shape), 3, 1), steps


def _size(image: ir.Value | None) -> NDArray[Any]:
    assert image
    assert image.shape
    return np.array(image.shape[2:])

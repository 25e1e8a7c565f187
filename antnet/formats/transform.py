"""A Data layer's `transform_param`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import LayerParameter
from antnet.formats.weights import read_mean


@dataclass(frozen=True)
class Transform:
    mean_file: str = ""
    mean_values: Sequence[float] = ()
    scale: float = 1.0
    crop_size: int = 0

    @classmethod
    def of(cls, layer: LayerParameter) -> Transform:
        given = layer.transform_param
        return cls(given.mean_file, list(given.mean_value), given.scale, given.crop_size)

    def output_shape(self, stored_shape: tuple[int, ...]) -> tuple[int, int, int]:
        channels, height, width = stored_shape
        if self.crop_size > min(height, width):
            raise AntnetError(
                f"crop_size {self.crop_size} exceeds the {height} x {width} images; lower it."
            )
        return channels, self.crop_size or height, self.crop_size or width

    def mean(self, folder: Path, stored_shape: tuple[int, ...]) -> Floats:
        """What to subtract from a stored image, at the image's shape."""
        if self.mean_file and self.mean_values:
            raise AntnetError("A transform has both mean_file and mean_value; keep one.")
        if self.mean_file:
            mean = read_mean(folder / self.mean_file)
            if mean.shape != stored_shape:
                raise AntnetError(
                    f"{self.mean_file} has the shape {mean.shape} and the images {stored_shape}; "
                    "use the mean of these images."
                )
            return mean
        if len(self.mean_values) not in {0, 1, stored_shape[0]}:
            raise AntnetError(
                f"Give one mean_value, or one for each of {stored_shape[0]} channels."
            )
        values = np.array(self.mean_values or [0], np.float32)
        return np.broadcast_to(values[:, None, None], stored_shape)

    def for_scoring(
        self, folder: Path, stored_shape: tuple[int, ...]
    ) -> Callable[[Pixels], Floats]:
        """Caffe's TEST transform of a batch: a central crop. Scoring never mirrors at random."""
        _, height, width = self.output_shape(stored_shape)
        top, left = (stored_shape[1] - height) // 2, (stored_shape[2] - width) // 2
        window = np.s_[..., top : top + height, left : left + width]
        mean = self.mean(folder, stored_shape)[window]

        def apply(pixels: Pixels) -> Floats:
            data: Floats = pixels[window] - mean
            if self.scale != 1:
                data *= np.float32(self.scale)
            return data

        return apply

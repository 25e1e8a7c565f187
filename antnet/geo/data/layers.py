"""Environmental layers, and the channels that a net makes of them."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from antnet.arrays import Floats

LARGEST_SCORE = 6  # in standard deviations

type Kind = Literal["continuous", "ordinal", "categorical"]


@dataclass(frozen=True)
class Layer:
    name: str
    kind: Kind
    classes: list[float] = field(default_factory=list)  # ascending; none if it is continuous
    mean: float = 0
    spread: float = 1

    def scaled_to(self, values: Floats) -> Self:
        known = values[~np.isnan(values)].astype(float)
        if not known.size:
            return self
        return replace(self, mean=float(known.mean()), spread=float(known.std()) or 1)

    def width(self, *, expand: bool) -> int:
        if self.kind == "continuous" or not expand:
            return 1
        return len(self.classes) - (self.kind == "ordinal")

    def encode(self, patches: Floats, out: Floats, *, expand: bool) -> None:
        """From (places, 1, rows, columns) to `width` channels, which are 0 where there is no data.

        An ordinal layer of n classes expands to n - 1 steps, and a categorical one to n marks.
        """
        if self.kind == "continuous" or not expand:
            np.clip((patches - self.mean) / self.spread, -LARGEST_SCORE, LARGEST_SCORE, out=out)
            np.copyto(out, 0, where=np.isnan(patches))
            return
        classes = np.array(self.classes, np.float32)[:, None, None]
        out[:] = patches >= classes[1:] if self.kind == "ordinal" else patches == classes

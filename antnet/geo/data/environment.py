"""What a net is told of the land around a place."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from antnet.arrays import Flags, Floats, Integers
from antnet.console import counted, some_of, track
from antnet.errors import AntnetError
from antnet.geo.data.glc import Patches
from antnet.geo.data.layers import Layer
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import Rasters

SUMMARY_SIDE = 5
PLACES_AT_ONCE = 2048
PLACES_TO_TELL_A_SWAP = 20
PLACES_SAMPLED = 2000

type Source = Rasters | Patches


@dataclass(frozen=True)
class Environment:
    source: Source
    layers: list[Layer]

    def width(self, *, expand: bool) -> int:
        return sum(layer.width(expand=expand) for layer in self.layers)

    def patches(self, places: Places, side: int, *, expand: bool) -> Floats:
        return self._encode(self.source.cut(places, side), expand=expand)

    def summaries(self, places: Places) -> Floats:
        """Each channel at the place. That of a class has its share of the cells around added."""
        parts = []
        for cut in _small_patches(self.source, places):
            centre, near = (self._encode(part, expand=True) for part in (_filled_centres(cut), cut))
            is_continuous = np.repeat(
                [layer.kind == "continuous" for layer in self.layers],
                [layer.width(expand=True) for layer in self.layers],
            )
            shares = np.where(is_continuous.astype(bool), 0, near.mean(axis=(2, 3)))
            parts.append(centre[:, :, 0, 0] + shares)
        return np.concatenate(parts)

    def _encode(self, cut: Floats, *, expand: bool) -> Floats:
        channels = np.empty((len(cut), self.width(expand=expand), *cut.shape[2:]), np.float32)
        start = 0
        for number, layer in enumerate(self.layers):
            end = start + layer.width(expand=expand)
            layer.encode(cut[:, number : number + 1], channels[:, start:end], expand=expand)
            start = end
        return channels


def point_values(source: Source, places: Places) -> Floats:
    """Each layer's own value at each place."""
    return np.concatenate(
        [_filled_centres(cut)[:, :, 0, 0] for cut in _small_patches(source, places)]
    )


def _small_patches(source: Source, places: Places) -> Iterator[Floats]:
    starts = range(0, max(1, len(places)), PLACES_AT_ONCE)
    for start in track(starts, "reading the layers", len(starts)):
        yield source.cut(places[start : start + PLACES_AT_ONCE], SUMMARY_SIDE)


def _filled_centres(cut: Floats) -> Floats:
    """A cell with no data, as on a coast, takes the value of the nearest that has some."""
    offsets = np.indices(cut.shape[2:]).reshape(2, -1) - cut.shape[2] // 2
    cells = cut.reshape(*cut.shape[:2], offsets.shape[1])
    cells = cells[:, :, np.argsort(np.hypot(*offsets), kind="stable")]
    first = np.isnan(cells).argmin(axis=2)
    return np.take_along_axis(cells, first[..., None], axis=2)[..., None]


def within(source: Source, places: Places, table: Path) -> Flags:
    """Which places lie within the rasters. A table whose columns look swapped is refused."""
    if isinstance(source, Patches):
        return source.covers(places)
    sample = places[:: len(places) // PLACES_SAMPLED + 1]
    if len(sample) >= PLACES_TO_TELL_A_SWAP and (np.abs(sample.degrees) <= 90).all():
        # The layer with the most gaps, such as the sea, tells most.
        given, swapped = (
            np.isfinite(point_values(source, each)).mean(axis=0)
            for each in (sample, Places(sample.degrees[:, ::-1]))
        )
        if ((given < 0.5) & (swapped > 0.95)).any() and (swapped >= given).all():
            raise AntnetError(
                f"Most places in {table} lie outside the rasters' data, and would lie inside with "
                "latitude and longitude swapped; exchange those columns."
            )
    return source.covers(places)


def outside_in_words(lines: Integers, table: Path) -> str:
    noun = "lines" if len(lines) > 1 else "line"
    where = some_of([*map(str, lines.tolist())])
    return f"{counted(len(lines), 'row')} of {table} outside the rasters ({noun} {where})"

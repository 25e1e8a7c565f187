"""Points on the globe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from antnet.arrays import Flags, Floats, Integers

EARTH_RADIUS_KM = 6371.0


@dataclass(frozen=True)
class Places:
    degrees: Floats  # a latitude and a longitude each, in WGS 84
    patch_files: NDArray[np.str_] | None = None  # in the GeoLifeCLEF layout

    def __len__(self) -> int:
        return len(self.degrees)

    def __getitem__(self, rows: Integers | Flags | slice) -> Self:
        files = self.patch_files
        return type(self)(self.degrees[rows], None if files is None else files[rows])

    @cached_property
    def directions(self) -> Floats:
        """Unit vectors, among which neither the date line nor a pole is special."""
        latitude, longitude = np.radians(self.degrees).T
        ring = np.cos(latitude)
        return np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]

    def distinct(self) -> tuple[Self, Integers]:
        """Each place once, and which of those each row is."""
        _, first, numbers = np.unique(self.degrees, True, True, axis=0)
        return self[first], numbers

    def cells(self, side: float) -> Integers:
        """The number of each place's cell of `side` degrees, from south-west to north-east."""
        return np.unique(np.floor(self.degrees / side), return_inverse=True, axis=0)[1]


def kilometres(chords: Floats) -> Floats:
    """The way over the ground between two directions that lie so far apart."""
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1)))

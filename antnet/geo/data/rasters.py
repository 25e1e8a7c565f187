"""Patches from a folder of GeoTIFFs, each band on its own grid and in its own projection."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.warp import transform
from rasterio.windows import Window

from antnet.arrays import Flags, Floats, Integers
from antnet.console import say, some_of
from antnet.errors import AntnetError
from antnet.geo.data.layers import Kind, Layer
from antnet.geo.data.places import Places

BYTES_IN_MEMORY = 1 << 30  # of all bands together; larger ones are read a window at a time
MOST_CLASSES_GUESSED = 50
MOST_CLASSES = 256
SURVEY_SIDE = 2048
WGS_84 = "EPSG:4326"

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def raster_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.casefold() in {".tif", ".tiff"} and not path.name.startswith(".")
    )


@contextmanager
def opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    try:
        with rasterio.open(path, driver="GTiff") as file:
            yield file
    except RasterioError as error:
        raise AntnetError(f"{path} is missing or is not a whole TIFF; get it again.") from error


class Rasters:
    def __init__(self, files: list[Path]) -> None:
        self.bands = [band for path in files for band in _Band.all_in(path)]
        room = BYTES_IN_MEMORY
        for band in sorted(self.bands, key=lambda band: band.bytes):
            band.fits_in_memory = (room := room - band.bytes) >= 0

    def cut(self, places: Places, side: int) -> Floats:
        """(places, bands, side, side), with NaN for no data. A place is at row `side // 2`."""
        patches = np.empty((len(places), len(self.bands), side, side), np.float32)
        for number, band in enumerate(self.bands):
            patches[:, number] = band.cut(places, side)
        return patches

    def covers(self, places: Places) -> Flags:
        """Whether each place lies within the extent of some band, if there are any."""
        inside = np.full(len(places), not self.bands)
        for band in self.bands:
            inside[~inside] = band.covers(places[~inside])
        return inside

    def describe(self, kinds: Mapping[str, Kind]) -> list[Layer]:
        """A band of a few whole numbers is categorical, unless `kinds` says what it is."""
        names = [band.name for band in self.bands]
        if unknown := sorted(set(kinds).difference(names)):
            raise AntnetError(f"There is no layer {unknown[0]}; there are {some_of(names, 30)}.")
        layers = [band.describe(kinds.get(band.name)) for band in self.bands]
        if guessed := [each.name for each in layers if each.classes and each.name not in kinds]:
            say(
                f"Taken as categorical: {some_of(guessed)}. --ordinal or --continuous changes that."
            )
        return layers


class _Band:
    fits_in_memory = False

    def __init__(self, path: Path, file: rasterio.DatasetReader, number: int) -> None:
        if not file.crs:
            raise AntnetError(f"{path} has no coordinate system; give it one, as with gdal_edit.")
        self.path, self.number, self.crs = path, number, file.crs
        self.name = path.stem + (f"_{number}" if file.count > 1 else "")
        self.height, self.width = file.shape
        self.to_ground, self.to_cells = file.transform, ~file.transform
        self.middle = (file.bounds.left + file.bounds.right) / 2
        self.bytes = 4 * self.height * self.width
        self._loading = threading.Lock()
        self._whole: Floats | None = None

    @classmethod
    def all_in(cls, path: Path) -> list[_Band]:
        with opened(path) as file:
            return [cls(path, file, number) for number in file.indexes]

    @cached_property
    def circles_the_globe(self) -> bool:
        edges = self.to_ground @ (np.array([0, self.width]), np.full(2, self.height / 2))
        west, east = _reproject(self.crs, WGS_84, *edges)[0]
        return self.width > 2 and bool(abs((east - west + 180) % 360 - 180) < 180 / self.width)

    def cells(self, places: Places) -> tuple[Integers, Integers]:
        """Rows and columns, which may lie outside the band."""
        x, y = _reproject(WGS_84, self.crs, places.degrees[:, 1], places.degrees[:, 0])
        if self.crs.is_geographic:  # its longitudes may run from 0, or across the date line
            x = x - 360 * np.floor((x - self.middle + 180) / 360)
        with np.errstate(invalid="ignore"):
            columns, rows = np.floor(self.to_cells @ (x, y))
        far = -(1 << 30)
        return tuple(
            np.nan_to_num(each, nan=far).clip(far, -far).astype(int) for each in (rows, columns)
        )

    def covers(self, places: Places) -> Flags:
        rows, columns = self.cells(places)
        is_across = self.circles_the_globe | (columns >= 0) & (columns < self.width)
        return np.asarray((rows >= 0) & (rows < self.height) & is_across)

    def cut(self, places: Places, side: int) -> Floats:
        offsets = np.arange(side) - side // 2
        rows, columns = (centres[:, None] + offsets for centres in self.cells(places))
        if self.circles_the_globe:
            columns %= self.width
        inner_rows, inner_columns = rows.clip(0, self.height - 1), columns.clip(0, self.width - 1)
        patches = self._gather(inner_rows, inner_columns)
        patches[rows != inner_rows] = np.nan
        patches.swapaxes(1, 2)[columns != inner_columns] = np.nan
        return patches

    def _gather(self, rows: Integers, columns: Integers) -> Floats:
        if self.fits_in_memory:
            with self._loading:
                if self._whole is None:
                    with opened(self.path) as file:
                        self._whole = self._read(file)
            cells = rows[:, :, None] * self.width + columns[:, None, :]
            return np.asarray(self._whole.take(cells))
        patches = np.empty((*rows.shape, columns.shape[1]), np.float32)
        with opened(self.path) as file:
            for patch, down, across in zip(patches, rows, columns, strict=True):
                # A patch on the date line has a part at each edge of the band.
                for part in np.split(
                    np.arange(len(across)), np.flatnonzero(np.diff(across) < 0) + 1
                ):
                    left, right = across[part][[0, -1]]
                    window = Window.from_slices((down[0], down[-1] + 1), (left, right + 1))
                    values = self._read(file, window=window)
                    patch[:, part] = values[np.ix_(down - down[0], across[part] - left)]
        return patches

    def _read(self, file: rasterio.DatasetReader, **part: object) -> Floats:
        stored = file.read(self.number, masked=True, **part)
        with np.errstate(over="ignore"):
            values: Floats = stored.data.astype(np.float32)
        # Many files mark gaps with the least float, and do not say so.
        values[stored.mask | (np.abs(values) > 1e38)] = np.nan
        return values

    def describe(self, kind: Kind | None) -> Layer:
        with opened(self.path) as file:
            shape = min(self.height, SURVEY_SIDE), min(self.width, SURVEY_SIDE)
            values = self._read(file, out_shape=shape)
        classes = np.unique(values[~np.isnan(values)])
        is_discrete = 0 < len(classes) <= MOST_CLASSES_GUESSED and not (classes % 1).any()
        kind = kind or ("categorical" if is_discrete else "continuous")
        if kind == "continuous":
            return Layer(self.name, kind)
        if not 0 < len(classes) <= MOST_CLASSES:
            raise AntnetError(
                f"{self.name} has {len(classes):,} different values, and a layer that is {kind} "
                f"may have 1 to {MOST_CLASSES}; leave it continuous."
            )
        return Layer(self.name, kind, classes.tolist())


def _reproject(source: object, target: object, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A point that the projection cannot hold becomes NaN."""
    if source == target or not len(x):
        return x, y
    try:
        found = np.array(transform(source, target, x, y))
    except CPLE_BaseError:  # one such point fails them all
        if len(x) == 1:
            found = np.full((2, 1), np.nan)
        else:
            halves = zip(np.array_split(x, 2), np.array_split(y, 2), strict=True)
            found = np.hstack([_reproject(source, target, *half) for half in halves])
    found[~np.isfinite(found)] = np.nan
    return found[0], found[1]

"""A made-up land with planted rules, as GeoTIFFs and in GeoLifeCLEF's layout."""

import numpy as np
import rasterio
from rasterio.transform import from_origin

from antnet.files.tables import format_table

HEADER = ["latitude", "longitude", "subfamily", "genus", "species"]
LINEAGES = [
    ["Oneinae", "Alpha", "Alpha frigida"],
    ["Oneinae", "Alpha", "Alpha sylvestris"],
    ["Twoinae", "Beta", "Beta calida"],
    ["Twoinae", "Gamma", "Gamma tropica"],
]
SIDE, TILE = 16, 4  # degrees


def write_raster(path, values, west=0, north=SIDE, cell=None, crs="EPSG:4326", nodata=None):
    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    count, height, width = values.shape
    cell = cell or SIDE / width
    path.parent.mkdir(parents=True, exist_ok=True)
    grid = {"crs": crs, "transform": from_origin(west, north, cell, cell), "nodata": nodata}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=values.dtype, **grid
    ) as file:
        file.write(values)
    return path


def is_warm(latitude, longitude):
    return (latitude // TILE + longitude // TILE) % 2 == 1


def is_forest(latitude, longitude):
    return longitude // TILE % 2 == 1


def label_at(latitude, longitude):
    """The rule: warmth and forest each halve the species."""
    return 2 * is_warm(latitude, longitude) + is_forest(latitude, longitude)


def random_places(count, seed):
    """They keep off the tiles' edges, so that a patch is mostly of its own tile."""
    random = np.random.default_rng(seed)
    tiles = random.integers(SIDE // TILE, size=(count, 2))
    return (TILE * (tiles + random.uniform(0.15, 0.85, (count, 2)))).round(4)


def write_records(path, places):
    rows = ([*place, *LINEAGES[label_at(*place)]] for place in places.tolist())
    path.write_text(format_table(HEADER, rows))
    return path


def write_world(folder, records=400):
    """`records.csv` and `rasters/`, from 0 to 16 degrees north and east."""

    def grid(cells):
        centres = (np.arange(cells) + 0.5) * SIDE / cells
        return np.meshgrid(centres[::-1], centres, indexing="ij")

    warmth = 10 * is_warm(*grid(512)) + np.random.default_rng(0).normal(0, 1, (512, 512))
    write_raster(folder / "rasters/warmth.tif", warmth.astype(np.float32))
    write_raster(folder / "rasters/cover.tif", (3 + 4 * is_forest(*grid(640))).astype(np.uint8))
    return write_records(folder / "records.csv", random_places(records, seed=1))

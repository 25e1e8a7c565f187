"""A taxon's predicted share of the records, over a grid."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from rasterio.io import MemoryFile
from rasterio.transform import from_bounds

from antnet.arrays import Flags, Floats
from antnet.console import meter
from antnet.errors import AntnetError
from antnet.files.atomic import write_bytes
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import WGS_84
from antnet.geo.model import Predictor
from antnet.photos.names import tidy
from antnet.report.geo_plots import SOFTWARE, share_map

MARGIN = 0.25  # around a taxon's records, as a share of their extent
LEAST_MARGIN_IN_BLOCKS = 3
CELLS_AT_ONCE = 20_000
MEANING = "predicted share of records, not a probability of presence"

type Bounds = tuple[float, float, float, float]  # west, south, east, north; east may pass 180


@dataclass(frozen=True)
class ShareMap:
    taxon: str
    bounds: Bounds
    shares: Floats  # rows from the north; NaN where most layers have no data
    is_far: Flags
    records: Floats  # the longitude and latitude of each of the taxon's own
    reach_km: float


def map_taxon(predictor: Predictor, taxon: str, cells: int, bounds: Bounds | None) -> ShareMap:
    known, taxonomy = predictor.known, predictor.survey.taxonomy
    names = {name.casefold(): name for lineage in taxonomy.lineages for name in lineage if name}
    if not (name := names.get(tidy(taxon).casefold())):
        close = [names[each] for each in get_close_matches(taxon.casefold(), names)]
        hint = f"did you mean {' or '.join(close)}?" if close else "taxonomy.json lists its taxa."
        raise AntnetError(f"The model has no taxon {taxon}; {hint}")
    members = np.array([name in lineage for lineage in taxonomy.lineages])
    own = known.sites[np.unique(known.site[members[known.species]])]
    margin = LEAST_MARGIN_IN_BLOCKS * predictor.survey.block_degrees
    west, south, east, north = bounds or _around(own if len(own) else known.sites, margin)
    east += 360 * (east < west)
    if not (-90 <= south < north <= 90 and 0 < east - west <= 360):
        raise AntnetError(
            "--bounds needs west, south, east and north, in degrees and in that order."
        )

    side = ((east - west) * (north - south) / cells) ** 0.5
    rows, columns = (max(1, round(span / side)) for span in (north - south, east - west))
    latitude, longitude = np.meshgrid(
        north - (np.arange(rows) + 0.5) * (north - south) / rows,
        west + (np.arange(columns) + 0.5) * (east - west) / columns,
        indexing="ij",
    )
    grid = Places(np.c_[latitude.ravel(), (longitude.ravel() + 180) % 360 - 180])
    shares = _shares(predictor, grid, members).reshape(rows, columns)
    is_far = predictor.is_far(grid).reshape(rows, columns)
    records = np.c_[west + (own.degrees[:, 1] - west) % 360, own.degrees[:, 0]]
    return ShareMap(name, (west, south, east, north), shares, is_far, records, predictor.reach_km)


def _around(places: Places, least_margin: float) -> Bounds:
    """The narrowest box that holds them, which may cross the date line."""
    latitudes, longitudes = (np.unique(column).tolist() for column in places.degrees.T)
    gaps = np.diff(longitudes, append=longitudes[0] + 360)
    west, width = longitudes[(gaps.argmax() + 1) % len(gaps)], 360 - float(gaps.max())
    south, north = latitudes[0], latitudes[-1]
    across, up = (max(least_margin, MARGIN * span) for span in (width, north - south))
    west, east = (west - across, west + width + across) if width + 2 * across < 360 else (-180, 180)
    return west, max(-90, south - up), east, min(90, north + up)


def _shares(predictor: Predictor, grid: Places, members: Flags) -> Floats:
    source, shares = predictor.survey.environment.source, np.full(len(grid), np.nan, np.float32)
    with meter("mapping", len(grid)) as progress:
        for rows in np.array_split(np.arange(len(grid)), len(grid) // CELLS_AT_ONCE + 1):
            gaps = np.isnan(source.cut(grid[rows], 1)[:, :, 0, 0])
            land = rows[2 * gaps.sum(axis=1) <= gaps.shape[1]]
            parts = [batch[:, members].sum(axis=1) for batch in predictor.predict(grid[land])]
            shares[land] = np.concatenate([shares[:0], *parts]).clip(max=1)
            progress.advance(len(rows))
    return shares


def require_map_file(out: Path) -> None:
    """A raster or a photo is never replaced by a slip of the hand."""
    if out.suffix.casefold() not in {".png", ".tif", ".tiff"}:
        raise AntnetError(f"A map's name must end in .png or .tif, and {out} does not.")
    if out.exists() and not (out.is_file() and SOFTWARE.encode() in out.read_bytes()):
        raise AntnetError(f"{out} exists, and is not a map of antnet's; choose another --out.")


def write_map(out: Path, found: ShareMap) -> None:
    content = (
        share_map(MEANING, **vars(found)) if out.suffix.casefold() == ".png" else _geotiff(found)
    )
    write_bytes(out, content)


def _geotiff(found: ShareMap) -> bytes:
    height, width = found.shares.shape
    grid = {"crs": WGS_84, "transform": from_bounds(*found.bounds, width, height)}
    with MemoryFile() as memory:
        with memory.open(
            "GTiff", width, height, 2, dtype="float32", nodata=np.nan, compress="deflate", **grid
        ) as file:
            file.write(np.stack([found.shares, found.is_far], dtype=np.float32))
            file.descriptions = (
                f"{found.taxon}: {MEANING}",
                f"1 where the nearest record is over {found.reach_km:,.0f} km away",
            )
            file.update_tags(TIFFTAG_SOFTWARE=SOFTWARE)
        return bytes(memory.read())

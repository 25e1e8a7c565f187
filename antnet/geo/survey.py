"""The records, their split and their environment, ready for a net."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from antnet.arrays import Floats, Integers
from antnet.console import counted, say, some_of
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays
from antnet.files.atomic import fingerprint_of
from antnet.geo.data.environment import (
    Environment,
    Source,
    outside_in_words,
    point_values,
    within,
)
from antnet.geo.data.glc import Patches
from antnet.geo.data.occurrences import Occurrences, Records
from antnet.geo.data.rasters import Rasters, raster_files
from antnet.geo.data.split import block_side, split_records
from antnet.geo.data.tables import table_folder
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.settings import Settings


@dataclass(frozen=True)
class Survey:
    """All that a GEO knows before it is trained."""

    settings: Settings
    taxonomy: Taxonomy
    glc_ids: dict[str, str]
    environment: Environment
    records: Records
    parts: Integers  # TRAIN, VAL or TEST, for each record
    block_degrees: float
    points: Floats  # each layer's value, at each site
    summaries: Floats  # the environment's, at each site

    @property
    def split_in_words(self) -> str:
        is_random = self.settings.split == "random"
        return "at random" if is_random else f"in {self.block_degrees:g}-degree blocks"

    @cached_property
    def arrays(self) -> Arrays:
        records = self.records
        return {
            "degrees": records.sites.degrees,
            "points": self.points,
            "summaries": self.summaries,
            "parts": self.parts,
            "site": records.site,
            "species": records.species,
        }

    def key(self, rasters: list[list[str]]) -> str:
        """Of what was given. What is computed from that may vary in its last bit."""
        given = [self.arrays[name] for name in ("degrees", "site", "species", "parts")]
        digests = [hashlib.sha256(np.ascontiguousarray(array)).hexdigest() for array in given]
        return fingerprint_of([asdict(self.settings), self.taxonomy.lineages, digests, rasters])


def take_survey(occurrences: Occurrences, rasters: Path | None, settings: Settings) -> Survey:
    source = _source(occurrences, rasters)
    layers = source.describe(settings.kinds)
    if settings.is_clnn and not layers:
        raise AntnetError(f"{settings.model} learns from patches; give --rasters.")
    inside = within(source, occurrences.places, occurrences.path)
    if not inside.all():
        outside = outside_in_words(occurrences.lines[~inside], occurrences.path)
        if not inside.any():
            raise AntnetError(f"There are {outside}, and none inside; check both for the region.")
        say(f"Left out {outside}; check those for swapped or mistyped coordinates.")
    taxonomy = occurrences.common(settings.min_records, inside)
    records = occurrences.as_records(taxonomy.species, inside)
    side = settings.block_degrees or block_side(records.sites)
    parts = split_records(records, settings.split, side, settings.seed)
    points = point_values(source, records.sites)
    if len(bare := records.sites.degrees[2 * np.isnan(points).sum(axis=1) > len(layers)]):
        where = some_of([f"({latitude:g}, {longitude:g})" for latitude, longitude in bare], 3)
        say(
            f"Most layers have no data at {counted(len(bare), 'place')}, as in the sea: {where}. "
            "They are kept; check them for swapped or mistyped coordinates."
        )
    layers = [layer.scaled_to(values) for layer, values in zip(layers, points.T, strict=True)]
    environment = Environment(source, layers)
    summaries = environment.summaries(records.sites)
    return Survey(
        settings,
        taxonomy,
        occurrences.glc_ids,
        environment,
        records,
        parts,
        side,
        points,
        summaries,
    )


def _source(occurrences: Occurrences, rasters: Path | None) -> Source:
    files = raster_files(rasters) if rasters else []
    if occurrences.places.patch_files is not None and not files:
        return Patches(rasters or table_folder(occurrences.path))
    if rasters and not files:
        raise AntnetError(f"{rasters} holds no .tif file; give the folder of the GeoTIFFs.")
    return Rasters(files)

"""A GEO folder: its records, its own copy of the rasters, and its weights."""

import hashlib
import os
import shutil
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from antnet import __version__
from antnet.arrays import Floats, Integers
from antnet.console import say, some_of
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays, store, stored
from antnet.files.atomic import (
    DamagedFileError,
    fingerprint_of,
    read_json,
    replacing,
    sha256_of,
    write_json,
)
from antnet.files.manifest import MANIFEST, Manifest, read_manifest
from antnet.geo.data.environment import Environment, Source
from antnet.geo.data.glc import Patches
from antnet.geo.data.layers import Layer
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import Rasters, raster_files
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.settings import Settings
from antnet.training.checkpoints import Checkpoints
from antnet.training.history import History

KIND = "geo"
LAYERS, RECORDS, TAXONOMY = "layers", "records.safetensors", "taxonomy.json"
HELD_OUT, BASELINES, TUNING = "held_out.safetensors", "baselines.safetensors", "tuning.json"
ALWAYS_HASHED_BYTES = 50_000_000
_DERIVED = "models", "snapshots", "report", HELD_OUT, BASELINES, TUNING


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


class Geo:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        if self.manifest.kind != KIND:
            raise AntnetError(
                f"{folder} holds a model of photos; make one of places with `antnet geo train`."
            )
        self.provenance = self.manifest.provenance

    @classmethod
    def create(cls, folder: Path, survey: Survey, rasters: Path | None, *, restart: bool) -> Self:
        """Make the folder, or complete one that was begun from the same records and settings."""
        source = survey.environment.source
        files = raster_files(rasters) if rasters and isinstance(source, Rasters) else []
        stamps = {path.name: _stamp(path) for path in files}
        key = _key(survey, [[name, stamp["sha256"]] for name, stamp in stamps.items()])
        if restart or not (folder / MANIFEST).exists():
            provenance = {
                "antnet": __version__,
                "key": key,
                "settings": asdict(survey.settings),
                "records": len(survey.records),
                "block_degrees": survey.block_degrees,
                "rasters": stamps,
                "rasters_folder": rasters and _route(folder, rasters),
                "weights": None,
            }
            preprocessing = {
                "source": "patches" if isinstance(source, Patches) else "rasters",
                "layers": [asdict(layer) for layer in survey.environment.layers],
            }
            _clear(folder)
            Manifest(KIND, survey.taxonomy.species, [], preprocessing, provenance).write(folder)
        geo = cls(folder)
        if geo.provenance["key"] != key:
            raise AntnetError(
                f"{folder} was made from other records, rasters or settings; choose another "
                "folder, or pass --restart to replace it."
            )
        for path in files:
            if _differs(copy := folder / LAYERS / path.name, stamps[path.name]):
                with replacing(copy) as partial:
                    shutil.copy2(path, partial)
        for stale in (path for path in (folder / LAYERS).glob("*") if path.name not in stamps):
            stale.unlink()
        write_json(folder / TAXONOMY, asdict(survey.taxonomy) | {"glc_ids": survey.glc_ids})
        store(folder / RECORDS, key, survey.arrays)
        return geo

    def checkpoints(self, training: str) -> Checkpoints:
        best = self.folder / "models" / f"{training}.safetensors"
        prefix = self.folder / "snapshots" / training
        return Checkpoints(self.folder, best, prefix, (".safetensors", ".state"))

    def finish(self, weights: Path) -> None:
        """From now on, the folder answers with these weights."""
        self.provenance["weights"] = {"name": weights.stem, "sha256": sha256_of(weights)}
        replace(self.manifest, provenance=self.provenance).write(self.folder)

    def require_finished(self) -> Path:
        """Give the weights that it answers with."""
        if not (record := self.provenance["weights"]):
            raise AntnetError(f"{self.folder} is not trained yet; run `antnet geo train` again.")
        path = self.checkpoints(record["name"]).best
        if sha256_of(path) != record["sha256"]:
            raise AntnetError(
                f"{path} is not the file that {self.folder} was finished with; run `antnet geo "
                "train` again, or restore it from a copy."
            )
        return path

    def held_out_ranks(self) -> Arrays:
        """What the training `split` made of the test records."""
        best = History.read(self.checkpoints("split").record).best
        if not best or (ranks := stored(self.folder / HELD_OUT, best.sha256)) is None:
            raise DamagedFileError(self.folder / HELD_OUT, "it is missing, or not of these weights")
        return ranks

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([self.provenance["key"], self.provenance["weights"]])

    @property
    def name(self) -> str:
        return f"{self.folder.resolve().name}@{self.fingerprint[:12]}"

    def read_survey(self, patches: Path | None = None) -> Survey:
        """`patches` holds GeoLifeCLEF's, for a model that reads them."""
        if (arrays := stored(self.folder / RECORDS, self.provenance["key"])) is None:
            raise DamagedFileError(self.folder / RECORDS, "it is missing, or not this model's")
        tree = read_json(self.folder / TAXONOMY)
        glc_ids, taxonomy = tree.pop("glc_ids"), Taxonomy(**tree)
        if taxonomy.species != self.manifest.labels:
            raise DamagedFileError(self.folder / TAXONOMY, "it is another model's")
        layers = [Layer(**each) for each in self.manifest.preprocessing["layers"]]
        return Survey(
            Settings(**self.provenance["settings"]),
            taxonomy,
            glc_ids,
            Environment(self._source(patches), layers),
            Records(
                Places(arrays["degrees"]), arrays["site"], arrays["species"], len(tree["lineages"])
            ),
            arrays["parts"],
            self.provenance["block_degrees"],
            arrays["points"],
            arrays["summaries"],
        )

    def _source(self, patches: Path | None) -> Source:
        if self.manifest.preprocessing["source"] == "patches":
            return Patches(patches or Path())
        stamps: dict[str, Any] = self.provenance["rasters"]
        copies = [self.folder / LAYERS / Path(name).name for name in stamps]
        for copy, stamp in zip(copies, stamps.values(), strict=True):
            if _differs(copy, stamp):
                raise DamagedFileError(
                    copy, "this raster is missing, or has changed since training"
                )
        originals = self.folder.resolve() / (self.provenance["rasters_folder"] or "")
        kept = [path for copy in copies if (path := originals / copy.name).exists()]
        if changed := [path.name for path in kept if _differs(path, stamps[path.name])]:
            say(
                f"The rasters in {os.path.normpath(originals)} have changed ({some_of(changed)}). "
                f"{self.folder} goes on with its copy of those that it was trained on; train "
                "again to use the new ones."
            )
        return Rasters(copies)


def require_usable(folder: Path) -> None:
    """It must be a GEO, or new."""
    if (folder / MANIFEST).exists():
        Geo(folder)
    elif any(folder.glob("[!.]*")):
        raise AntnetError(f"{folder} holds other files; choose a new or empty folder.")


def _clear(folder: Path) -> None:
    for path in (folder / name for name in _DERIVED):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _key(survey: Survey, rasters: list[list[str]]) -> str:
    """Of what was given, and not of what was computed from it, which may vary in its last bit."""
    given = [survey.arrays[name] for name in ("degrees", "site", "species", "parts")]
    digests = [hashlib.sha256(np.ascontiguousarray(array)).hexdigest() for array in given]
    return fingerprint_of([asdict(survey.settings), survey.taxonomy.lineages, digests, rasters])


def _route(folder: Path, rasters: Path) -> str:
    real = rasters.resolve()
    is_on_one_drive = real.anchor == folder.resolve().anchor
    return (
        real.relative_to(folder.resolve(), walk_up=True) if is_on_one_drive else real
    ).as_posix()


def _stamp(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"sha256": sha256_of(path), "bytes": status.st_size, "modified": status.st_mtime_ns}


def _differs(path: Path, stamp: dict[str, Any]) -> bool:
    """A large file is read only if its size or its time has changed."""
    if not path.is_file():
        return True
    status = path.stat()
    is_untouched = (status.st_size, status.st_mtime_ns) == (stamp["bytes"], stamp["modified"])
    if is_untouched and status.st_size > ALWAYS_HASHED_BYTES:
        return False
    return bool(sha256_of(path) != stamp["sha256"])

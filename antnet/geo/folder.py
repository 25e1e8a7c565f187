"""A GEO folder: its records, its own copy of the rasters, and its weights."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from antnet import __version__
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays, store, stored
from antnet.files.atomic import (
    DamagedFileError,
    fingerprint_of,
    read_json,
    sha256_of,
    write_json,
)
from antnet.files.manifest import MANIFEST, Manifest, read_manifest
from antnet.geo.copies import checked_copies, keep_copies, route_to, stamp_of
from antnet.geo.data.environment import Environment, Source
from antnet.geo.data.glc import Patches
from antnet.geo.data.layers import Layer
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import Rasters, raster_files
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.settings import Settings
from antnet.geo.survey import Survey
from antnet.training.checkpoints import Checkpoints
from antnet.training.history import History

KIND = "geo"
RECORDS, TAXONOMY = "records.safetensors", "taxonomy.json"
HELD_OUT, BASELINES, TUNING = "held_out.safetensors", "baselines.safetensors", "tuning.json"
_DERIVED = "models", "snapshots", "report", HELD_OUT, BASELINES, TUNING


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
        stamps = {path.name: stamp_of(path) for path in files}
        key = survey.key([[name, stamp["sha256"]] for name, stamp in stamps.items()])
        if restart or not (folder / MANIFEST).exists():
            provenance = {
                "antnet": __version__,
                "key": key,
                "settings": asdict(survey.settings),
                "records": len(survey.records),
                "block_degrees": survey.block_degrees,
                "rasters": stamps,
                "rasters_folder": rasters and route_to(folder, rasters),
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
        keep_copies(folder, files, stamps)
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
        stamps, route = self.provenance["rasters"], self.provenance["rasters_folder"]
        return Rasters(checked_copies(self.folder, stamps, route))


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

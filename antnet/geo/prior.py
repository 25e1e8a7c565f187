"""A GEO as a prior on a photo model's genera."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from antnet.arrays import Floats
from antnet.console import say, some_of
from antnet.decide.prior import DEFAULT_STRENGTH, Prior
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of, read_json, write_json
from antnet.files.locks import in_turn
from antnet.geo.data.glc import Patches
from antnet.geo.data.places import Places
from antnet.geo.folder import TUNING, Geo
from antnet.geo.model import Predictor

type Place = tuple[float, float]  # latitude, longitude


class GenusPrior:
    def __init__(self, folder: Path, genera: list[str], model: str) -> None:
        """`model` is the fingerprint of the photo model whose genera these are."""
        self._geo = geo = Geo(folder)
        self._predictor = Predictor.of(geo)
        taxonomy, known = self._predictor.survey.taxonomy, self._predictor.known
        if isinstance(self._predictor.survey.environment.source, Patches):
            raise AntnetError(f"{folder} knows only GeoLifeCLEF's places; train one on GeoTIFFs.")
        theirs = (
            taxonomy.names("genus") if "genus" in taxonomy.ranks else [""] * len(taxonomy.species)
        )
        folded = np.array([name.casefold() for name in theirs])
        self._members = (folded[:, None] == [name.casefold() for name in genera]).astype(np.float32)
        self._overall = known.frequency @ self._members / len(known)
        unknown = [name for name, share in zip(genera, self._overall, strict=True) if not share]
        if len(unknown) == len(genera):
            raise AntnetError(
                f"{folder} has none of the model's genera, such as {some_of(genera)}."
            )
        if unknown:
            say(f"{folder} has no records of {some_of(unknown)}, so it leaves those as they are.")
        self.key = fingerprint_of([model, geo.fingerprint])
        self.strength: float = self._tunings().get(self.key, {}).get("strength", DEFAULT_STRENGTH)

    def at(self, places: Sequence[Place | None]) -> list[Prior | None]:
        """None for a place that is not given, outside the rasters, or far from every record."""
        given = sorted({place for place in places if place})
        sites = Places(np.reshape(given, (-1, 2)))
        source = self._predictor.survey.environment.source
        is_known = source.covers(sites) & ~self._predictor.is_far(sites)
        ratios = (
            row for batch in self._predictor.predict(sites[is_known]) for row in self._ratios(batch)
        )
        priors = {
            p: Prior(next(ratios), self.strength)
            for p, known in zip(given, is_known, strict=True)
            if known
        }
        return [priors.get(place) if place else None for place in places]

    def _ratios(self, probabilities: Floats) -> Floats:
        here, is_known = probabilities @ self._members, self._overall > 0
        return np.asarray(np.where(is_known, here / np.where(is_known, self._overall, 1), 1))

    def store(self, tuning: dict[str, Any]) -> None:
        with in_turn(self._geo.folder, "tuning"):
            write_json(self._geo.folder / TUNING, self._tunings() | {self.key: tuning})

    def _tunings(self) -> dict[str, Any]:
        path = self._geo.folder / TUNING
        return dict(read_json(path)) if path.exists() else {}

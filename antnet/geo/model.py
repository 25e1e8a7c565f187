"""From places to each species' share of the records there."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.spatial import KDTree

from antnet.arrays import Flags, Floats
from antnet.engines.torch.devices import pick_device
from antnet.files.atomic import DamagedFileError
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places, kilometres
from antnet.geo.data.split import TEST
from antnet.geo.folder import Geo
from antnet.geo.metrics import Ranks, ranks_of
from antnet.geo.nets.interface import Sites, SpeciesNet
from antnet.geo.survey import Survey
from antnet.photos.decode import on_all_cores

SITES_AT_ONCE = 64
REACH_QUANTILE = 0.95


def known_records(survey: Survey, training: str) -> Records:
    """Those that the training `split` or `all` has seen in any way."""
    return survey.records if training == "all" else survey.records[survey.parts != TEST]


class Predictor:
    def __init__(self, survey: Survey, known: Records, weights: Path | None = None) -> None:
        self.survey, self.known, self.net = survey, known, _build(survey)
        if weights:
            try:
                self.net.load_state_dict(load_file(weights))
            except RuntimeError as error:
                raise DamagedFileError(weights, "its weights are not this model's") from error
        self.net.remember(known, Sites(known.sites, survey.summaries))
        self.device = pick_device("float32", gpu=0 if self.net.prefers_gpu else None)
        self.net.to(self.device.place)

    @classmethod
    def of(cls, geo: Geo, patches: Path | None = None) -> Self:
        weights, survey = geo.require_finished(), geo.read_survey(patches)
        return cls(survey, known_records(survey, weights.stem), weights)

    def predict(self, places: Places) -> Iterator[Floats]:
        """Batches of rows, in order, each with a probability for every species."""
        return self.score(Sites(places, self.survey.environment.summaries(places)))

    def score(self, sites: Sites) -> Iterator[Floats]:
        self.net.eval()
        starts = range(0, len(sites), SITES_AT_ONCE)
        batches = (sites[start : start + SITES_AT_ONCE] for start in starts)
        for inputs in on_all_cores(self.net.inputs, batches, ahead=1):
            with torch.no_grad():
                probabilities = self.net.probabilities(inputs)
            yield probabilities.cpu().numpy()

    def ranks(self, records: Records, summaries: Floats) -> Ranks:
        sites = Sites(records.sites, summaries)
        return ranks_of(
            lambda rows: np.concatenate([*self.score(sites[rows])]),
            records,
            self.survey.taxonomy,
            self.known.frequency,
        )

    def km_to_data(self, places: Places) -> Floats:
        return kilometres(self._tree.query(places.directions)[0])

    def is_far(self, places: Places) -> Flags:
        return self.km_to_data(places) > self.reach_km

    @cached_property
    def reach_km(self) -> float:
        """The gap that the model is used to: few blocks of records are further from the next."""
        sites = self.known.sites[self.known.occupied]
        blocks = sites[np.unique(sites.cells(self.survey.block_degrees), return_index=True)[1]]
        gaps = kilometres(KDTree(blocks.directions).query(blocks.directions, [2])[0])
        return float(np.quantile(gaps, REACH_QUANTILE)) if len(blocks) > 1 else 0

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.known.sites.directions[self.known.occupied])


def _build(survey: Survey) -> SpeciesNet:
    """The CLNN's libraries take seconds to import."""
    if survey.settings.is_clnn:
        from antnet.geo.nets.clnn import RUNS

        return RUNS[survey.settings.model](
            survey.environment, survey.taxonomy, survey.settings.size
        )
    from antnet.geo.nets.blend import Blend

    return Blend(
        survey.summaries.shape[1],
        survey.taxonomy,
        survey.block_degrees,
        survey.settings.min_records,
    )

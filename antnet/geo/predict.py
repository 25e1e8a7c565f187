"""The likeliest species at each row of a table, and the formats that they are written in."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import torch

from antnet.console import meter
from antnet.files.results import format_columns, format_json
from antnet.files.tables import format_row
from antnet.geo.data.environment import within
from antnet.geo.data.tables import PlaceTable
from antnet.geo.metrics import CUT
from antnet.geo.model import Predictor

type Format = Literal["table", "csv", "json", "glc"]

# The first line of each format.
FIRST_LINE = re.compile(
    r"\[|id +latitude +longitude +candidates|id,latitude,longitude,species_1,.*,error"
    r"|[^;]+;[^;]+;[\d.e-]+;1"
)


@dataclass(frozen=True)
class Prediction:
    id: str
    latitude: float | None
    longitude: float | None
    candidates: list[dict[str, Any]]  # a `species` and a `probability` each, likeliest first
    km_to_data: float | None = None
    far_from_data: bool | None = None
    error: str | None = None


def predict_rows(predictor: Predictor, table: PlaceTable, top: int) -> Iterator[Prediction]:
    """One for each row, in order. A place that is there twice is scored once."""
    is_given = ~np.isnan(table.places.degrees[:, 0])
    is_usable = is_given.copy()
    source = predictor.survey.environment.source
    is_usable[is_given] = within(source, table.places[is_given], table.path)
    sites, numbers = table.places[is_usable].distinct()
    species = predictor.survey.taxonomy.species
    top = min(top, len(species))
    chances, labels = np.empty((len(sites), top)), np.empty((len(sites), top), np.int32)
    with meter("predicting", len(sites)) as progress:
        done = 0
        for batch in predictor.predict(sites):
            rows = slice(done, done := done + len(batch))
            chances[rows], labels[rows] = (
                each.numpy() for each in torch.from_numpy(batch).topk(top)
            )
            progress.advance(len(batch))
    distances = predictor.km_to_data(sites).tolist()

    site_of = iter(numbers.tolist())
    for row, (name, degrees) in enumerate(
        zip(table.ids, table.places.degrees.tolist(), strict=True)
    ):
        if not is_given[row]:
            yield Prediction(name, None, None, [], error="the row has no coordinates")
        elif not is_usable[row]:
            yield Prediction(
                name, degrees[0], degrees[1], [], error="the place is outside the rasters"
            )
        else:
            site = next(site_of)
            candidates = [
                {"species": species[label], "probability": float(f"{chance:.5g}")}
                for label, chance in zip(labels[site].tolist(), chances[site].tolist(), strict=True)
            ]
            km = distances[site]
            yield Prediction(
                name, degrees[0], degrees[1], candidates, round(km, 1), km > predictor.reach_km
            )


def format_predictions(
    predictions: Iterable[Prediction], form: Format, top: int, glc_ids: dict[str, str]
) -> Iterator[str]:
    match form:
        case "json":
            return format_json(json.dumps(vars(each), ensure_ascii=False) for each in predictions)
        case "csv":
            return _as_csv(predictions, top)
        case "glc":
            return _as_run_file(predictions, glc_ids)
        case "table":
            return _as_table(predictions)


def _as_csv(predictions: Iterable[Prediction], top: int) -> Iterator[str]:
    numbered = (f"{name}_{at + 1}" for at in range(top) for name in ("species", "probability"))
    yield format_row(
        ["id", "latitude", "longitude", *numbered, "km_to_data", "far_from_data", "error"]
    )
    for each in predictions:
        cells = [cell for candidate in each.candidates for cell in candidate.values()]
        yield format_row(
            [
                *(each.id, each.latitude, each.longitude, *cells, *[""] * (2 * top - len(cells))),
                *(each.km_to_data, each.far_from_data, each.error),
            ]
        )


def _as_run_file(predictions: Iterable[Prediction], glc_ids: dict[str, str]) -> Iterator[str]:
    """The challenge's, with a species' name where it has no number."""
    as_cell = lru_cache(2**16)(lambda text: format_row([text.replace(";", " ")]).rstrip())
    for each in predictions:
        for place, candidate in enumerate(each.candidates[:CUT], 1):
            species, probability = candidate.values()
            label = as_cell(glc_ids.get(species, species))
            yield f"{as_cell(each.id)};{label};{probability};{place}\n"


def _as_table(predictions: Iterable[Prediction]) -> Iterator[str]:
    rows = [["id", "latitude", "longitude", "candidates"]]
    for each in predictions:
        words = ", ".join(f"{c['species']} {c['probability']:.3f}" for c in each.candidates)
        if each.far_from_data:
            words += f"; a guess, {each.km_to_data:,.0f} km from the nearest record"
        degrees = [
            "" if value is None else f"{value:g}" for value in (each.latitude, each.longitude)
        ]
        rows.append([each.id, *degrees, each.error or words])
    return format_columns(rows)

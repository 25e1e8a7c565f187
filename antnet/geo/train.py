"""Occurrences and rasters to a GEO."""

from contextlib import closing
from pathlib import Path

import torch

from antnet.console import counted, say
from antnet.errors import AntnetError
from antnet.files.arrays import store, stored
from antnet.files.atomic import sha256_of
from antnet.files.locks import exclusive
from antnet.geo.data.environment import (
    Environment,
    Source,
    outside_in_words,
    point_values,
    within,
)
from antnet.geo.data.glc import Patches
from antnet.geo.data.occurrences import Occurrences, read_occurrences
from antnet.geo.data.rasters import Rasters, raster_files
from antnet.geo.data.split import TEST, TRAIN, VAL, block_side, split_records
from antnet.geo.data.tables import table_folder
from antnet.geo.folder import HELD_OUT, Geo, Survey, require_usable
from antnet.geo.metrics import reciprocal
from antnet.geo.model import Predictor, known_records
from antnet.geo.nets.interface import Sites
from antnet.geo.settings import Settings
from antnet.geo.trainee import Batches, SpeciesTrainee
from antnet.training.loop import Plan, train

VALIDATIONS = 10  # in a CLNN's full training


def train_geo(
    table: Path,
    rasters: Path | None,
    folder: Path,
    settings: Settings,
    iterations: int | None = None,
    *,
    restart: bool = False,
) -> Geo:
    """Train without the test records and score them. The default model then trains on all."""
    require_usable(folder)
    survey = take_survey(read_occurrences(table), rasters, settings)
    records, is_tested = survey.records, survey.parts == TEST
    say(
        f"{counted(len(records), 'record')} of {records.species_count:,} species at "
        f"{counted(len(records.sites), 'place')}, with {counted(survey.points.shape[1], 'layer')}. "
        f"{is_tested.sum():,} are held out, {survey.split_in_words}."
    )
    with exclusive(folder, "geo"):
        geo = Geo.create(folder, survey, rasters, restart=restart)
        weights = _train(geo, survey, "split", iterations)
        if stored(folder / HELD_OUT, key := sha256_of(weights)) is None:
            predictor = Predictor(survey, known_records(survey, "split"), weights)
            store(folder / HELD_OUT, key, predictor.ranks(records[is_tested], survey.summaries))
        geo.finish(weights if settings.is_clnn else _train(geo, survey, "all", iterations))
    mrr = reciprocal(geo.held_out_ranks()["species"]).mean()
    say(f"MRR {mrr:.3f} on the held-out records; `antnet geo evaluate {folder}` adds baselines.")
    return geo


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
        say(f"Left out {outside}.")
    taxonomy = occurrences.common(settings.min_records, inside)
    records = occurrences.as_records(taxonomy.species, inside)
    side = settings.block_degrees or block_side(records.sites)
    parts = split_records(records, settings.split, side, settings.seed)
    points = point_values(source, records.sites)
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


def _train(geo: Geo, survey: Survey, name: str, iterations: int | None) -> Path:
    """A CLNN keeps its best snapshot. The default model has a schedule, and keeps its last."""
    settings, known = survey.settings, known_records(survey, name)
    records = survey.records[survey.parts == TRAIN] if settings.is_clnn else known
    torch.manual_seed(settings.seed)
    predictor = Predictor(survey, records)
    net, files = predictor.net, geo.checkpoints(name)
    length = net.length(len(records.occupied))

    def validate() -> float:
        ranks = predictor.ranks(survey.records[survey.parts == VAL], survey.summaries)
        return float(reciprocal(ranks["species"]).mean())

    def start() -> closing[SpeciesTrainee]:
        net.start(records)
        size = sum(each.numel() for each in net.parameters())
        say(f"{name}: {settings.model}, {size:,} parameters, {counted(len(records), 'record')}.")
        batches = Batches(net, records, Sites(records.sites, survey.summaries), settings.seed)
        score = validate if settings.is_clnn else None
        return closing(SpeciesTrainee(net, batches, predictor.device, length, score))

    plan = Plan(
        name,
        stop_at=iterations or length,
        full_length=length,
        validate_every=length // VALIDATIONS if settings.is_clnn else 0,
        snapshot_every=max(100, length // VALIDATIONS),
        record_loss_every=max(1, length // 50),
        remedy="pass --restart with another --seed",
        measure="MRR" if settings.is_clnn else "",
    )
    train(plan, files, start)
    return files.best

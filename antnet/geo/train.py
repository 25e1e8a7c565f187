"""Occurrences and rasters to a GEO."""

from contextlib import closing
from pathlib import Path

import torch

from antnet.console import counted, say
from antnet.files.arrays import store, stored
from antnet.files.atomic import sha256_of
from antnet.files.locks import exclusive
from antnet.geo.data.occurrences import read_occurrences
from antnet.geo.data.split import TEST, TRAIN, VAL
from antnet.geo.folder import HELD_OUT, Geo, require_usable
from antnet.geo.metrics import reciprocal
from antnet.geo.model import Predictor, known_records
from antnet.geo.nets.interface import Sites
from antnet.geo.settings import Settings
from antnet.geo.survey import Survey, take_survey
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
        weights = _train(geo, survey, "split", iterations, restart)
        if stored(folder / HELD_OUT, key := sha256_of(weights)) is None:
            predictor = Predictor(survey, known_records(survey, "split"), weights)
            store(folder / HELD_OUT, key, predictor.ranks(records[is_tested], survey.summaries))
        geo.finish(weights if settings.is_clnn else _train(geo, survey, "all", iterations, restart))
    mrr = reciprocal(geo.held_out_ranks()["species"]).mean()
    say(f"MRR {mrr:.3f} on the held-out records; `antnet geo evaluate {folder}` adds baselines.")
    return geo


def _train(geo: Geo, survey: Survey, name: str, iterations: int | None, restart: bool) -> Path:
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
        restart=restart,
    )
    train(plan, files, start)
    return files.best

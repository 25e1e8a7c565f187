"""A GEO beside its baselines, on records that it has not seen."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from antnet.arrays import Flags, Floats
from antnet.console import counted
from antnet.errors import AntnetError
from antnet.files.arrays import cached
from antnet.files.locks import in_turn
from antnet.geo import baselines
from antnet.geo.data.environment import point_values, within
from antnet.geo.data.occurrences import Records, read_occurrences
from antnet.geo.data.places import kilometres
from antnet.geo.data.split import TEST
from antnet.geo.data.tables import table_folder
from antnet.geo.folder import BASELINES, Geo
from antnet.geo.metrics import LEVELS, Metrics, Ranks, ranks_of, ratio_by_block, reciprocal
from antnet.geo.model import Predictor, known_records
from antnet.geo.survey import Survey
from antnet.report.bootstrap import Estimate

NEIGHBOURS = "nearest neighbours"
_METHODS = "frequency", NEIGHBOURS, "random forest", "best attainable"
SAME_PLACE_KM = 0.1  # a record may come again with its coordinates rounded


@dataclass(frozen=True)
class GeoFindings:
    model: str
    tested_on: str
    records: int
    blocks: int
    left_out: dict[str, int]
    metrics: dict[str, dict[str, Metrics]]  # by rank, then by method
    against_neighbours: Estimate  # the ratio of the two MRRs, at species

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def evaluate_split(geo: Geo) -> GeoFindings:
    """From the ranks that were stored before the model went on to learn the test records."""
    geo.require_finished()
    survey, own = geo.read_survey(), geo.held_out_ranks()
    tested, known = survey.records[survey.parts == TEST], known_records(survey, "split")

    def compute() -> Ranks:
        found = _baselines(survey, known, tested, survey.points)
        return {f"{name}/{rank}": each for name in found for rank, each in found[name].items()}

    with in_turn(geo.folder, "baselines"):
        flat = cached(geo.folder / BASELINES, geo.provenance["key"], compute)
    ranks = {name: {rank: flat[f"{name}/{rank}"] for rank in own} for name in _METHODS}
    return _findings(
        geo, survey, f"the records held out {survey.split_in_words}", tested, own, ranks, {}
    )


def evaluate_table(geo: Geo, table: Path) -> GeoFindings:
    predictor, occurrences = Predictor.of(geo, table_folder(table)), read_occurrences(table)
    survey, known = predictor.survey, predictor.known
    inside = within(survey.environment.source, occurrences.places, table)
    listed = {name.casefold() for name in survey.taxonomy.species}
    is_listed = np.array([name.casefold() in listed for name in occurrences.names])
    records = occurrences.as_records(survey.taxonomy.species, inside)
    is_seen = _is_among(records, known)
    counts = {
        "of species that the model does not list": (~is_listed).sum(),
        "outside the rasters": (is_listed & ~inside).sum(),
        "that the model has seen": is_seen.sum(),
    }
    left_out = {reason: int(count) for reason, count in counts.items() if count}
    if is_seen.all():
        reasons = "; ".join(f"{counted(count, 'record')} {why}" for why, count in left_out.items())
        raise AntnetError(
            f"No record of {table} is left to evaluate on ({reasons}); give new records, or none "
            "for the scores on the held-out ones."
        )
    tested = records[~is_seen]
    own = predictor.ranks(tested, survey.environment.summaries(tested.sites))
    points = point_values(survey.environment.source, tested.sites)
    ranks = _baselines(survey, known, tested, points)
    return _findings(geo, survey, f"the new records of {table.name}", tested, own, ranks, left_out)


def _is_among(records: Records, known: Records) -> Flags:
    """Each species has a fourth coordinate of its own, far from every other's."""
    ours, theirs = (
        np.c_[each.sites.directions[each.site], 4 * each.species] for each in (records, known)
    )
    return kilometres(KDTree(theirs).query(ours)[0]) < SAME_PLACE_KM


def _baselines(survey: Survey, known: Records, tested: Records, points: Floats) -> dict[str, Ranks]:
    scorers = [
        baselines.frequency(known),
        baselines.nearest_neighbours(known, tested.sites),
        baselines.random_forest(known, survey.points, tested.sites, points),
        baselines.best_attainable(tested),
    ]
    return {
        name: ranks_of(scorer, tested, survey.taxonomy, known.frequency)
        for name, scorer in zip(_METHODS, scorers, strict=True)
    }


def _findings(
    geo: Geo,
    survey: Survey,
    tested_on: str,
    tested: Records,
    own: Ranks,
    others: dict[str, Ranks],
    left_out: dict[str, int],
) -> GeoFindings:
    blocks = tested.sites.cells(survey.block_degrees)[tested.site]
    ranks = {survey.settings.model: own} | others
    metrics = {
        rank: {
            name: Metrics.of(found[rank], survey.taxonomy.numbers(rank)[tested.species], blocks)
            for name, found in ranks.items()
        }
        for rank in LEVELS
        if rank in own
    }
    ours, theirs = (reciprocal(each["species"]) for each in (own, others[NEIGHBOURS]))
    lead = ratio_by_block(ours, theirs, blocks)
    return GeoFindings(geo.name, tested_on, len(tested), len(set(blocks)), left_out, metrics, lead)

"""Photos to a run that is ready to train."""

import math
import shutil
from collections import Counter
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from antnet import __version__
from antnet.console import counted, say
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of, sha256_of, write_text
from antnet.files.locks import exclusive
from antnet.files.manifest import MANIFEST, Manifest
from antnet.formats.caffe_pb2 import TEST, NetState
from antnet.formats.database import Database
from antnet.formats.prototxt import in_state, read_net
from antnet.formats.weights import write_mean
from antnet.paper.census import count_views
from antnet.paper.databases import write_databases
from antnet.paper.recipes import ALL_VIEWS, net_text, solver_text
from antnet.paper.run import KIND, Run, preprocessing, trainings_for
from antnet.paper.selection import Selection, announce, select, split_for_training
from antnet.paper.spool import Spool
from antnet.photos.decode import SHAPE
from antnet.photos.find import find_labelled_photos
from antnet.photos.intake import UNREADABLE_TABLE, report_unreadable, with_hashes
from antnet.photos.photo import SPLITS, Photo
from antnet.photos.sample import GENUS_PREFIX
from antnet.photos.split import find_leaks, split_sha256
from antnet.photos.table import write_photo_table
from antnet.photos.taxa import subfamilies_of

_UNFINISHED = ".building"


@dataclass(frozen=True)
class Settings:
    recipe: str
    min_specimens: int
    seed: int
    asked_views: list[str]


def build_run(source: Path, folder: Path, settings: Settings) -> int:
    """Build the run, or finish building it. Give the number of its unreadable photos."""
    run = Run(folder)
    found = find_labelled_photos([source])
    selection = select(found, settings.min_specimens, settings.asked_views)
    is_ours = any((folder / name).exists() for name in (MANIFEST, _UNFINISHED))
    if not is_ours and any(folder.glob("[!.]*")):
        raise AntnetError(f"{folder} holds other files; choose a new or empty folder for the run.")
    with exclusive(folder, "lmdb"):
        if not (folder / MANIFEST).exists():
            return _build(run, found, selection, settings)
        _require_same_input(run, selection, settings)
        if not _has_its_data(run):
            spool = Spool(folder / _UNFINISHED)
            spool.fill([photo.path for photo in selection.photos])
            _write_data(run, run.photos(), spool, run.manifest.labels, run.manifest.views, settings)
        shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
        say(f"{folder} is built from these photos.")
        if unreadable := int(run.manifest.provenance["unreadable_photos"]):
            table = folder / UNREADABLE_TABLE
            say(f"Left out: {counted(unreadable, 'unreadable photo')}, listed in {table}.")
        return unreadable


def _has_its_data(run: Run) -> bool:
    try:
        for split, stage in product(SPLITS, (ALL_VIEWS, *run.manifest.views)):
            Database(run.database(split, stage))
    except AntnetError:
        return False
    return run.has_own(run.mean)


def _build(run: Run, found: list[Photo], selection: Selection, settings: Settings) -> int:
    _require_disk(run.folder, len(selection.photos))
    spool = Spool(run.folder / _UNFINISHED)
    outcomes = spool.fill([photo.path for photo in selection.photos])
    fingerprint = _fingerprint(selection.photos, [outcome.sha256 for outcome in outcomes])
    pairs = list(zip(selection.photos, outcomes, strict=True))
    photos = [
        replace(photo, sha256=outcome.sha256) for photo, outcome in pairs if not outcome.error
    ]
    unreadable = [(photo, outcome.error) for photo, outcome in pairs if outcome.error]
    report_unreadable(run.folder, unreadable)
    if not photos:
        raise AntnetError("None of the photos can be read; check their paths and their format.")

    # A given split fixes its genera too, whatever photos have been lost since it was made.
    is_given = any(photo.split for photo in selection.photos)
    if unreadable and not is_given:
        readable = select(photos, settings.min_specimens, selection.views)
        rare = selection.genera_left_out | readable.genera_left_out
        selection = replace(selection, labels=readable.labels, genera_left_out=rare)
        photos = readable.photos
    labels, views = selection.labels, selection.views
    subfamilies_of(photos)  # a contradiction must show now, not after the training
    photos = split_for_training(photos, views, settings.seed)

    write_photo_table(run.split_table, photos)
    write_text(run.folder / "labels.txt", "".join(f"{genus}\n" for genus in labels))
    _write_data(run, photos, spool, labels, views, settings)
    _write_recipe(run, photos, selection, settings)
    deployment = run.derive_deployment()
    write_text(run.deploy, deployment.prototxt)
    provenance = {
        "antnet": __version__,
        **asdict(settings),
        "photos_sha256": fingerprint,
        "split_sha256": sha256_of(run.split_table),
        "sha256": {path.name: sha256_of(path) for path in (run.mean, run.deploy)},
        "given_split_sha256": split_sha256(found),
        "synthetic": any(genus.startswith(GENUS_PREFIX) for genus in labels),
        "census": count_views(found, views),
        "genera_left_out": selection.genera_left_out,
        "unreadable_photos": len(unreadable),
        "on_two_sides": {kind: len(names) for kind, names in find_leaks(photos).items()},
    }
    Manifest(KIND, labels, views, preprocessing(deployment), provenance).write(run.folder)
    shutil.rmtree(run.folder / _UNFINISHED)
    announce(selection, photos, settings.min_specimens)
    return len(unreadable)


def _write_data(
    run: Run,
    photos: list[Photo],
    spool: Spool,
    labels: list[str],
    views: list[str],
    settings: Settings,
) -> None:
    partial, whole = run.folder / _UNFINISHED / "lmdb", run.folder / "lmdb"
    mean = write_databases(
        partial, photos, spool, run=run.folder, labels=labels, views=views, seed=settings.seed
    )
    write_mean(run.mean, mean)
    shutil.rmtree(whole, ignore_errors=True)
    partial.rename(whole)


def _write_recipe(run: Run, photos: list[Photo], selection: Selection, settings: Settings) -> None:
    write_text(run.train_val, net_text(settings.recipe, len(selection.labels), selection.views))
    testing = in_state(read_net(run.train_val), NetState(phase=TEST, stage=[ALL_VIEWS]))
    val_photos = Counter(photo.view for photo in photos if photo.split == "val")
    val_photos[ALL_VIEWS] = val_photos.total()
    trainings = trainings_for(selection.views)
    for number, training in enumerate(trainings):
        seed = settings.seed * len(trainings) + number
        batches = math.ceil(val_photos[training.stage] / testing.layer[0].data_param.batch_size)
        text = solver_text(settings.recipe, training.kind, training.stage, seed, batches)
        write_text(run.solver(training), text)
    (run.folder / "snapshots").mkdir(exist_ok=True)  # stock Caffe does not make it


def _require_disk(folder: Path, photos: int) -> None:
    """The spool holds each photo once, and the LMDBs twice."""
    needed = 3.2 * photos * math.prod(SHAPE)
    free = shutil.disk_usage(folder).free
    free += sum(path.stat().st_size for path in (folder / _UNFINISHED).rglob("*"))
    if free < needed:
        raise AntnetError(
            f"Building {folder} needs {needed / 1e6:,.0f} MB of disk and {free / 1e6:,.0f} MB are "
            "free; make room, and run the command again."
        )


def _fingerprint(photos: list[Photo], digests: list[str]) -> str:
    """Names the photos and their labels, wherever they are kept and however they are ordered."""
    rows = sorted(
        (photo.specimen, photo.view, photo.genus, photo.split, photo.group, digest)
        for photo, digest in zip(photos, digests, strict=True)
    )
    return fingerprint_of(rows)


def _require_same_input(run: Run, selection: Selection, settings: Settings) -> None:
    remedy = "choose another folder for the new run, or delete this one"
    made = run.manifest.provenance
    for name, value in asdict(settings).items():
        if made[name] != value:
            name = name.replace("_", " ")
            raise AntnetError(f"{run.folder} was built with another {name}; {remedy}.")
    photos, unreadable = with_hashes(selection.photos)
    photos += [photo for photo, _ in unreadable]
    if _fingerprint(photos, [photo.sha256 for photo in photos]) != made["photos_sha256"]:
        raise AntnetError(f"{run.folder} was built from other photos or labels; {remedy}.")

"""Labelled photos to a fitted model."""

import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from antnet import __version__
from antnet.backbone.cache import FeatureCache
from antnet.backbone.head import fit_head
from antnet.backbone.model import KIND, WEIGHTS, weights_file
from antnet.backbone.network import Features
from antnet.backbone.pretrained import load_pretrained
from antnet.console import counted, say, some_of
from antnet.decide.learn import Trial
from antnet.decide.store import write_judge
from antnet.errors import AntnetError
from antnet.files.atomic import sha256_of, write_bytes
from antnet.files.locks import exclusive
from antnet.files.manifest import MANIFEST, Manifest, read_manifest
from antnet.photos.find import find_labelled_photos
from antnet.photos.intake import report_unreadable, with_hashes
from antnet.photos.photo import Photo, in_usual_order, specimens_by_genus
from antnet.photos.sample import GENUS_PREFIX
from antnet.photos.split import unit_numbers
from antnet.photos.table import SPLIT_TABLE, read_own_photos, write_photo_table
from antnet.photos.taxa import subfamilies_of

MOST_PHOTOS = 20_000  # the kernel matrix takes 8 bytes for each pair
FEW_SPECIMENS = 3
_UNFINISHED = ".fitting"


@dataclass(frozen=True)
class Settings:
    backbone: str
    cache: Path
    weights: Path | None = None
    taxonomy: Path | None = None
    replace: bool = False


@dataclass(frozen=True)
class Fit:
    trial: Trial
    test_photos: list[Photo]
    unreadable: int


def fit_model(sources: list[Path], folder: Path, settings: Settings) -> Fit:
    found = find_labelled_photos(sources)
    if len(found) > MOST_PHOTOS:
        raise AntnetError(
            f"That is {len(found):,} photos, and a fit takes up to {MOST_PHOTOS:,}; give fewer of "
            "the commonest genera."
        )
    _training_side(found)
    subfamilies = subfamilies_of(found, settings.taxonomy)
    is_ours = any((folder / name).exists() for name in (MANIFEST, _UNFINISHED))
    if not is_ours and any(folder.glob("[!.]*")):
        raise AntnetError(f"{folder} holds other files; choose a new or empty folder.")
    with exclusive(folder, "fit"):
        staging = folder / _UNFINISHED
        if (staging / MANIFEST).exists():  # an earlier fit was killed at its very end
            _move_in(staging, folder)
        photos, unreadable = with_hashes(found)
        _require_replaceable(folder, photos, settings)
        architecture, trunk = load_pretrained(settings.backbone, settings.weights)
        features = Features(architecture, trunk)
        cache = FeatureCache(settings.cache, architecture, features)
        errors = cache.fill(photos)
        unreadable += [(photo, errors[photo.sha256]) for photo in photos if photo.sha256 in errors]
        staging.mkdir(exist_ok=True)
        report_unreadable(folder, unreadable)
        photos = _with_sides([photo for photo in photos if photo.sha256 not in errors])
        training = _training_side(photos)
        network, trial = fit_head(features, cache, training, subfamilies)

        write_bytes(staging / WEIGHTS, weights_file(network))
        fingerprint = sha256_of(staging / WEIGHTS)
        write_judge(staging, trial.judge, fingerprint)
        write_photo_table(staging / SPLIT_TABLE, photos, home=folder)
        genera = trial.taxonomy.genera
        preprocessing = {
            "colour": "RGB",
            "shape": [3, architecture.side, architecture.side],
            "resize": "squash; by area along a side that shrinks, bicubic along one that grows",
        }
        provenance = {
            "antnet": __version__,
            "backbone": _backbone_name(settings),
            "architecture": asdict(architecture),
            "weights_sha256": fingerprint,
            "split_sha256": sha256_of(staging / SPLIT_TABLE),
            "synthetic": any(genus.startswith(GENUS_PREFIX) for genus in genera),
        }
        views = in_usual_order(photo.view for photo in training if photo.view)
        Manifest(KIND, genera, views, preprocessing, provenance).write(staging)
        _move_in(staging, folder)
    _announce(trial, views)
    return Fit(trial, [photo for photo in photos if photo.split == "test"], len(unreadable))


def _move_in(staging: Path, folder: Path) -> None:
    """The old model stays whole until the new one is, and then only renames are left."""
    shutil.rmtree(folder / "report", ignore_errors=True)
    for path in sorted(staging.glob("[!.]*"), key=lambda path: path.name == MANIFEST):
        path.replace(folder / path.name)
    shutil.rmtree(staging)


def _with_sides(photos: list[Photo]) -> list[Photo]:
    """A table's test photos are held out, with all that are linked to them."""
    units = unit_numbers(photos)
    held = {unit for unit, photo in zip(units, photos, strict=True) if photo.split == "test"}
    return [
        replace(photo, split="test" if unit in held else "train")
        for unit, photo in zip(units, photos, strict=True)
    ]


def _training_side(photos: list[Photo]) -> list[Photo]:
    training = [photo for photo in photos if photo.split != "test"]
    if len(genera := sorted({photo.genus for photo in training})) < 2:
        raise AntnetError(
            f"A fit needs readable photos of two genera, and has {some_of(genera) or 'none'}; give "
            "the folder that holds a folder for each genus."
        )
    return training


def _backbone_name(settings: Settings) -> str:
    """With no local folders in it, as a model may be passed on."""
    name = Path(settings.backbone).name if Path(settings.backbone).is_dir() else settings.backbone
    return f"{name} ({settings.weights.name})" if settings.weights else name


def _require_replaceable(folder: Path, photos: list[Photo], settings: Settings) -> None:
    """Adding photos and correcting labels renew a model. Anything else would lose it."""
    if not (folder / MANIFEST).exists():
        return
    manifest = read_manifest(folder)
    if manifest.kind != KIND:
        raise AntnetError(f"{folder} holds a {manifest.kind}; choose another folder.")
    if settings.replace:
        return
    remedy = "choose another folder, or pass --replace"
    if manifest.provenance["backbone"] != _backbone_name(settings):
        raise AntnetError(f"{folder} was fitted on {manifest.provenance['backbone']}; {remedy}.")
    given = {photo.sha256 for photo in photos}
    if lost := [p.path.name for p in read_own_photos(folder) if p.sha256 not in given]:
        raise AntnetError(
            f"{folder} was fitted on {counted(len(lost), 'photo')} that these lack "
            f"({some_of(lost, 3)}); {remedy}."
        )


def _announce(trial: Trial, views: list[str]) -> None:
    sizes, genera = specimens_by_genus(trial.photos), trial.taxonomy.genera
    say(
        f"Fitted to {counted(sizes.total(), 'specimen')} of {len(genera)} genera; views: "
        f"{', '.join(views) or 'none named'}."
    )
    if few := [genus for genus in genera if sizes[genus] < FEW_SPECIMENS]:
        say(f"Seldom to be named, with under {FEW_SPECIMENS} specimens: {some_of(few, 20)}.")
    if lacking := [genus for genus in genera if genus not in trial.taxonomy.subfamily_of]:
        say(f"No subfamily to fall back on for {some_of(lacking, 3)}; --taxonomy gives them.")

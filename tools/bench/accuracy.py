"""python -m tools.bench.accuracy PHOTOS: what `antnet fit` achieves, in five folds.

Each fold is a whole fit, calibration included, on the other four. The features are cached, so they
are computed once.
"""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from platformdirs import user_cache_path
from sklearn.model_selection import StratifiedGroupKFold

from antnet.backbone.cache import FeatureCache
from antnet.backbone.head import fit_head, score_cached
from antnet.backbone.network import Features
from antnet.backbone.pretrained import load_pretrained
from antnet.cli.fit import DEFAULT_BACKBONE
from antnet.decide.sightings import Sightings
from antnet.decide.taxonomy import Taxonomy
from antnet.evaluate.assessment import Assessment, Case
from antnet.photos.find import find_labelled_photos, find_photos
from antnet.photos.intake import with_hashes
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.split import unit_numbers
from antnet.photos.taxa import subfamilies_of
from tools.bench.timing import print_table

FOLDS = 5
MADE_UP = 50  # blank frames, and as many labels


def made_up_non_ants(folder: Path) -> None:
    random = np.random.default_rng(0)
    for number in range(MADE_UP):
        tint = random.uniform(0, 255) + random.normal(0, 12, 3)
        light = np.linspace(0, random.normal(0, 25), 400)[:, None, None]
        blank = tint + light + random.normal(0, random.uniform(0, 6), (400, 560, 3))
        Image.fromarray(blank.clip(0, 255).astype(np.uint8)).save(folder / f"blank{number}.jpg")
        label = Image.new("RGB", (560, 400), (int(random.integers(120, 220)),) * 3)
        pen, corner = ImageDraw.Draw(label), random.integers(20, 120, 2).tolist()
        pen.rectangle([*corner, corner[0] + 420, corner[1] + 240], fill=(240, 235, 220))
        text = f"BRAZIL: {number} km N\n{random.integers(999)} m, leaf litter\nCASENT0{number}517"
        pen.text((corner[0] + 15, corner[1] + 30), text, "black", font_size=random.integers(22, 44))
        label = label.rotate(random.normal(0, 4)).filter(ImageFilter.GaussianBlur(random.random()))
        label.save(folder / f"card{number}.jpg")


def cross_validate(
    photos: list[Photo],
    others: dict[str, list[Photo]],
    features: Features,
    cache: FeatureCache,
    taxonomy: Taxonomy,
    seed: int,
) -> dict[str, list[Case]]:
    """Each specimen's verdict from the fit without it, and those of `others` from every fit."""
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    found: dict[str, list[Case]] = {name: [] for name in ("", *others)}
    for train, test in folds.split(photos, [p.genus for p in photos], unit_numbers(photos)):
        network, trial = fit_head(
            features, cache, [photos[n] for n in train], taxonomy.subfamily_of
        )
        # A fold by group can lack a whole genus, whose specimens then count as wrong.
        widen = np.array(trial.taxonomy.genera)[:, None] == taxonomy.genera
        for name, chosen in {"": [photos[n] for n in test], **others}.items():
            specimens = [*by_specimen(chosen).values()]
            chosen = [photo for shots in specimens for photo in shots]
            scores, embeddings = score_cached(network, cache, chosen)
            owners = np.repeat(np.arange(len(specimens)), [len(shots) for shots in specimens])
            seen = Sightings(scores, "logits", owners, [photo.view for photo in chosen])
            likeness = trial.judge.references.compare(embeddings)
            found[name] += [
                (
                    shots,
                    replace(v, probabilities=v.probabilities @ widen, by_photo=v.by_photo @ widen),
                )
                for shots, v in zip(specimens, trial.judge.judge(seen, likeness), strict=True)
            ]
    return found


def figures(found: dict[str, list[Case]], taxonomy: Taxonomy) -> dict[str, float]:
    own = Assessment("", True, taxonomy, found[""])
    trust, answers = own.trust, own.trust.known
    assert trust.reliability
    assert trust.precision
    row = {f"top-1, {name}": each["accuracy"]["1"].value for name, each in own.metrics.items()}
    row |= {
        "top-1, mean over genera": np.mean(
            [own.is_right[own.truth == n].mean() for n in {*own.truth}]
        ),
        "calibration error": trust.reliability.error,
        "calibration error if perfect": trust.reliability.error_if_perfect,
        "given a genus": answers.genus / answers.specimens,
        "of those, right": trust.precision.value,
        "its interval, low": trust.precision.low,
        "its interval, high": trust.precision.high,
        "given a subfamily": answers.subfamily / answers.specimens,
        "of those subfamilies, right": answers.subfamily_right / max(1, answers.subfamily),
        "views disagree": answers.views_disagree / answers.specimens,
    }
    for name in [*found][1:]:
        trust = Assessment("", True, taxonomy, found[""] + found[name]).trust
        answers = trust.unknown
        row |= {
            f"{name}: novelty AUROC": trust.novelty_auroc or np.nan,
            f"{name}: given a genus": answers.genus / answers.specimens,
            f"{name}: given a subfamily": answers.subfamily / answers.specimens,
            f"{name}: of those, right": answers.subfamily_right / max(1, answers.subfamily),
        }
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12], help="of the folds")
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE)
    parser.add_argument("--taxonomy", type=Path)
    parser.add_argument("--group", help="a pattern for the part of a code that is its group")
    parser.add_argument("--other-genera", type=Path, help="labelled photos of other genera")
    parser.add_argument("--non-ants", type=Path, help="also adds made-up blank frames and labels")
    arguments = parser.parse_args()

    photos, _ = with_hashes(find_labelled_photos([arguments.photos]))
    if arguments.group:
        photos = [replace(p, group=re.findall(arguments.group, p.specimen)[0]) for p in photos]
    taxonomy = Taxonomy(
        sorted({p.genus for p in photos}), subfamilies_of(photos, arguments.taxonomy)
    )
    architecture, trunk = load_pretrained(arguments.backbone)
    features = Features(architecture, trunk)
    folder = os.environ.get("ANTNET_FEATURES") or user_cache_path("antnet") / "features"
    cache = FeatureCache(Path(folder), architecture, features)
    others = {}
    with TemporaryDirectory() as work:
        if arguments.other_genera:
            listed, _ = with_hashes(find_labelled_photos([arguments.other_genera]))
            known = subfamilies_of(listed, arguments.taxonomy)
            others["other genera"] = [replace(p, subfamily=known.get(p.genus, "")) for p in listed]
        if arguments.non_ants:
            made_up_non_ants(Path(work))
            for name, source in {"non-ants": arguments.non_ants, "made up": Path(work)}.items():
                listed, _ = with_hashes(find_photos([source]))
                # Each is named as if it were of the model's view.
                others[name] = [
                    Photo(p.path, p.sha256, photos[0].view, sha256=p.sha256) for p in listed
                ]
        cache.fill([photo for listed in (photos, *others.values()) for photo in listed])
    columns = [
        figures(cross_validate(photos, others, features, cache, taxonomy, seed), taxonomy)
        for seed in arguments.seeds
    ]
    rows = (
        [name, *(f"{value:.3f}" for value in (*values, np.mean(values)))]
        for name in columns[0]
        if (values := [column[name] for column in columns])
    )
    print_table("Five folds", ["", *(f"seed {seed}" for seed in arguments.seeds), "mean"], rows)


if __name__ == "__main__":
    main()

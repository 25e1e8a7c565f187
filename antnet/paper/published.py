"""The paper's figures, and what keeps a run from being compared with them."""

import json
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import Any

from antnet.console import counted, some_of
from antnet.formats.caffe_pb2 import NetParameter, SolverParameter
from antnet.formats.prototxt import parse, read_net, read_solver
from antnet.paper.recipes import net_text, solver_text
from antnet.paper.run import Run, Training
from antnet.photos.photo import SPLITS, Photo


@cache
def published() -> Any:
    return json.loads(files("antnet.paper").joinpath("published.json").read_bytes())


def differences_from_paper(run: Run, photos: list[Photo], trained: list[Training]) -> list[str]:
    return _of_photos(run, photos) + _of_training(run, trained)


def _of_photos(run: Run, photos: list[Photo]) -> list[str]:
    paper, manifest, found = published(), run.manifest, []
    if manifest.provenance["synthetic"]:
        found.append("The photos are synthetic drawings, not ants.")
    if manifest.labels != paper["genera"]:
        shared = len(set(manifest.labels) & set(paper["genera"]))
        found.append(
            f"This run has {len(manifest.labels)} genera, of which {shared} are among the "
            f"paper's {len(paper['genera'])}."
        )
    if manifest.views != paper["views"]:
        views = ", ".join(manifest.views) or "not named"
        found.append(f"Its views are {views}; the paper's are {', '.join(paper['views'])}.")
    sizes = {
        "specimens": Counter(split for split, _ in {(p.split, p.specimen) for p in photos}),
        "photos": Counter(photo.split for photo in photos),
    }
    for noun, ours in sizes.items():
        if ours != paper[noun]:
            here, there = (
                " / ".join(f"{n[split]:,}" for split in SPLITS) for n in (ours, paper[noun])
            )
            share = ours.total() / sum(paper[noun].values())
            found.append(
                f"It has {here} {noun} for training, validation and test: {share:.2%} as many as "
                f"the paper's {there}."
            )
    if manifest.provenance["given_split_sha256"] != paper["split_sha256"]:
        found.append("The split is not the authors'.")
    elif lost := manifest.provenance["unreadable_photos"]:
        found.append(f"The split is the authors', less {counted(lost, 'missing photo')}.")
    found += [
        f"The given split has {counted(count, kind)} on two sides, which flatters the scores."
        for kind, count in manifest.provenance["on_two_sides"].items()
    ]
    return found


def _of_training(run: Run, trained: list[Training]) -> list[str]:
    manifest, found = run.manifest, []
    if untrained := [training.name for training in run.trainings if training not in trained]:
        found.append(f"Not trained yet: {some_of(untrained, 9)}.")
    if (recipe := manifest.provenance["recipe"]) != "paper":
        return [*found, f"The recipe is {recipe}: a slimmer net, trained for less long."]

    net = net_text(recipe, len(manifest.labels), manifest.views)
    edited = (
        []
        if read_net(run.train_val) == parse(net, NetParameter(), recipe)
        else [run.train_val.name]
    )
    for training in trained:
        ours = read_solver(run.solver(training))
        text = solver_text(
            recipe, training.kind, training.stage, ours.random_seed, sum(ours.test_iter)
        )
        if ours != parse(text, SolverParameter(), recipe):
            edited.append(run.solver(training).name)
        iteration, theirs = (
            run.history(training).iteration,
            published()["iterations"][training.kind],
        )
        if iteration != theirs:
            found.append(
                f"{training.name} has had {iteration:,} iterations; the paper's had {theirs:,}."
            )
    return found + ([f"Edited since the run was built: {some_of(edited, 9)}."] if edited else [])

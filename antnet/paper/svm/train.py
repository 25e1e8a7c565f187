"""A linear and an RBF SVM for each view, with C tuned on the validation set."""

from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from antnet.console import meter, say
from antnet.engines.interface import Engine
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays, cached, stored
from antnet.files.locks import exclusive
from antnet.paper.run import Run, Training
from antnet.paper.scoring import rows_by_name
from antnet.paper.svm.features import (
    Extractor,
    Features,
    alexnet_deploy,
    alexnet_weights,
    is_alexnet,
)
from antnet.paper.svm.machine import Kernels
from antnet.paper.svm.record import ALEXNET, Searches, machines, scores_file
from antnet.paper.svm.search import TRIALS, search_strength
from antnet.photos.photo import SPLITS, Photo

_PROGRAM_BYTES = 900_000_000  # Python, its libraries and libsvm's cache


def train_svms(
    run: Run, engine: Engine, *, deploy: Path | None, weights: Path | None, restart: bool = False
) -> None:
    photos = run.photos()
    with exclusive(run.folder, "svm"):
        source = _describe(weights, run)
        searches = None if restart else Searches.read(run)
        if searches and not searches.accuracies:
            searches = None  # there is no work to lose
        if searches and searches.source != source:
            raise _in_use(run, searches.source)
        extractor = Extractor(run, engine, deploy or alexnet_deploy(), weights or alexnet_weights())
        # Only the run's own weights are expected to change.
        if searches and searches.key != extractor.key and not (run.folder / source).is_file():
            raise _in_use(run, f"another {source}, or another deploy net")
        if searches is None or searches.key != extractor.key:
            for machine in machines(run):
                scores_file(run, machine).unlink(missing_ok=True)
            searches = Searches(source, extractor.key)
            searches.write(run)
        waiting = [m for m in machines(run) if not stored(scores_file(run, m), searches.key)]
        # The largest view first, so that a lack of memory shows early.
        waiting.sort(key=lambda machine: -sum(machine.sees(photo.view) for photo in photos))
        for stage, of_view in groupby(waiting, lambda machine: machine.stage):
            _ViewSearch(run, photos, searches, extractor, stage).finish(list(of_view))
        for machine in machines(run):
            accuracy, c = (
                max(searches.accuracies[machine.name].values()),
                searches.chosen_c[machine.name],
            )
            say(f"{machine.name}: best validation accuracy {accuracy:.3f}, at C = {c:.3g}.")


def _in_use(run: Run, source: str) -> AntnetError:
    return AntnetError(
        f"The SVMs of {run.folder} use the features of {source}; pass --restart to replace them."
    )


def _describe(weights: Path | None, run: Run) -> str:
    if weights is None or is_alexnet(weights):
        return ALEXNET
    path, folder = weights.resolve(), run.folder.resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


class _ViewSearch:
    def __init__(
        self, run: Run, photos: list[Photo], searches: Searches, extractor: Extractor, stage: str
    ) -> None:
        self._run, self._searches = run, searches
        self._photos = {split: [p for p in photos if p.split == split] for split in SPLITS}
        seen = Training("svm", stage).sees
        self._features: dict[str, Features] = {
            split: extractor.features(split, stage)
            for split, chosen in self._photos.items()
            if any(seen(photo.view) for photo in chosen)
        }
        labels = self._features["train"].labels
        if labels.min() == labels.max():
            raise AntnetError(f"An SVM needs training photos of two genera in the {stage} view.")
        extractor.release()
        values = {split: found.values for split, found in self._features.items()}
        if (needed := Kernels.bytes_needed(values) + _PROGRAM_BYTES) > 2e9:
            say(f"Computing the {stage} view's kernels, in about {needed / 1e9:.1f} GB of memory.")
        self._kernels = Kernels(values, labels)

    def finish(self, waiting: list[Training]) -> None:
        for machine in waiting:
            if machine.kind == "svm-rbf":
                self._kernels.to_rbf()
            cached(
                scores_file(self._run, machine), self._searches.key, partial(self._search, machine)
            )

    def _search(self, machine: Training) -> Arrays:
        run, kernels, genera = self._run, self._kernels, len(self._run.manifest.labels)
        known, spread = self._searches.accuracies.setdefault(machine.name, {}), kernels.spread
        with meter(machine.name, TRIALS) as progress:

            def accuracy_of(strength: float) -> float:
                if str(strength) not in known:
                    answers = kernels.scores(kernels.fit(strength / spread), "val", genera).argmax(
                        axis=1
                    )
                    known[str(strength)] = float((answers == self._features["val"].labels).mean())
                    self._searches.write(run)
                progress.advance(note=f"best validation accuracy {max(known.values()):.3f}")
                return known[str(strength)]

            c = search_strength(accuracy_of, run.manifest.provenance["seed"]) / spread
        self._searches.chosen_c[machine.name] = c
        self._searches.write(run)
        best, scores = kernels.fit(c), {}
        for split in ("val", "test"):
            photos = self._photos[split]
            scores[split] = np.zeros((len(photos), genera), np.float32)
            if found := self._features.get(split):
                rows = rows_by_name(run, machine, photos)
                for name, row in zip(found.names, kernels.scores(best, split, genera), strict=True):
                    scores[split][rows[name]] = row
        return scores

"""A net's probabilities for the photos of an LMDB."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.console import meter
from antnet.engines.interface import Engine, Net
from antnet.files.arrays import cached
from antnet.files.atomic import sha256_of
from antnet.files.manifest import MANIFEST
from antnet.formats.database import Batch, Database
from antnet.paper.run import Run, Training
from antnet.photos.photo import Photo

BATCH_SIZE = 32


def open_net(run: Run, training: Training, engine: Engine) -> Net:
    net = engine.net(run.deploy)
    net.load_weights(run.weights(training))
    return net


def score_database(
    net: Net, prepare: Callable[[Pixels], Floats], database: Database
) -> Iterator[tuple[Batch, Floats]]:
    """Each photo exactly once, which Caffe's own test nets do not promise."""
    for batch in database.batches(BATCH_SIZE):
        yield batch, net.forward(prepare(batch.images), ["prob"])[0]


def held_out_scores(
    run: Run, training: Training, engine: Engine, rows: dict[str, list[Photo]]
) -> dict[str, Floats]:
    """For each side, a row for each of its photos: zeros where the net does not see the view."""

    def compute() -> dict[str, Floats]:
        scores: dict[str, Floats] = {}
        prepare = run.preparation()
        databases = {split: Database(run.database(split, training.stage)) for split in rows}
        total = sum(len(database) for database in databases.values())
        with (
            closing(open_net(run, training, engine)) as net,
            meter(training.name, total) as progress,
        ):
            for split, database in databases.items():
                by_name: dict[bytes, Floats] = {}
                for batch, prob in score_database(net, prepare, database):
                    by_name.update(zip(batch.names, prob, strict=True))
                    progress.advance(len(prob))
                scores[split] = rows_for(run, training, rows[split], by_name)
        return scores

    inputs = (run.weights(training), run.deploy, run.mean, run.folder / MANIFEST)
    key = " ".join([*(sha256_of(path) for path in inputs), engine.name, engine.precision])
    return cached(run.folder / "scores" / f"{training.name}.safetensors", key, compute)


def rows_for(
    run: Run, training: Training, photos: list[Photo], by_name: Mapping[bytes, Floats]
) -> Floats:
    """The scores of an LMDB's records, in the order of `photos`."""
    rows = np.zeros((len(photos), len(run.manifest.labels)), np.float32)
    for row, photo in zip(rows, photos, strict=True):
        if training.sees(photo.view):
            row[:] = by_name[run.record_name(photo)]
    return rows

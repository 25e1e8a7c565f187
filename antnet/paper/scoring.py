"""A net's probabilities for the photos of an LMDB."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.console import meter
from antnet.decide.references import unit_length
from antnet.engines.interface import Engine, Net
from antnet.files.arrays import Arrays, cached
from antnet.files.locks import in_turn
from antnet.formats.database import Batch, Database
from antnet.formats.deploy import embedding_blob
from antnet.formats.prototxt import read_net
from antnet.paper.run import Run, Training
from antnet.photos.decode import on_all_cores
from antnet.photos.photo import Photo

BATCH_SIZE = 32


def open_net(run: Run, training: Training, engine: Engine) -> Net:
    net = engine.net(run.deploy)
    net.load_weights(run.weights(training))
    run.require_as_hashed(training)
    return net


def score_database(
    net: Net, prepare: Callable[[Pixels], Floats], database: Database, blobs: Sequence[str]
) -> Iterator[tuple[Batch, list[Floats]]]:
    """Each photo exactly once, which Caffe's own test nets do not promise."""

    def read(start: int) -> tuple[Batch, Floats]:
        batch = database.images(start, min(BATCH_SIZE, len(database) - start))
        return batch, prepare(batch.images)

    for batch, data in on_all_cores(read, range(0, len(database), BATCH_SIZE), ahead=1):
        yield batch, net.forward(data, blobs)


def held_out_outputs(
    run: Run, nets: dict[Training, str], training: Training, engine: Engine, photos: list[Photo]
) -> Arrays:
    """One net's `scores` for all the photos of one side: zeros where it does not see the view.

    On the validation side, the first net of a view also gives `embeddings`.
    """
    split, blobs = photos[0].split, {"scores": "prob"}
    if split == "val" and training == next(net for net in nets if net.sees(training.stage)):
        blobs["embeddings"] = embedding_blob(read_net(run.deploy), run.deploy)

    def compute() -> Arrays:
        database = Database(run.database(split, training.stage))
        row_of = rows_by_name(run, training, photos)
        outputs: Arrays = {}
        with (
            closing(open_net(run, training, engine)) as net,
            meter(f"{training.name} on {split}", len(database)) as progress,
        ):
            for batch, found in score_database(net, run.preparation(), database, [*blobs.values()]):
                for name, values in zip(blobs, found, strict=True):
                    rows = values.reshape(len(values), -1)
                    rows = rows if name == "scores" else unit_length(rows).astype(np.float16)
                    if name not in outputs:
                        outputs[name] = np.zeros((len(photos), rows.shape[1]), rows.dtype)
                    for record, row in zip(batch.names, rows, strict=True):
                        outputs[name][row_of[record]] = row
                progress.advance(len(batch.names))
        return outputs

    key = [run.fingerprint({training: nets[training]}), engine.name, engine.precision, *blobs]
    path = run.folder / "scores" / f"{training.name}_{split}.safetensors"
    with in_turn(run.folder, "scores"):  # a calibration and a report may want the same file
        return cached(path, " ".join(key), compute)


def rows_by_name(run: Run, training: Training, photos: list[Photo]) -> dict[bytes, list[int]]:
    """Where each record of the net's LMDB stands among `photos`."""
    rows = defaultdict(list)
    for row, photo in enumerate(photos):
        if training.sees(photo.view):
            rows[run.record_name(photo)].append(row)
    return rows

"""What a run needs for deciding, from its validation set."""

from contextlib import suppress
from functools import reduce

import numpy as np

from antnet.decide.learn import Trial
from antnet.decide.store import read_judge, write_judge
from antnet.decide.taxonomy import Taxonomy
from antnet.engines.interface import Engine
from antnet.files.atomic import DamagedFileError
from antnet.files.locks import in_turn
from antnet.formats.database import Database
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.run import Run
from antnet.paper.scoring import held_out_outputs
from antnet.photos.decode import thumbnail
from antnet.photos.taxa import subfamilies_of


def calibrate_run(run: Run, engine: Engine) -> None:
    with in_turn(run.folder, "calibration"):
        if not (nets := run.trained()):
            raise run.untrained()
        genera, fingerprint = run.manifest.labels, run.fingerprint(nets)
        with suppress(DamagedFileError):
            if read_judge(run.folder, genera, fingerprint):
                return
        everything = run.photos()
        photos = [photo for photo in everything if photo.split == "val"]
        outputs = [held_out_outputs(run, nets, training, engine, photos) for training in nets]
        is_seen = [any(net.sees(photo.view) for net in nets) for photo in photos]
        photos = [photo for photo, seen in zip(photos, is_seen, strict=True) if seen]
        scores, embeddings = (
            reduce(np.add, (found.pop(name)[is_seen] for found in outputs if name in found))
            for name in ("scores", "embeddings")
        )
        # Leaving a genus out would take a training for each, so its output is silenced instead.
        of_others = np.array([photo.genus for photo in photos])[:, None] != genera
        without_genus = np.maximum(scores, np.finfo(np.float32).tiny) * of_others

        database = Database(run.database("val", ALL_VIEWS))
        trial = Trial(
            photos,
            Taxonomy(genera, subfamilies_of(everything)),
            "probabilities",
            scores,
            without_genus,
            embeddings,
            reference_embeddings=embeddings,
            is_fair=np.ones(len(photos), bool),
            thumbnail=lambda row: thumbnail(database.image_of(run.record_name(photos[row]))),
        )
        write_judge(run.folder, trial.judge, fingerprint)

"""A trained run as a model: the ensemble of all its nets."""

from collections.abc import Sequence

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.decide.sightings import ScoreKind
from antnet.engines.interface import Engine, Net
from antnet.formats.deploy import embedding_blob
from antnet.formats.prototxt import read_net
from antnet.paper.run import Run, Training
from antnet.paper.scoring import BATCH_SIZE, open_net
from antnet.photos.decode import SHAPE
from antnet.photos.photo import knows_view


class RunModel:
    kind: ScoreKind = "probabilities"
    shape: Sequence[int] = SHAPE
    batch_size = BATCH_SIZE

    def __init__(self, run: Run, engine: Engine) -> None:
        self._run, self._engine = run, engine
        self._trained = run.trained()
        if not self._trained:
            raise run.untrained()
        self._prepare = run.preparation()
        self._nets: dict[Training, Net] = {}
        self._embedding = embedding_blob(read_net(run.deploy), run.deploy)
        self.fingerprint = run.fingerprint(self._trained)
        self.labels = run.manifest.labels
        self.views = [view for view in run.manifest.views if self.sees(view)]

    def sees(self, view: str) -> bool:
        is_known = knows_view(self._run.manifest.views, view)
        return is_known and any(training.sees(view) for training in self._trained)

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        """The sum of `prob` over the nets that see the view, and the first one's embedding."""
        data = self._prepare(pixels)
        outputs = [
            self._net(training).forward(data, ["prob", self._embedding])
            for training in self._trained
            if training.sees(view)
        ]
        scores = np.sum([prob for prob, _ in outputs], axis=0, dtype=np.float64)
        return scores, outputs[0][1].reshape(len(pixels), -1)

    def _net(self, training: Training) -> Net:
        if training not in self._nets:
            self._nets[training] = open_net(self._run, training, self._engine)
        return self._nets[training]

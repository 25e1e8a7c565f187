"""Open any model folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from antnet.arrays import Floats, Pixels
from antnet.decide.sightings import ScoreKind
from antnet.errors import AntnetError
from antnet.files.manifest import read_manifest


class Model(Protocol):
    labels: list[str]
    views: list[str]
    kind: ScoreKind
    shape: Sequence[int]  # of a decoded photo
    batch_size: int  # of photos, for the best speed
    fingerprint: str  # of all that the scores depend on

    def sees(self, view: str) -> bool:
        """Whether it can score that view. The unknown view is empty."""

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        """For photos of one view: scores that add up across views, and embeddings."""


@contextmanager
def open_model(folder: Path, engine: str) -> Iterator[Model]:
    """Each kind imports its own libraries, as they take seconds to load."""
    match kind := read_manifest(folder).kind:
        case "run":
            from antnet.engines import open_engine
            from antnet.paper.model import RunModel
            from antnet.paper.run import Run

            with open_engine(engine) as opened:
                yield RunModel(Run(folder), opened)
        case "backbone":
            from antnet.backbone.model import FittedModel

            yield FittedModel(folder)
        case "export":
            from antnet.models.exported import ExportedModel

            yield ExportedModel(folder)
        case _:
            raise AntnetError(f"{folder} holds a {kind}, which is not a model of photos.")

"""Open any model folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from antnet.arrays import Floats, Pixels
from antnet.engines import open_engine
from antnet.paper.model import RunModel
from antnet.paper.run import Run


class Model(Protocol):
    labels: list[str]
    views: list[str]

    def sees(self, view: str) -> bool:
        """Whether it can score that view. The unknown view is empty."""

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        """For photos of one view: scores that add up across views, and embeddings."""


@contextmanager
def open_model(folder: Path, engine: str) -> Iterator[Model]:
    with open_engine(engine) as opened:
        yield RunModel(Run(folder), opened)

"""Photos to records: the Python API, which the command also uses."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import batched, islice
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.console import say
from antnet.decide.fusion import fuse, rank
from antnet.engines import DEFAULT_ENGINE
from antnet.errors import AntnetError
from antnet.files.manifest import read_manifest
from antnet.identify.records import Answer, Candidate, PhotoRecord, Record
from antnet.models import open_model
from antnet.paper.scoring import BATCH_SIZE
from antnet.photos.decode import BadPhotoError, decode, on_all_cores, read_file
from antnet.photos.find import find_photos
from antnet.photos.photo import Photo, by_specimen

type Source = str | PathLike[str]


class Identifier:
    """An open model. Use it in a `with` block, or call `close`."""

    def __init__(self, model: Source, engine: str = DEFAULT_ENGINE) -> None:
        self._resources = ExitStack()
        self._model = self._resources.enter_context(open_model(Path(model), engine))
        self.labels = self._model.labels
        self.views = self._model.views
        if read_manifest(Path(model)).provenance["synthetic"]:
            say(f"{model} was trained on synthetic drawings, and knows no real genus.")

    def identify(self, photos: Source | Iterable[Source], top: int = 5) -> list[Record]:
        """One record for each specimen in some photos, folders or tables."""
        sources = [photos] if isinstance(photos, str | PathLike) else photos
        specimens = by_specimen(find_photos(Path(source) for source in sources))
        return list(self.records(specimens, top))

    def records(self, specimens: dict[str, list[Photo]], top: int) -> Iterator[Record]:
        """Score a batch of specimens while the next one is decoded."""
        if top < 1:
            raise AntnetError("`top` must be 1 or more.")
        photos = (photo for shots in specimens.values() for photo in shots)
        loaded = on_all_cores(self._load, photos, ahead=BATCH_SIZE)
        for batch in batched(specimens.values(), BATCH_SIZE, strict=False):
            yield from self._answer(batch, list(islice(loaded, sum(map(len, batch)))), top)

    def _load(self, photo: Photo) -> Pixels | str:
        """The photo's pixels, or why it is left out."""
        if not self._model.sees(photo.view):
            views = ", ".join(self.views)
            return f"the model was not trained on the {photo.view or 'unknown'} view, only {views}"
        try:
            return decode(read_file(photo.path))
        except BadPhotoError as error:
            return str(error)

    def _answer(
        self, specimens: tuple[list[Photo], ...], loaded: list[Pixels | str], top: int
    ) -> Iterator[Record]:
        owners = [number for number, shots in enumerate(specimens) for _ in shots]
        views = [photo.view for shots in specimens for photo in shots]
        usable = {row: pixels for row, pixels in enumerate(loaded) if not isinstance(pixels, str)}
        scores = np.zeros((len(loaded), len(self.labels)))
        for view in dict.fromkeys(views):
            of_view = [row for row in usable if views[row] == view]
            for rows in batched(of_view, BATCH_SIZE, strict=False):
                scores[list(rows)], _ = self._model.score(np.stack([usable[r] for r in rows]), view)
        fused = fuse(
            scores[list(usable)],
            [owners[r] for r in usable],
            [views[r] for r in usable],
            len(specimens),
        )
        errors = (outcome if isinstance(outcome, str) else None for outcome in loaded)
        for shots, probabilities in zip(specimens, fused, strict=True):
            photos = [PhotoRecord(_printable(p.path), p.view or None, next(errors)) for p in shots]
            yield self._record(shots[0].specimen, photos, probabilities, top)

    def _record(
        self, code: str, photos: list[PhotoRecord], probabilities: Floats, top: int
    ) -> Record:
        if not np.isfinite(probabilities).all():
            raise AntnetError("The model's weights give NaN; train it again with --restart.")
        if not probabilities.any():
            return Record(code, photos, [], Answer("none", None))
        ranking = rank(probabilities, top)
        candidates = [
            Candidate(self.labels[label], float(probabilities[label])) for label in ranking
        ]
        return Record(code, photos, candidates, Answer("genus", candidates[0].genus))

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _printable(path: Path) -> str:
    return str(path).encode(errors="replace").decode()

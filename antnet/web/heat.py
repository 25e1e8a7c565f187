"""Heat maps on request: one at a time, in turns with the batches, and only while someone waits."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Executor
from threading import Event

from PIL import Image

from antnet.arrays import Floats, Pixels
from antnet.errors import AntnetError
from antnet.identify.heat import heat_map, overlay
from antnet.models import Model
from antnet.photos.decode import decode
from antnet.web.pictures import Pictures, in_proportion
from antnet.web.scorer import Scorer
from antnet.web.specimens import KeptPhoto

MAPS_REMEMBERED = 256
PHOTOS_IN_A_TURN = 4
SECONDS_BETWEEN_CHECKS = 0.2  # of whether the client still waits


class InTurns:
    """The model for a long job: it borrows the scoring thread for a few photos at a time."""

    def __init__(self, model: Model, scoring: Executor) -> None:
        self._model, self._scoring = model, scoring
        self.labels, self.views, self.kind = model.labels, model.views, model.kind
        self.shape, self.fingerprint = model.shape, model.fingerprint
        self.batch_size = min(model.batch_size, PHOTOS_IN_A_TURN)
        self.stopped = Event()

    def sees(self, view: str) -> bool:
        return self._model.sees(view)

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        if self.stopped.is_set():
            raise CancelledError
        return self._scoring.submit(self._model.score, pixels, view).result()


class HeatMaps:
    def __init__(self, scorer: Scorer, pictures: Pictures) -> None:
        self._model, self._scoring = scorer.identifier.model, scorer.scoring
        self._pictures = pictures
        self._turn = asyncio.Lock()
        self._drawn: dict[tuple[str, str, str], bytes] = {}

    async def of(
        self, photo: KeptPhoto, genus: str, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> bytes:
        """A JPEG file; or nothing, if the client leaves first."""
        if genus not in self._model.labels:
            raise AntnetError(f"The model does not know the genus {genus}.")
        if not self._model.sees(photo.view):
            raise AntnetError(f"The model was not trained on the {photo.view or 'unknown'} view.")
        if (key := (photo.file, photo.view, genus)) in self._drawn:
            return self._drawn[key]
        async with self._turn:
            model = InTurns(self._model, self._scoring)
            drawing = asyncio.create_task(asyncio.to_thread(self._draw, model, *key))
            try:
                while not drawing.done():
                    if await is_abandoned():
                        return b""
                    await asyncio.wait([drawing], timeout=SECONDS_BETWEEN_CHECKS)
            finally:
                model.stopped.set()
                drawing.cancel()
        self._drawn[key] = drawing.result()
        if len(self._drawn) > MAPS_REMEMBERED:
            del self._drawn[next(iter(self._drawn))]
        return self._drawn[key]

    def _draw(self, model: Model, file: str, view: str, genus: str) -> bytes:
        content = self._pictures.read(file)
        pixels = decode(content, model.shape)
        square = overlay(pixels, heat_map(model, pixels, view, genus))
        return in_proportion(Image.open(io.BytesIO(square)), content)

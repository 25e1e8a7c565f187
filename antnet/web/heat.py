"""Heat maps on request: one at a time, and in turns with the batches."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from functools import lru_cache

from PIL import Image

from antnet.errors import AntnetError
from antnet.identify.heat import heat_map, overlay
from antnet.models import Model
from antnet.photos.decode import decode
from antnet.web.pictures import Pictures, in_proportion
from antnet.web.specimens import KeptPhoto

MAPS_REMEMBERED = 256


class HeatMaps:
    def __init__(self, model: Model, pictures: Pictures) -> None:
        self._model, self._pictures = model, pictures
        self._turn = asyncio.Lock()
        self._drawn = lru_cache(MAPS_REMEMBERED)(self._draw)

    async def of(
        self, photo: KeptPhoto, genus: str, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> bytes:
        """A JPEG file; or nothing, if nobody waits for it when its turn comes."""
        if genus not in self._model.labels:
            raise AntnetError(f"The model does not know the genus {genus}.")
        if not self._model.sees(photo.view):
            raise AntnetError(f"The model was not trained on the {photo.view or 'unknown'} view.")
        async with self._turn:
            if await is_abandoned():
                return b""
            return await asyncio.to_thread(self._drawn, photo.file, photo.view, genus)

    def _draw(self, file: str, view: str, genus: str) -> bytes:
        content = self._pictures.read(file)
        pixels = decode(content, self._model.shape)
        square = overlay(pixels, heat_map(self._model, pixels, view, genus))
        return in_proportion(Image.open(io.BytesIO(square)), content)

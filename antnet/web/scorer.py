"""One model for all requests, whose specimens share its batches."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from antnet.errors import AntnetError
from antnet.identify.identifier import Identifier, Question, Shot
from antnet.identify.records import Record
from antnet.memory import keep_freed_memory
from antnet.photos.decode import BadPhotoError
from antnet.photos.photo import Photo

LONGEST_WAIT = 0.5  # seconds, for specimens that are being decoded to join a batch

type Unread = tuple[Photo, Callable[[], bytes]]  # a photo, and how to read its file


class ModelError(AntnetError):
    """The model failed, through no fault of the request."""


@dataclass(frozen=True)
class _Waiting:
    shots: list[Shot]
    question: Question
    record: asyncio.Future[Record]


class Scorer:
    """Photos are decoded on all cores, and scored in one thread, while `run` runs."""

    def __init__(self, identifier: Identifier) -> None:
        keep_freed_memory()
        self.identifier = identifier
        self._decoders = ThreadPoolExecutor(os.process_cpu_count())
        self.scoring = ThreadPoolExecutor(1)  # the one thread that may use the model
        self._waiting = deque[_Waiting]()
        self._decoding = 0
        self._arrival = asyncio.Event()

    def warm_up(self, question: Question) -> None:
        """Load every net now, so that a damaged model or a wrong checklist stops the start."""
        blank = np.zeros(self.identifier.model.shape, np.uint8)
        views = self.identifier.views or [""]
        shots: list[Shot] = [(Photo(Path(), "blank", view), blank) for view in views]
        self.scoring.submit(self.identifier.answer, [shots], question).result()

    async def identify(self, specimens: Iterable[list[Unread]], question: Question) -> list[Record]:
        # A long request has two batches under way, so others get their turns between them.
        under_way = asyncio.Semaphore(2 * self.identifier.model.batch_size)

        async def record_of(photos: list[Unread]) -> Record:
            async with under_way:
                self._decoding += 1
                try:
                    shots = await self.decoding(lambda: [self._load(*each) for each in photos])
                finally:
                    self._decoding -= 1
                    self._arrival.set()
                waiting = _Waiting(shots, question, asyncio.Future())
                self._waiting.append(waiting)
                return await waiting.record

        return await asyncio.gather(*map(record_of, specimens))

    async def decoding[T](self, work: Callable[[], T]) -> T:
        """Do work that holds a whole photo in memory: on each core, one at a time."""
        return await asyncio.wrap_future(self._decoders.submit(work))

    async def run(self) -> None:
        while True:
            batch = await self._next_batch()
            specimens, question = [each.shots for each in batch], batch[0].question
            outcomes: Sequence[Record | Exception]
            try:
                outcomes = await asyncio.wrap_future(
                    self.scoring.submit(self.identifier.answer, specimens, question)
                )
            except Exception as error:  # its requests fail, and the server goes on
                failure = ModelError(str(error)) if isinstance(error, AntnetError) else error
                outcomes = [failure] * len(batch)
            for waiting, outcome in zip(batch, outcomes, strict=True):
                if waiting.record.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    waiting.record.set_exception(outcome)
                else:
                    waiting.record.set_result(outcome)

    async def _next_batch(self) -> list[_Waiting]:
        size = self.identifier.model.batch_size
        await self._until(lambda: bool(self._waiting))
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT):
                await self._until(lambda: not self._decoding or len(self._waiting) >= size)
        question, batch, rest = self._waiting[0].question, list[_Waiting](), deque[_Waiting]()
        for waiting in self._waiting:
            (batch if waiting.question == question and len(batch) < size else rest).append(waiting)
        self._waiting = rest
        return batch

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._arrival.clear()
            await self._arrival.wait()

    def _load(self, photo: Photo, read: Callable[[], bytes]) -> Shot:
        try:
            return self.identifier.load(photo, read())
        except BadPhotoError as error:
            return photo, str(error)

    def close(self) -> None:
        for threads in (self._decoders, self.scoring):
            threads.shutdown(cancel_futures=True)

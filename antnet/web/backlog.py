"""Answers for the workspace's specimens that lack one: new, changed, or of another model."""

from functools import partial
from pathlib import Path

from antnet.console import say
from antnet.identify.identifier import Question
from antnet.photos.photo import Photo
from antnet.web.places import at_place
from antnet.web.scorer import Scorer, Unread
from antnet.web.specimens import Specimen
from antnet.web.workspace import Workspace

SPECIMENS_AT_A_TIME = 8  # few enough for a slow model's answers to keep appearing


class Backlog:
    def __init__(self, workspace: Workspace, scorer: Scorer, question: Question) -> None:
        self._workspace, self._scorer, self._question = workspace, scorer, question
        self.trouble: str | None = None

    async def run(self) -> None:
        while True:
            self._workspace.changed.clear()
            waiting = (each for each in self._workspace.specimens.values() if not each.record)
            # The latest edited come first, as someone is looking at them; the reviewed come last.
            due = sorted(waiting, key=lambda each: (bool(each.genus), -each.edition))
            if asked := due[:SPECIMENS_AT_A_TIME]:
                await self._answer(asked)
            await self._workspace.changed.wait()

    async def _answer(self, asked: list[Specimen]) -> None:
        try:
            records = await self._scorer.identify(map(self._unread, asked), self._question)
            self._workspace.answer(asked, records)
            self.trouble = None
        except Exception as error:  # the page shows it, and the next change tries again
            self.trouble = f"Identifying has stopped: {error}"
            say(self.trouble)

    def _unread(self, specimen: Specimen) -> list[Unread]:
        read = self._workspace.pictures.read
        return [
            (
                at_place(Photo(Path(photo.name), specimen.code, photo.view), specimen.place),
                partial(read, photo.file),
            )
            for photo in specimen.photos
        ]

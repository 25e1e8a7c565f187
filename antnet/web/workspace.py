"""The specimens under review, and what people may do to them.

All of it runs on the event loop and never waits, so two changes cannot interleave.
"""

import asyncio
import re
from collections.abc import Mapping
from itertools import count

from pydantic import BaseModel, Field

from antnet.errors import AntnetError
from antnet.identify.records import Record
from antnet.photos.names import LABEL, VIEW_NAMES, tidy
from antnet.web.pictures import Pictures
from antnet.web.places import Place
from antnet.web.specimens import Decision, KeptPhoto, Specimen, new_id
from antnet.web.store import Store

_GENUS = re.compile(r"[^\W\d_][\w-]{1,59}")


class MissingError(AntnetError):
    """There is no such thing, or not any more."""


class ConflictError(AntnetError):
    """The change would lose or falsify a person's decision."""


class Changes(BaseModel):
    cursor: str = Field(description="Give it as `since`, to get only later changes.")
    specimens: list[Specimen]
    removed: list[str]
    is_whole: bool = Field(description="Whether these are all the specimens that there are.")


class Workspace:
    def __init__(self, store: Store, genera: list[str]) -> None:
        self.folder, self.specimens = store.folder, store.specimens
        self.pictures = Pictures(store.folder)
        self.changed = asyncio.Event()
        self._store, self._genera = store, genera
        self._sitting = new_id()
        self._log: list[str] = []  # the specimens that have changed since the start

    def changes(self, since: str) -> Changes:
        sitting, _, seen = since.partition("-")
        is_whole = sitting != self._sitting or not re.fullmatch(r"\d{1,12}", seen)
        keys = self.specimens if is_whole else dict.fromkeys(self._log[int(seen) :])
        return Changes(
            cursor=f"{self._sitting}-{len(self._log)}",
            specimens=[self.specimens[key] for key in keys if key in self.specimens],
            removed=[key for key in keys if key not in self.specimens],
            is_whole=is_whole,
        )

    def specimen(self, key: str) -> Specimen:
        if key not in self.specimens:
            raise MissingError("That specimen is not in the workspace any more.")
        return self.specimens[key]

    def photo(self, key: str) -> tuple[Specimen, KeptPhoto]:
        for specimen in self.specimens.values():
            for photo in specimen.photos:
                if photo.id == key:
                    return specimen, photo
        raise MissingError("That photo is not in the workspace any more.")

    def add(self, code: str, photos: list[KeptPhoto], place: Place | None) -> tuple[Specimen, int]:
        """The specimen, and how many of the photos are new.

        Only a photo that is here already shows that two specimens are one. A code does not.
        A specimen that has a place keeps it, as a person may have corrected it.
        """
        code = _code(code)
        photos = [photo.model_copy(update={"view": _view(photo.view)}) for photo in photos]
        if not all(self.pictures.path(photo.file).exists() for photo in photos):
            raise ConflictError(f"A photo of {code} was removed meanwhile; add it again.")
        files = {photo.file for photo in photos}
        holders = {
            _identity(photo): specimen
            for specimen in self.specimens.values()
            for photo in specimen.photos
            if photo.file in files
        }
        known = next(filter(None, (holders.get(_identity(photo)) for photo in photos)), None)
        new = [photo for photo in photos if _identity(photo) not in holders]
        if known and not new:
            specimen = known
        elif known and not known.genus:
            specimen = known.regrouped([*known.photos, *new])
        else:
            specimen = Specimen(
                code=self._free(code), photos=new, place=known.place if known else None
            )
        specimen = specimen.placed(specimen.place or place)
        if specimen is not known:
            self._save(specimen)
        return specimen, len(new)

    def answer(self, asked: list[Specimen], records: list[Record]) -> None:
        """Keep the records of those specimens that nobody has regrouped or placed meanwhile."""
        answered = []
        for then, record in zip(asked, records, strict=True):
            now = self.specimens.get(then.id)
            if now and (now.code, now.photos, now.place) == (then.code, then.photos, then.place):
                answered.append(now.model_copy(update={"record": record}))
        self._save(*answered)

    def decide(self, key: str, edition: int, genus: str | None) -> Specimen:
        """No genus skips the specimen."""
        specimen = self._as_seen(key, edition)
        if not specimen.record:
            raise ConflictError(f"The model has not seen {specimen.code} yet; wait a moment.")
        named = None if genus is None else self._spelt(genus)
        self._save(specimen.decided(Decision.on(specimen.record, named)))
        return self.specimens[key]

    def undo(self, key: str, edition: int) -> Specimen:
        self._save(self._as_seen(key, edition).decided(None))
        return self.specimens[key]

    def place(self, places: Mapping[str, Place | None]) -> None:
        """Give each of these specimens its place, or none. Decisions stay."""
        placed = (self.specimen(key).placed(place) for key, place in places.items())
        self._save(*(each for each in placed if each is not self.specimens[each.id]))

    def rename(self, key: str, code: str) -> None:
        """To the code of another specimen, it joins that one."""
        specimen, code = self.specimen(key), _code(code)
        if self._named(code):
            self._move(specimen, specimen.photos, code)
        else:
            self._save(specimen.regrouped(specimen.photos, code))

    def change_photo(self, key: str, view: str | None, code: str | None) -> None:
        """Give it another view, or to another specimen, which may be new."""
        specimen, photo = self.photo(key)
        changed = photo if view is None else photo.model_copy(update={"view": _view(view)})
        if code is not None and (code := _code(code)) != specimen.code:
            self._move(specimen, [changed], code)
        elif changed != photo:
            self._save(specimen.regrouped([changed if p == photo else p for p in specimen.photos]))

    def remove(self, specimen: Specimen, photos: list[KeptPhoto]) -> None:
        self._save(_without(specimen, photos))
        in_use = {photo.file for each in self.specimens.values() for photo in each.photos}
        for file in {photo.file for photo in photos} - in_use:
            self.pictures.remove(file)

    def _move(self, source: Specimen, photos: list[KeptPhoto], code: str) -> None:
        target = self._named(code) or Specimen(code=code, photos=[], place=source.place)
        if target.id != source.id:
            _require_undecided(target)
            if len(photos) == len(source.photos):  # the two are one specimen
                target = target.placed(target.place or source.place)
            self._save(_without(source, photos), target.regrouped([*target.photos, *photos]))

    def _save(self, *specimens: Specimen) -> None:
        self._store.save([*specimens])
        self._log += [specimen.id for specimen in specimens]
        self.changed.set()

    def _as_seen(self, key: str, edition: int) -> Specimen:
        specimen = self.specimen(key)
        if specimen.edition != edition:
            raise ConflictError(f"{specimen.code} was changed in another window; look again.")
        return specimen

    def _named(self, code: str) -> Specimen | None:
        return next((each for each in self.specimens.values() if each.code == code), None)

    def _free(self, code: str) -> str:
        taken = {specimen.code for specimen in self.specimens.values()}
        codes = (f"{code} ({number})" if number > 1 else code for number in count(1))
        return next(each for each in codes if each not in taken)

    def _spelt(self, genus: str) -> str:
        """As the model or an earlier decision spells it, so that one genus is not learnt as two."""
        genus = tidy(genus)
        for known in (*self._genera, *(each.genus for each in self.specimens.values())):
            if known and known.casefold() == genus.casefold():
                return known
        if not _GENUS.fullmatch(genus):
            raise AntnetError("Give the genus alone, as one word, such as Pheidole.")
        return genus.capitalize()


def _identity(photo: KeptPhoto) -> tuple[str, str]:
    """The same file, whether it came alone or with its folder."""
    return photo.file, photo.name.rpartition("/")[2]


def _without(specimen: Specimen, photos: list[KeptPhoto]) -> Specimen:
    _require_undecided(specimen)
    leaving = {photo.id for photo in photos}
    return specimen.regrouped([photo for photo in specimen.photos if photo.id not in leaving])


def _require_undecided(specimen: Specimen) -> None:
    if specimen.genus:
        raise ConflictError(
            f"{specimen.code} has been reviewed as {specimen.genus}; undo that decision before "
            "changing which photos it has."
        )


def _code(written: str) -> str:
    if not (code := tidy(written)):
        raise AntnetError("A specimen needs a code.")
    return code


def _view(written: str) -> str:
    view = written.casefold()
    view = VIEW_NAMES.get(view, "" if view == "unknown" else view)
    if view in {LABEL, "all"}:
        raise AntnetError(f"{written!r} is not a view of a specimen.")
    return view

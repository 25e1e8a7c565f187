"""Photos to records: the Python API, which the command and the web page also use."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import batched, compress, islice
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from antnet import __version__
from antnet.arrays import Flags, Floats, Pixels
from antnet.console import say, some_of
from antnet.decide.fusion import rank
from antnet.decide.judge import Verdict, withhold
from antnet.decide.precision import DEFAULT_PRECISION, level_number
from antnet.decide.references import unit_length
from antnet.decide.sightings import Sightings
from antnet.decide.store import CALIBRATION, read_judge
from antnet.engines import DEFAULT_ENGINE
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of
from antnet.files.manifest import read_manifest
from antnet.identify.heat import save_heat_map
from antnet.identify.records import Answer, Candidate, PhotoRecord, Record, Reference
from antnet.models import open_model
from antnet.photos.decode import BadPhotoError, decode, on_all_cores, read_file
from antnet.photos.find import find_photos
from antnet.photos.photo import Photo, by_specimen, place_of

type Source = str | PathLike[str]
type Shot = tuple[Photo, Pixels | str]  # with its pixels, or why it is left out


@dataclass(frozen=True)
class Question:
    """What to ask about each specimen."""

    top: int = 5
    precision: float = DEFAULT_PRECISION
    checklist: Collection[str] | None = None
    embeddings: bool = False
    heat_maps: Path | None = None  # the folder for them

    @cached_property
    def key(self) -> str:
        checklist = None if self.checklist is None else sorted(self.checklist)
        asked = [self.top, self.precision, checklist, self.embeddings, str(self.heat_maps)]
        return fingerprint_of(asked)

    def __post_init__(self) -> None:
        level_number(self.precision)
        if self.top < 1:
            raise AntnetError("`top` must be 1 or more.")


class Identifier:
    """An open model. Use it in a `with` block, or call `close`. One thread may score at a time."""

    def __init__(
        self, model: Source, engine: str = DEFAULT_ENGINE, geo: Source | None = None
    ) -> None:
        folder = Path(model)
        with ExitStack() as resources:
            self.model = resources.enter_context(open_model(folder, engine))
            self.labels, self.views = self.model.labels, self.model.views
            self.judge = read_judge(folder, self.labels, self.model.fingerprint)
            manifest = read_manifest(folder)
            if not self.judge and manifest.kind != "run":
                raise AntnetError(
                    f"{folder} lacks the {CALIBRATION} or the references of its weights; restore "
                    "it from a copy, or make it again."
                )
            judge = self.judge
            learnt = judge and [asdict(judge.calibration), judge.taxonomy.subfamily_of]
            fingerprint = fingerprint_of([self.model.fingerprint, learnt])
            title, self.prior = folder.resolve().name, None
            if geo:
                from antnet.geo.prior import GenusPrior  # an export alone needs no torch

                self.prior = GenusPrior(Path(geo), self.labels, fingerprint)
                title += f"+{Path(geo).resolve().name}"
                fingerprint = fingerprint_of([self.prior.key, self.prior.strength])
            self.name = f"{_printable(title)}@{fingerprint[:12]}"
            self._resources = resources.pop_all()
        if manifest.provenance["synthetic"]:
            say(f"{model} was trained on synthetic drawings, and knows no real genus.")
        if not self.judge:
            say(
                f"{model} has no calibration for its present weights, so it gives candidates and "
                f"no answers; run `antnet train {model} calibration`."
            )

    def identify(
        self,
        photos: Source | Iterable[Source],
        top: int = 5,
        *,
        precision: float = DEFAULT_PRECISION,
        checklist: Collection[str] | None = None,
        embeddings: bool = False,
        heat_maps: Source | None = None,
    ) -> list[Record]:
        """One record for each specimen in some photos, folders or tables."""
        sources = [photos] if isinstance(photos, str | PathLike) else photos
        specimens = by_specimen(find_photos(Path(source) for source in sources))
        question = Question(
            top, precision, checklist, embeddings, Path(heat_maps) if heat_maps else None
        )
        return list(self.records(specimens.values(), question))

    def records(self, specimens: Collection[list[Photo]], question: Question) -> Iterator[Record]:
        for batch in self.batches(specimens):
            yield from self.answer(batch, question)

    def batches(self, specimens: Collection[list[Photo]]) -> Iterator[list[list[Shot]]]:
        """Each batch of specimens is decoded while the one before it is in use."""
        photos, size = (photo for shots in specimens for photo in shots), self.model.batch_size
        with closing(on_all_cores(self.load, photos, ahead=size)) as loaded:
            for batch in batched(specimens, size, strict=False):
                yield [list(islice(loaded, len(shots))) for shots in batch]

    def load(self, photo: Photo, content: bytes | None = None) -> Shot:
        """Decode the photo's file, or `content` in its place. Any thread may call this."""
        if not self.model.sees(photo.view):
            view, views = photo.view or "unknown", ", ".join(self.views)
            return photo, f"the model was not trained on the {view} view, only {views}"
        try:
            content = read_file(photo.path) if content is None else content
            return photo, decode(content, self.model.shape)
        except BadPhotoError as error:
            return photo, str(error)

    def answer(self, specimens: Sequence[list[Shot]], question: Question) -> list[Record]:
        """A record for each specimen, from what `load` made of its photos."""
        verdicts, embeddings = self.verdicts(specimens, question)
        rows = iter(embeddings)
        return [
            self._record(shots, verdict, rows, question)
            for shots, verdict in zip(specimens, verdicts, strict=True)
        ]

    def verdicts(
        self, specimens: Sequence[list[Shot]], question: Question
    ) -> tuple[list[Verdict | None], Floats]:
        """None for a specimen with no usable photo. Each usable photo also gets an embedding."""
        checklist = self.on_checklist(question.checklist)
        usable = [[(p.view, x) for p, x in shots if not isinstance(x, str)] for shots in specimens]
        if not any(usable):
            return [None] * len(specimens), np.empty((0, 0))
        seen, embeddings = self._see([shots for shots in usable if shots])
        places = [place_of(photo for photo, _ in shots) for shots in compress(specimens, usable)]
        priors = self.prior.at(places) if self.prior else [None] * len(places)
        if judge := self.judge:
            likeness = judge.references.compare(embeddings)
            verdicts = iter(judge.judge(seen, likeness, question.precision, checklist, priors))
        else:
            verdicts = iter(withhold(seen, priors))
        return [next(verdicts) if shots else None for shots in usable], unit_length(embeddings)

    def _see(self, specimens: list[list[tuple[str, Pixels]]]) -> tuple[Sightings, Floats]:
        """The scores and embeddings of specimens that each have some views and their pixels."""
        views = [view for shots in specimens for view, _ in shots]
        pixels = [image for shots in specimens for _, image in shots]
        found: dict[int, tuple[Floats, Floats]] = {}
        for view in dict.fromkeys(views):
            of_view = [row for row in range(len(views)) if views[row] == view]
            for rows in batched(of_view, self.model.batch_size, strict=False):
                outputs = self.model.score(np.stack([pixels[row] for row in rows]), view)
                found.update(zip(rows, zip(*outputs, strict=True), strict=True))
        scores, embeddings = (np.stack([found[r][at] for r in sorted(found)]) for at in (0, 1))
        if not np.isfinite(scores).all():
            raise AntnetError("The model's weights give NaN; train it again with --restart.")
        owners = np.repeat(np.arange(len(specimens)), [len(shots) for shots in specimens])
        return Sightings(scores, self.model.kind, owners, views), embeddings

    def on_checklist(self, checklist: Collection[str] | None) -> Flags | None:
        if checklist is None:
            return None
        listed = {genus.casefold() for genus in checklist}
        flags = np.array([genus.casefold() in listed for genus in self.labels])
        if not flags.any():
            raise AntnetError(
                f"The checklist has none of the model's genera, such as {some_of(self.labels)}."
            )
        return flags

    @cached_property
    def embedding_length(self) -> int:
        blank = np.zeros((1, *self.model.shape), np.uint8)
        return int(self.model.score(blank, next(iter(self.views), ""))[1].size)

    def reference_photo(self, number: int) -> bytes:
        """A small JPEG file of a `Reference`."""
        if not self.judge or not 0 <= number < len(self.judge.references.specimens):
            raise AntnetError(f"The model has no reference photo {number}.")
        return self.judge.references.thumbnail(number)

    def _record(
        self,
        shots: list[Shot],
        verdict: Verdict | None,
        embeddings: Iterator[Floats],
        question: Question,
    ) -> Record:
        candidates = self._candidates(verdict.probabilities, question.top) if verdict else []
        alone = verdict.without_place if verdict else None
        photos, by_photo = [], iter(verdict.by_photo if verdict else ())
        for photo, pixels in shots:
            path, view = _printable(str(photo.path)), photo.view or None
            if isinstance(pixels, str):
                photos.append(PhotoRecord(path, view, pixels))
                continue
            [own], embedding, heat = self._candidates(next(by_photo), 1), None, None
            if question.embeddings:
                embedding = next(embeddings).astype(float).round(6).tolist()
            if folder := question.heat_maps:
                saved = save_heat_map(folder, self.model, photo, pixels, candidates[0].genus)
                heat = _printable(str(saved))
            photos.append(PhotoRecord(path, view, None, own, embedding, heat))
        return Record(
            specimen=shots[0][0].specimen,
            photos=photos,
            candidates=candidates,
            answer=Answer(verdict.rank, verdict.name) if verdict else Answer("none", None),
            novelty=verdict.novelty if verdict else None,
            flags=verdict.flags if verdict else [],
            nearest=[self._reference(*found) for found in verdict.nearest] if verdict else [],
            model=self.name,
            antnet=__version__,
            candidates_without_place=None
            if alone is None
            else self._candidates(alone, question.top),
        )

    def _candidates(self, probabilities: Floats, top: int) -> list[Candidate]:
        """Only a genus that a checklist rules out has no chance at all."""
        likeliest = (label for label in rank(probabilities, top) if probabilities[label])
        return [Candidate(self.labels[label], float(probabilities[label])) for label in likeliest]

    def _reference(self, row: int, similarity: float) -> Reference:
        assert self.judge
        kept = self.judge.references
        genus, view = self.labels[kept.labels[row]], kept.views[row] or None
        return Reference(kept.specimens[row], genus, view, similarity, row)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()

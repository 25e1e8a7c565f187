"""A workspace as tables: the reviewed photos to learn from, and every specimen to read."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZipFile

from antnet.files.tables import format_row, format_table
from antnet.identify.records import FLAG_WORDS
from antnet.photos.table import TABLE_NAME
from antnet.web.grouping import code_in
from antnet.web.pictures import FOLDER
from antnet.web.specimens import Specimen

BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"  # Excel needs it to read UTF-8
REVIEWED_HEADER = BYTE_ORDER_MARK + format_row(
    [
        *("path", "specimen", "view", "genus", "group", "latitude", "longitude"),
        *("decided_by", "decision", "decided_at"),
        *("model", "model_answer", "model_genus", "model_probability", "original_name"),
    ]
)
RESULT_COLUMNS = (
    *("specimen", "genus", "decided_by", "decision", "decided_at"),
    *("answer_rank", "answer_name", "genus_1", "probability_1", "novelty", "flags", "model"),
    *("latitude", "longitude", "genus_without_place", "probability_without_place", "photos"),
)


def reviewed_rows(specimen: Specimen) -> str:
    """A line for each photo, if a person has named the specimen. No guess is ever learnt from."""
    decision = specimen.decision
    if not decision or not decision.genus:
        return ""
    # As in a folder, specimens whose files have one code stay on one side of a split.
    group = f"{decision.genus} {code_in(specimen.photos[0].name)}"
    place = specimen.place
    coordinates = (place.latitude, place.longitude) if place else (None, None)
    return "".join(
        format_row(
            [
                *(f"{FOLDER}/{photo.file}", specimen.code, photo.view, decision.genus, group),
                *coordinates,
                *("person", decision.kind, decision.at),
                *(decision.model, decision.model_answer, decision.model_genus),
                *(decision.model_probability, photo.name),
            ]
        )
        for photo in specimen.photos
    )


def results_table(specimens: Iterable[Specimen]) -> str:
    """It has no `path` column, so that it cannot be taken for labelled photos."""
    rows = ([row.get(column) for column in RESULT_COLUMNS] for row in map(_result, specimens))
    return BYTE_ORDER_MARK + format_table(RESULT_COLUMNS, rows)


def _result(specimen: Specimen) -> dict[str, object]:
    names = "; ".join(photo.name for photo in specimen.photos)
    row: dict[str, object] = {"specimen": specimen.code, "photos": names}
    if specimen.place:
        row |= specimen.place.model_dump()
    if record := specimen.record:
        row |= {
            "answer_rank": record.answer.rank,
            "answer_name": record.answer.name,
            "novelty": record.novelty and round(record.novelty, 6),
            "flags": "; ".join(FLAG_WORDS[flag] for flag in record.flags),
            "model": record.model,
        }
        for likeliest in record.candidates[:1]:
            row |= {"genus_1": likeliest.genus, "probability_1": round(likeliest.probability, 6)}
        for alone in (record.candidates_without_place or [])[:1]:
            row["genus_without_place"] = alone.genus
            row["probability_without_place"] = round(alone.probability, 6)
        if record.answer.rank == "genus":
            row |= {"genus": record.answer.name, "decided_by": "model"}
    if decision := specimen.decision:
        row |= {"decision": decision.kind, "decided_at": decision.at}
    if specimen.genus:
        row |= {"genus": specimen.genus, "decided_by": "person"}
    return row


class _Pipe(io.RawIOBase):
    """What is written waits here until it is taken."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self.chunks.append(bytes(chunk))
        return len(chunk)

    def take(self) -> bytes:
        chunks, self.chunks = self.chunks, []
        return b"".join(chunks)


def reviewed_archive(specimens: list[Specimen], workspace: Path) -> Iterator[bytes]:
    """A ZIP file of the reviewed table and its photos, a photo at a time."""
    files = {photo.file for specimen in specimens if specimen.genus for photo in specimen.photos}
    with ZipFile(pipe := _Pipe(), "w") as archive:
        archive.writestr(TABLE_NAME, REVIEWED_HEADER + "".join(map(reviewed_rows, specimens)))
        for file in sorted(files):
            archive.write(workspace / FOLDER / file, f"{FOLDER}/{file}")
            yield pipe.take()
    yield pipe.take()

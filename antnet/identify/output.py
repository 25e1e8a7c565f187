"""Records as a table for reading, as CSV, as Darwin Core or as JSON, a line at a time."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Literal

import numpy as np

from antnet import __version__
from antnet.files.results import for_a_terminal, format_columns, format_json
from antnet.files.tables import format_row
from antnet.identify.identifier import Identifier, Question
from antnet.identify.records import FLAG_WORDS, Candidate, Record

type Format = Literal["table", "csv", "json", "dwc"]

DARWIN_CORE_TERMS = (
    *("catalogNumber", "scientificName", "taxonRank", "genus", "subfamily", "identifiedBy"),
    *("dateIdentified", "identificationVerificationStatus", "identificationRemarks"),
    "associatedMedia",
)
# The first line of each format, as long as nobody has added a column.
FIRST_LINE = re.compile(
    r"\[|specimen +answer +views +candidates|specimen,answer_rank,.*,model,antnet(,embedding_\d+)*|"
    + ",".join(DARWIN_CORE_TERMS)
)


def format_records(
    records: Iterable[Record], form: Format, identifier: Identifier, question: Question
) -> Iterator[str]:
    match form:
        case "json":
            return format_json(record.as_json() for record in records)
        case "csv":
            embedded = identifier.embedding_length if question.embeddings else 0
            top = min(question.top, len(identifier.labels))
            return _as_csv(records, top, embedded, has_prior=bool(identifier.prior))
        case "dwc":
            judge = identifier.judge
            return _as_darwin_core(records, judge.taxonomy.subfamily_of if judge else {})
        case "table":
            return _as_table(records, identifier.name)


def _as_csv(
    records: Iterable[Record], top: int, embedded: int, *, has_prior: bool
) -> Iterator[str]:
    yield format_row(
        [
            *("specimen", "answer_rank", "answer_name", "novelty"),
            *(f"{name}_{place + 1}" for place in range(top) for name in ("genus", "probability")),
            *("photos", "error", "flags", "nearest"),
            *["candidates_without_place"] * has_prior,
            *("model", "antnet"),
            *(f"embedding_{place + 1}" for place in range(embedded)),
        ]
    )
    for record in records:
        candidates = [cell for c in record.candidates for cell in (c.genus, f"{c.probability:.6f}")]
        embeddings = [photo.embedding for photo in record.photos if photo.embedding]
        yield format_row(
            [
                *(record.specimen, record.answer.rank, record.answer.name),
                "" if record.novelty is None else f"{record.novelty:.6f}",
                *candidates,
                *[""] * (2 * top - len(candidates)),
                "; ".join(photo.path for photo in record.photos),
                "; ".join(record.errors),
                "; ".join(record.flags),
                "; ".join(f"{each.specimen} ({each.genus})" for each in record.nearest),
                *[_in_words(record.candidates_without_place)] * has_prior,
                *(record.model, record.antnet),
                *(np.mean(embeddings, axis=0).round(6).tolist() if embeddings else [""] * embedded),
            ]
        )


def _as_darwin_core(records: Iterable[Record], subfamily_of: dict[str, str]) -> Iterator[str]:
    yield format_row(DARWIN_CORE_TERMS)
    for record in records:
        rank, name = record.answer.rank, record.answer.name
        genus = name if rank == "genus" else None
        yield format_row(
            [
                *(record.specimen, name, rank if name else "", genus),
                subfamily_of.get(genus) if genus else name,
                f"antnet {record.antnet}, model {record.model}",
                date.today().isoformat(),
                "predicted by a model, unverified",
                _remarks(record),
                " | ".join(photo.path for photo in record.photos),
            ]
        )


def _as_table(records: Iterable[Record], model: str) -> Iterator[str]:
    rows = [["specimen", "answer", "views", "candidates"]]
    for record in records:
        views = dict.fromkeys(photo.view or "unknown" for photo in record.photos if not photo.error)
        rows.append(
            [record.specimen, record.answer.name or "none", " ".join(views), _remarks(record)]
        )
    yield from format_columns(rows)
    yield for_a_terminal(f"Model {model}, antnet {__version__}") + "\n"


def _remarks(record: Record) -> str:
    candidates, alone = map(_in_words, (record.candidates, record.candidates_without_place))
    warnings = [FLAG_WORDS[flag] for flag in record.flags]
    parts = [candidates, alone and f"without the place: {alone}", *warnings, *record.errors]
    return "; ".join(filter(None, parts))


def _in_words(candidates: list[Candidate] | None) -> str:
    return ", ".join(f"{each.genus} {each.probability:.2f}" for each in candidates or ())

"""Records as a table for reading, as CSV, as Darwin Core or as JSON, a line at a time."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Literal

import numpy as np

from antnet import __version__
from antnet.files.tables import format_row
from antnet.identify.identifier import Identifier, Question
from antnet.identify.records import FLAG_WORDS, Record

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
            return _as_json(records)
        case "csv":
            embedded = identifier.embedding_length if question.embeddings else 0
            return _as_csv(records, min(question.top, len(identifier.labels)), embedded)
        case "dwc":
            judge = identifier.judge
            return _as_darwin_core(records, judge.taxonomy.subfamily_of if judge else {})
        case "table":
            return _as_table(records, identifier.name)


def _as_json(records: Iterable[Record]) -> Iterator[str]:
    yield "["
    for number, record in enumerate(records):
        yield (",\n" if number else "\n") + record.as_json()
    yield "\n]\n"


def _as_csv(records: Iterable[Record], top: int, embedded: int) -> Iterator[str]:
    yield format_row(
        [
            *("specimen", "answer_rank", "answer_name", "novelty"),
            *(f"{name}_{place + 1}" for place in range(top) for name in ("genus", "probability")),
            *("photos", "error", "flags", "nearest", "model", "antnet"),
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
        cells = [record.specimen, record.answer.name or "none", " ".join(views), _remarks(record)]
        rows.append([_for_a_terminal(cell) for cell in cells])
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for row in rows:
        yield "  ".join([*map(str.ljust, row[:3], widths, strict=True), row[3]]) + "\n"
    yield _for_a_terminal(f"Model {model}, antnet {__version__}") + "\n"


def _remarks(record: Record) -> str:
    candidates = ", ".join(f"{c.genus} {c.probability:.2f}" for c in record.candidates)
    warnings = [FLAG_WORDS[flag] for flag in record.flags]
    return "; ".join(filter(None, [candidates, *warnings, *record.errors]))


def _for_a_terminal(text: str) -> str:
    """A file name could hold control codes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)

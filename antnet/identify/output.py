"""Records as a table for reading, as CSV, or as JSON."""

import json
from dataclasses import asdict

from antnet.files.tables import format_table
from antnet.identify.records import Record


def as_json(records: list[Record]) -> str:
    lines = (json.dumps(asdict(record), ensure_ascii=False) for record in records)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def as_csv(records: list[Record], top: int) -> str:
    header = ["specimen", "answer_rank", "answer_name", "novelty"]
    header += [f"{name}_{place + 1}" for place in range(top) for name in ("genus", "probability")]
    rows = []
    for record in records:
        candidates = [cell for c in record.candidates for cell in (c.genus, f"{c.probability:.6f}")]
        rows.append(
            [
                *(record.specimen, record.answer.rank, record.answer.name, record.novelty),
                *candidates,
                *[""] * (2 * top - len(candidates)),
                "; ".join(photo.path for photo in record.photos),
                "; ".join(record.errors),
            ]
        )
    return format_table([*header, "photos", "error"], rows)


def as_table(records: list[Record]) -> str:
    rows = [["specimen", "answer", "views", "candidates"]]
    for record in records:
        views = dict.fromkeys(photo.view or "unknown" for photo in record.photos if not photo.error)
        candidates = ", ".join(f"{c.genus} {c.probability:.2f}" for c in record.candidates)
        details = "; ".join(filter(None, [candidates, *record.errors]))
        rows.append([record.specimen, record.answer.name or "none", " ".join(views), details])
    # A file name could hold a terminal's control codes.
    rows = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    return "".join(
        "  ".join([*map(str.ljust, row[:3], widths, strict=True), row[3]]) + "\n" for row in rows
    )

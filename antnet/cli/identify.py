"""`antnet identify`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from antnet.cli.options import EngineOption
from antnet.errors import AntnetError

_HOW_RESULTS_BEGIN = (b"specimen,answer_rank,", b'[\n{"specimen":', b"specimen  ")


def identify(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A trained run.")],
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTOS...", help="Photos, folders or tables.")
    ],
    form: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option("--format", help="[default: table, or what --out's name ends in]"),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many genera to list.")] = 5,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: standard output]")
    ] = None,
    engine: EngineOption = "torch",
) -> None:
    """Name the genus of each specimen.

    Example: antnet identify runs/mine drawer --out genera.csv
    """
    from antnet.console import counted, say, track
    from antnet.files.atomic import write_text
    from antnet.identify.identifier import Identifier, Question
    from antnet.identify.output import as_csv, as_json, as_table
    from antnet.photos.find import find_photos
    from antnet.photos.photo import by_specimen

    if out:
        _require_replaceable(out)
    specimens = by_specimen(find_photos(photos))
    with Identifier(model, engine) as identifier:
        top = min(top, len(identifier.labels))
        records = list(
            track(
                identifier.records(specimens.values(), Question(top)), "identifying", len(specimens)
            )
        )
    match form or (out.suffix.casefold().removeprefix(".") if out else "table"):
        case "csv":
            text = as_csv(records, top)
        case "json":
            text = as_json(records)
        case _:
            text = as_table(records)
    if out:
        write_text(out, text)
        say(f"Wrote {counted(len(records), 'specimen')} to {out}")
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    if failed := sum(len(record.errors) for record in records):
        say(f"{counted(failed, 'photo')} could not be used; the results give the reasons.")
        raise typer.Exit(1)


def _require_replaceable(out: Path) -> None:
    """A slip of the hand must not replace a photo or a table of labels."""
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(64)
        if not start or start.startswith(_HOW_RESULTS_BEGIN):
            return
    if out.exists():
        raise AntnetError(f"{out} exists, and is not a file of antnet's results; choose another.")

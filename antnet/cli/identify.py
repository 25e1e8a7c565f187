"""`antnet identify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from antnet.cli.options import (
    ChecklistOption,
    EngineOption,
    GeoOption,
    LevelOption,
    ModelArgument,
    format_for,
)

if TYPE_CHECKING:
    from antnet.identify.records import Record


def identify(
    model: ModelArgument,
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTOS...", help="Photos, folders or tables.")
    ],
    form: Annotated[
        Literal["table", "csv", "json", "dwc"] | None,
        typer.Option(
            "--format", help="dwc is Darwin Core.  [default: table, or what --out's name ends in]"
        ),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many genera to list.")] = 5,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="After a stop, the same command goes on.  [default: standard output]",
        ),
    ] = None,
    precision: LevelOption = 0.95,
    checklist: ChecklistOption = None,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Add the embeddings, to CSV or JSON.")
    ] = False,
    heat_maps: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw where the model looked, in each photo.")
    ] = None,
    geo: GeoOption = None,
    engine: EngineOption = "torch",
) -> None:
    """Name the genus of each specimen, or its subfamily where the genus is unsure.

    Example: antnet identify models/mine drawer --out genera.csv
    """
    chosen = form or format_for(out)
    if embeddings and chosen not in {"csv", "json"}:
        raise typer.BadParameter("--embeddings needs --format csv or json.")
    if heat_maps and any(heat_maps.resolve().is_relative_to(path.resolve()) for path in photos):
        raise typer.BadParameter("--heat-maps must be outside PHOTOS, or they become specimens.")
    from antnet.console import counted, say, some_of, track
    from antnet.files.results import print_lines
    from antnet.identify.batch import identify_into
    from antnet.identify.identifier import Identifier, Question
    from antnet.identify.output import format_records
    from antnet.photos.find import find_photos
    from antnet.photos.photo import by_specimen, place_of
    from antnet.photos.taxa import read_checklist

    genera = read_checklist(checklist) if checklist else None
    question = Question(top, precision, genera, embeddings, heat_maps)
    specimens = by_specimen(find_photos(photos)).values()
    failed = 0
    with Identifier(model, engine, geo) as identifier:
        if geo and (lacking := sum(not place_of(shots) for shots in specimens)):
            say(f"No latitude and longitude, so no prior, for {counted(lacking, 'specimen')}.")
        identifier.on_checklist(genera)
        known = {genus.casefold() for genus in identifier.labels}
        if unknown := sorted({genus for genus in genera or () if genus.casefold() not in known}):
            say(f"On the checklist, but unknown to the model: {some_of(unknown)}.")

        def records() -> Iterator[Record]:
            nonlocal failed
            for record in identifier.records(specimens, question):
                failed += len(record.errors)
                yield record

        if out:
            failed = identify_into(out, chosen, identifier, specimens, question)
            say(f"Wrote {counted(len(specimens), 'specimen')} to {out}")
        else:
            shown = track(records(), "identifying", len(specimens))
            print_lines(format_records(shown, chosen, identifier, question))
    if failed:
        retry = " The same command tries them again." if out else ""
        say(f"{counted(failed, 'photo')} could not be used; the results give the reasons.{retry}")
        raise typer.Exit(1)

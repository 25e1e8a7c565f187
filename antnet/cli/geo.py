"""`antnet geo`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from antnet.cli.options import EngineOption, ModelArgument, SeedOption, format_for

if TYPE_CHECKING:
    from antnet.geo.data.layers import Kind
    from antnet.geo.predict import Prediction

app = typer.Typer(
    no_args_is_help=True,
    help="""Rank the species that are recorded at a place.

    Example: antnet geo train records.csv --rasters rasters --out geo/mine
    """,
)

GeoArgument = Annotated[
    Path, typer.Argument(metavar="GEO", help="A folder made by `antnet geo train`.")
]


def _layers(kind: str) -> object:
    return typer.Option(metavar="LAYER", help=f"A layer that is {kind}. May be repeated.")


@app.command()
def train(
    occurrences: Annotated[
        Path,
        typer.Argument(
            metavar="OCCURRENCES", help="A table, a GBIF download, or GeoLifeCLEF 2018's folder."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="GEO", help="The folder to make.")],
    rasters: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="GeoTIFFs, or the folder that holds patchTrain."),
    ] = None,
    model: Annotated[
        Literal["blend", "ssn1", "ssn2", "ssn3", "ssn4"],
        typer.Option(help="blend is the most accurate; the rest are the CLNN paper's runs."),
    ] = "blend",
    size: Annotated[
        Literal["small", "paper"], typer.Option(help="Of a CLNN. The paper's wants a GPU.")
    ] = "small",
    split: Annotated[
        Literal["block", "random"], typer.Option(help="How to hold out a fifth of the records.")
    ] = "block",
    block_degrees: Annotated[
        float | None,
        typer.Option(min=0.001, max=90, help="[default: 1, or less in a small region]"),
    ] = None,
    min_records: Annotated[int, typer.Option(min=1, help="Leave out rarer species.")] = 5,
    categorical: Annotated[list[str] | None, _layers("categorical")] = None,
    ordinal: Annotated[list[str] | None, _layers("ordinal")] = None,
    continuous: Annotated[list[str] | None, _layers("continuous")] = None,
    iterations: Annotated[
        int | None, typer.Option(min=1, help="Train up to this iteration, in all.")
    ] = None,
    seed: SeedOption = 0,
    restart: Annotated[bool, typer.Option("--restart", help="Replace what GEO holds.")] = False,
) -> None:
    """Learn from records of species at places. After a stop, the same command goes on.

    Example: antnet geo train records.csv --rasters rasters --out geo/mine
    """
    if model == "blend" and size == "paper":
        raise typer.BadParameter("--size is for a CLNN; add --model.")
    given: dict[Kind, list[str] | None] = {
        "categorical": categorical,
        "ordinal": ordinal,
        "continuous": continuous,
    }
    kinds = {name: kind for kind, names in given.items() for name in names or ()}
    from antnet.geo.settings import Settings
    from antnet.geo.train import train_geo

    settings = Settings(model, size, split, block_degrees, seed, min_records, kinds)
    train_geo(occurrences, rasters, out, settings, iterations, restart=restart)


@app.command()
def evaluate(
    geo: GeoArgument,
    occurrences: Annotated[
        Path | None,
        typer.Argument(metavar="[OCCURRENCES]", help="New records.  [default: those held out]"),
    ] = None,
    form: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the report.  [default: GEO/report, if held out]"),
    ] = None,
) -> None:
    """Score a model beside the baselines, on records that it has not seen.

    Example: antnet geo evaluate geo/mine
    """
    import json

    from antnet.console import say
    from antnet.evaluate.geo import evaluate_split, evaluate_table
    from antnet.evaluate.geo_report import in_lines, require_geo_report_folder, write_geo_report
    from antnet.files.results import print_lines
    from antnet.geo.folder import Geo

    model = Geo(geo)
    if out:
        require_geo_report_folder(out)
    findings = evaluate_table(model, occurrences) if occurrences else evaluate_split(model)
    print_lines(
        [json.dumps(findings.as_json(), indent=2), "\n"] if form == "json" else in_lines(findings)
    )
    if folder := out or (None if occurrences else geo / "report"):
        write_geo_report(folder, model, findings)
        say(f"The report is {folder / 'index.html'}")


@app.command()
def predict(
    geo: GeoArgument,
    places: Annotated[
        Path, typer.Argument(metavar="PLACES", help="A table with latitude and longitude.")
    ],
    top: Annotated[
        int | None, typer.Option(min=1, help="How many species to list.  [default: 5; glc: 100]")
    ] = None,
    form: Annotated[
        Literal["table", "csv", "json", "glc"] | None,
        typer.Option(
            "--format",
            help="glc is GeoLifeCLEF's run file.  [default: table, or what --out's name ends in]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: standard output]")
    ] = None,
) -> None:
    """List the likeliest species for a record made at each place.

    Example: antnet geo predict geo/mine places.csv --out species.csv
    """
    from antnet.console import counted, say
    from antnet.files.results import holds_results, print_lines, write_lines
    from antnet.geo.data.tables import read_places, table_folder
    from antnet.geo.folder import Geo
    from antnet.geo.metrics import CUT
    from antnet.geo.model import Predictor
    from antnet.geo.predict import FIRST_LINE, format_predictions, predict_rows

    chosen = form or ("glc" if out and out.suffix == ".run" else format_for(out))
    if out:
        holds_results(out, FIRST_LINE)
    table, predictor = read_places(places), Predictor.of(Geo(geo), table_folder(places))
    top = min(top or (CUT if chosen == "glc" else 5), len(predictor.survey.taxonomy.species))
    failed = []

    def predictions() -> Iterator[Prediction]:
        for line, each in zip(table.lines, predict_rows(predictor, table, top), strict=True):
            if each.error:
                failed.append(f"line {line}: {each.error}")
            yield each

    lines = format_predictions(predictions(), chosen, top, predictor.survey.glc_ids)
    if out:
        write_lines(out, lines, is_csv=chosen == "csv")
        say(f"Wrote {counted(len(table.ids), 'place')} to {out}")
    else:
        print_lines(lines)
    if failed:
        say(f"{counted(len(failed), 'row')} of {places} got no species; the first is {failed[0]}.")
        raise typer.Exit(1)


@app.command(name="map")
def map_(
    geo: GeoArgument,
    taxon: Annotated[str, typer.Argument(metavar="TAXON", help="A species, or any rank above.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png or a .tif.")],
    bounds: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="W S E N", help="In degrees.  [default: around the taxon's records]"),
    ] = None,
    cells: Annotated[int, typer.Option(min=1, max=25_000_000, help="In the grid.")] = 40_000,
) -> None:
    """Draw a taxon's predicted share of the records, which is not a probability of presence.

    Example: antnet geo map geo/mine Pheidole --out pheidole.png
    """
    from antnet.console import say
    from antnet.geo.folder import Geo
    from antnet.geo.maps import MEANING, map_taxon, require_map_file, write_map
    from antnet.geo.model import Predictor

    require_map_file(out)
    write_map(out, map_taxon(Predictor.of(Geo(geo)), taxon, cells, bounds))
    say(f"Wrote {out}: the {MEANING}.")


@app.command()
def tune(
    geo: GeoArgument,
    model: ModelArgument,
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTOS...", help="Labelled specimens with coordinates."),
    ],
    engine: EngineOption = "torch",
) -> None:
    """Fit how much a place counts beside the photos, for `identify MODEL --geo GEO`.

    Example: antnet geo tune geo/mine models/mine checked.csv
    """
    from antnet.console import counted, say
    from antnet.evaluate.tuning import tune_prior

    tuning = tune_prior(geo, model, photos, engine)
    for reason, count in tuning.left_out.items():
        say(f"Left out {counted(count, 'specimen')} {reason}.")
    print(f"Strength {tuning.strength:g}, from {counted(tuning.specimens, 'specimen')}. On those:")
    for name, (without, with_it) in {"top-1": tuning.accuracy, "log loss": tuning.log_loss}.items():
        print(f"  {name:10}{without:.3f} without the place, {with_it:.3f} with it")
    if tuning.unreadable_photos:
        say(f"{counted(tuning.unreadable_photos, 'photo')} could not be read.")
        raise typer.Exit(1)

"""`antnet evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from antnet.cli.options import EngineOption, LevelOption, ModelArgument, TaxonomyOption


def evaluate(
    model: ModelArgument,
    photos: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PHOTOS...]", help="Labelled photos.  [default: a run's own]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="For PHOTOS: the report.")
    ] = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="For PHOTOS: a model to set beside it.")
    ] = None,
    precision: LevelOption = 0.95,
    taxonomy: TaxonomyOption = None,
    engine: EngineOption = "torch",
) -> None:
    """Write a run's report, or measure any model on labelled photos.

    Example: antnet evaluate models/mine new-photos --out report --compare runs/mine
    """
    if photos and not out:
        raise typer.BadParameter("PHOTOS needs --out, a folder for the report.")
    if not photos and (out or compare or taxonomy):
        raise typer.BadParameter("--out, --compare and --taxonomy need PHOTOS.")
    from antnet.console import say

    if photos and out:
        from antnet.evaluate.model import evaluate_models

        models = [model, compare] if compare else [model]
        findings = evaluate_models(models, photos, out, engine, precision, taxonomy)
        print(findings.summary())
        say(f"The report is {out / 'index.html'}")
        raise typer.Exit(1 if findings.unreadable_photos else 0)

    from antnet.engines import open_engine
    from antnet.evaluate.run import evaluate_run
    from antnet.files.manifest import read_manifest
    from antnet.paper.run import KIND, Run

    if read_manifest(model).kind != KIND:
        raise typer.BadParameter(f"only a run has photos of its own; give PHOTOS for {model}.")
    run = Run(model)
    with open_engine(engine) as opened:
        print(evaluate_run(run, opened).summary())
    say(f"The report is {run.report / 'index.html'}")

"""The paper's stages, from photos to trained nets."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from antnet.cli.options import EngineOption, PrecisionOption, RunArgument, SeedOption


def sample(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to draw it.")],
    specimens: Annotated[int, typer.Option(min=1, help="Of each of the eight genera.")] = 30,
    seed: SeedOption = 0,
) -> None:
    """Draw a synthetic three-view sample, to try antnet without photos.

    Example: antnet sample --out data/synthetic
    """
    from antnet.console import say
    from antnet.photos.sample import draw_sample

    draw_sample(out, specimens, seed)
    say(f"Drew a synthetic sample in {out}. These are not real ants.")


def lmdb(
    photos: Annotated[
        Path, typer.Argument(metavar="PHOTOS", help="A folder of genus folders, or a table.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    recipe: Annotated[
        Literal["paper", "quick"], typer.Option(help="The paper's net, or a slim one for a CPU.")
    ] = "paper",
    min_specimens: Annotated[
        int | None,
        typer.Option(min=1, help="Leave out smaller genera.  [default: 143; with quick, 10]"),
    ] = None,
    seed: SeedOption = 0,
    views: Annotated[
        str,
        typer.Option(
            help="Such as head,profile.  [default: those that a tenth of the specimens have]"
        ),
    ] = "",
    allow_unreadable: Annotated[
        bool,
        typer.Option("--allow-unreadable", help="Exit with 0 though some photos were unreadable."),
    ] = False,
) -> None:
    """Split the photos, and write a run's LMDBs, mean, net and solvers.

    Example: antnet lmdb photos --out runs/mine --recipe quick
    """
    from antnet.paper.build import Settings, build_run
    from antnet.paper.recipes import MIN_SPECIMENS

    asked_views = sorted(views.replace(",", " ").split())
    settings = Settings(recipe, min_specimens or MIN_SPECIMENS[recipe], seed, asked_views)
    if build_run(photos, out, settings) and not allow_unreadable:
        raise typer.Exit(1)


def train(
    run: RunArgument,
    nets: Annotated[
        Literal["general", "specific", "transfer", "all", "svm", "calibration"],
        typer.Argument(
            help="Which to train. all means the nets, not the SVMs. Training nets ends with their "
            "calibration, which can also be asked for alone."
        ),
    ],
    engine: EngineOption = "torch",
    precision: PrecisionOption = "float32",
    iterations: Annotated[
        int | None,
        typer.Option(
            min=1, help="Train up to this iteration in all.  [default: the solver's max_iter]"
        ),
    ] = None,
    restart: Annotated[
        bool,
        typer.Option(
            "--restart",
            help="Discard these nets' weights, and start again. After a stop, leave it out.",
        ),
    ] = False,
    deploy: Annotated[
        Path | None,
        typer.Option(metavar="PROTOTXT", help="For svm: the net whose features it uses."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(
            metavar="CAFFEMODEL", help="For svm: its weights.  [default: ImageNet AlexNet]"
        ),
    ] = None,
) -> None:
    """Train a run's nets or SVMs, or go on training them.

    Example: antnet train runs/mine all
    """
    from antnet.engines import open_engine
    from antnet.paper.run import Run
    from antnet.paper.train import train_nets

    if nets != "svm" and (deploy or weights):
        raise typer.BadParameter("--deploy and --weights are for svm.")
    if deploy and not weights:
        raise typer.BadParameter("--deploy needs --weights.")
    if nets == "svm":
        from antnet.paper.svm.train import train_svms

        with open_engine(engine) as opened:
            train_svms(Run(run), opened, deploy=deploy, weights=weights, restart=restart)
        return
    if nets == "calibration":
        from antnet.paper.calibrate import calibrate_run

        with open_engine(engine, precision) as opened:
            calibrate_run(Run(run), opened)
        return
    is_team = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ  # by torchrun
    if is_team and engine != "caffe" and os.environ["RANK"] != "0":
        from antnet.engines.torch.team import Team

        Team().follow(run)
        return
    with open_engine(engine, precision, leads_team=is_team) as opened:
        train_nets(Run(run), nets, opened, iterations=iterations, restart=restart)

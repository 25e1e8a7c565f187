"""`antnet fit`."""

from pathlib import Path
from typing import Annotated

import typer

from antnet.cli.options import TaxonomyOption

DEFAULT_BACKBONE = "vit_small_patch14_reg4_dinov2.lvd142m"


def fit(
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTOS...", help="Folders of genus folders, or tables."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="MODEL", file_okay=False, help="The model's folder.")
    ],
    backbone: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="A timm network, or a hub repository or folder of timm's or OpenCLIP's.",
        ),
    ] = DEFAULT_BACKBONE,
    weights: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="Its weights, in place of the hub's."
        ),
    ] = None,
    taxonomy: TaxonomyOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a model that was fitted on other photos.")
    ] = False,
    cache: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="ANTNET_FEATURES",
            help="Where photos' features are kept.  [default: in the user's cache]",
        ),
    ] = None,
) -> None:
    """Make a model from labelled photos. Run it again after adding some.

    Example: antnet fit photos --out models/mine --taxonomy subfamilies.csv
    """
    from platformdirs import user_cache_path

    from antnet.backbone.fit import Settings, fit_model
    from antnet.console import say
    from antnet.evaluate.fitted import report_fit

    cache = cache or user_cache_path("antnet") / "features"
    fitted = fit_model(photos, out, Settings(backbone, cache, weights, taxonomy, replace))
    print(report_fit(out, fitted).summary())
    say(f"The report is {out / 'report' / 'index.html'}")
    if fitted.unreadable:
        raise typer.Exit(1)

"""`antnet export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A trained run, or a fitted model.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    int8: Annotated[
        bool, typer.Option("--int8", help="Smaller and quicker, with slightly other scores.")
    ] = False,
    check: Annotated[
        Path | None,
        typer.Option(
            metavar="PHOTOS",
            help="Compare the export with the model on these, and keep it only if they agree.",
        ),
    ] = None,
) -> None:
    """Write a model as ONNX, which runs without torch or Caffe.

    Example: antnet export runs/mine --out mine-int8 --int8 --check drawer
    """
    from antnet.models.exported import require_extra

    require_extra("onnx", "onnxruntime", "onnxscript")
    from antnet.export.write import export_model

    found = export_model(model, out, int8=int8, check_photos=check)
    if found and found.unusable_photos:
        raise typer.Exit(1)

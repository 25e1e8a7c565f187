"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `antnet lmdb`.")]
EngineOption = Annotated[
    Literal["torch", "caffe", "auto"],
    typer.Option(
        envvar="ANTNET_ENGINE",
        help="auto is Caffe, unless only torch can drive the GPU, or Caffe has no build here.",
    ),
]
PrecisionOption = Annotated[
    Literal["float32", "bf16"],
    typer.Option(help="bf16 is quicker, on torch, where the hardware has it."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=10**8, help="Fixes every random choice.")]
ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A fitted model, a trained run or an export.")
]
LevelOption = Annotated[
    float,
    typer.Option("--precision", min=0.5, max=0.999, help="How often a named genus is to be right."),
]
ChecklistOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Name only these genera: a list or a table.")
]
TaxonomyOption = Annotated[
    Path | None, typer.Option(metavar="CSV", help="A table with the columns genus and subfamily.")
]
GeoOption = Annotated[
    Path | None,
    typer.Option(
        "--geo", metavar="GEO", help="Weigh the genera by each specimen's latitude and longitude."
    ),
]

_FORMAT_OF_SUFFIX: dict[str, Literal["csv", "json"]] = {".csv": "csv", ".json": "json"}


def format_for(out: Path | None) -> Literal["table", "csv", "json"]:
    return _FORMAT_OF_SUFFIX.get(out.suffix.casefold() if out else "", "table")

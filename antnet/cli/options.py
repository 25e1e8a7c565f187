"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `antnet lmdb`.")]
EngineOption = Annotated[Literal["caffe"], typer.Option(help="What computes the nets.")]
SeedOption = Annotated[int, typer.Option(min=0, max=10**8, help="Fixes every random choice.")]

"""The `antnet` command. Each subcommand imports the library when it runs, so help is quick."""

import errno
import os
import sys
from typing import Annotated

import typer

from antnet import __version__
from antnet.cli import doctor, evaluate, export, fetch, fit, geo, identify, pipeline, serve
from antnet.errors import AntnetError

_REMEDIES: dict[int | None, str] = {
    errno.ENOENT: "; check the path, and that its folder was copied whole",
    **dict.fromkeys(
        (errno.EACCES, errno.EROFS), "; change its permissions, or work in another folder"
    ),
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "; make room, and run the command again"
    ),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fit.fit,
    identify.identify,
    serve.serve,
    evaluate.evaluate,
    export.export,
    pipeline.sample,
    pipeline.lmdb,
    pipeline.train,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(fetch.app, name="fetch")
app.add_typer(geo.app, name="geo")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"antnet {__version__}")
        raise typer.Exit


@app.callback()
def antnet(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Name the genus of an ant from its head, profile and dorsal photos."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="antnet")
    except AntnetError as error:
        sys.exit(f"antnet: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"antnet: {place}{error.strerror or error}{_REMEDIES.get(error.errno, '')}.")
    except MemoryError:
        sys.exit("antnet: The memory ran out; free some, and run the command again.")

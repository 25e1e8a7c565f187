"""`antnet serve`."""

from pathlib import Path
from typing import Annotated

import typer

from antnet.cli.options import ChecklistOption, EngineOption, GeoOption, LevelOption, ModelArgument


def serve(
    model: ModelArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any free one.")] = 8000,
    workspace: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps the photos and your decisions.")
    ] = Path("antnet-workspace"),
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in other machines, by a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="ANTNET_TOKEN", help="[default: a new one, if --host needs it]"),
    ] = None,
    precision: LevelOption = 0.95,
    checklist: ChecklistOption = None,
    geo: GeoOption = None,
    engine: EngineOption = "torch",
) -> None:
    """Identify and review specimens in a web page, and answer over HTTP.

    Example: antnet serve models/mine --workspace reviews
    """
    from antnet.console import say
    from antnet.identify.identifier import Question
    from antnet.photos.taxa import read_checklist
    from antnet.web.server import Address, open_server

    genera = read_checklist(checklist) if checklist else None
    question = Question(precision=precision, checklist=genera)
    address = Address(host, port, token)
    with open_server(model, workspace, address, question, engine, geo) as server:
        say(f"Photos and decisions are kept in {workspace}")
        if not server.is_local:
            say("Anyone with the link can read and change them, and the traffic is not encrypted.")
        say(f"Open {server.link} (Ctrl-C stops the server)")
        server.run()

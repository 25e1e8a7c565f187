"""Opening the port, the workspace and the model, and serving them."""

import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from antnet import __version__
from antnet.engines import DEFAULT_ENGINE
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of
from antnet.files.manifest import read_manifest
from antnet.identify.identifier import Identifier, Question
from antnet.web.app import make_app
from antnet.web.guard import Guard, is_loopback
from antnet.web.scorer import Scorer
from antnet.web.store import claim, open_store
from antnet.web.workspace import Workspace

SHORTEST_TOKEN = 12
SECONDS_TO_FINISH = 5  # for requests that are under way at Ctrl-C


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    port: int = 0  # any that is free
    token: str | None = None  # one is made, if the host needs it


@dataclass(frozen=True)
class Server:
    link: str  # with the token, if there is one
    is_local: bool
    _listener: socket.socket
    _uvicorn: uvicorn.Server

    def run(self) -> None:
        """Until Ctrl-C or `stop`. Call it in the thread that opened the server."""
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


@contextmanager
def open_server(
    model: Path,
    folder: Path,
    address: Address,
    question: Question,
    engine: str = DEFAULT_ENGINE,
    geo: Path | None = None,
) -> Iterator[Server]:
    """What is quick to check comes before the model, which takes seconds to load."""
    if address.token is not None and not re.fullmatch(
        rf"[\w.~-]{{{SHORTEST_TOKEN},}}", address.token, re.ASCII
    ):
        raise AntnetError(f"A token needs {SHORTEST_TOKEN} or more letters, digits or `-._~`.")
    is_synthetic = bool(read_manifest(model).provenance.get("synthetic"))
    with ExitStack() as resources:
        listener = resources.enter_context(_listen(address))
        resources.enter_context(claim(folder))
        identifier = resources.enter_context(Identifier(model, engine, geo))
        scorer = resources.enter_context(closing(Scorer(identifier)))
        scorer.warm_up(question)
        asked = fingerprint_of([identifier.name, __version__, question.key])
        store = resources.enter_context(open_store(folder, asked))
        app = make_app(scorer, Workspace(store, identifier.labels), question, is_synthetic)

        host, port = listener.getsockname()[:2]
        token = address.token or (None if is_loopback(host) else secrets.token_urlsafe(18))
        config = uvicorn.Config(
            Guard(app, token),
            log_level="warning",
            ws="none",
            lifespan="on",
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        yield Server(_link(host, port, token), is_loopback(host), listener, uvicorn.Server(config))


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        is_unknown = not error.errno or error.errno < 0
        cause = "no such address" if is_unknown else os.strerror(error.errno or 0).lower()
        raise AntnetError(
            f"Cannot listen on {address.host}, port {address.port} ({cause}); choose another "
            "--port or --host."
        ) from error
    # Connections inherit this. Without it, each reply would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _link(host: str, port: int, token: str | None) -> str:
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")

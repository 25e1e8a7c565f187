"""The API and the page as one application, and the form of its errors."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from antnet import __version__
from antnet.errors import AntnetError
from antnet.identify.identifier import Question
from antnet.web.backlog import Backlog
from antnet.web.identify_api import identify_api
from antnet.web.limits import MOST_REQUEST_BYTES, MOST_REQUEST_FILES, TOO_MANY_BYTES
from antnet.web.review_api import photos_api, places_api, specimens_api
from antnet.web.scorer import ModelError, Scorer
from antnet.web.workspace import ConflictError, MissingError, Workspace

PAGE = Path(__file__).with_name("static")
_STATUSES = {MissingError: 404, ConflictError: 409, ModelError: 500}


class Refusal(BaseModel):
    detail: str


def make_app(
    scorer: Scorer, workspace: Workspace, question: Question, is_synthetic: bool
) -> FastAPI:
    backlog = Backlog(workspace, scorer, question)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job.run()) for job in (backlog, scorer)]
            yield
            for task in tasks:
                task.cancel()

    app = FastAPI(
        title="antnet",
        summary="Names the genus of an ant from its head, profile and dorsal photos.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # both of these load their scripts from another host
        redoc_url=None,
        max_body_size=MOST_REQUEST_BYTES,
        form_limits={"max_files": MOST_REQUEST_FILES},
        responses={"4XX": {"model": Refusal, "description": "The cause, and the remedy."}},
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(identify_api(scorer, question, is_synthetic))
    app.include_router(specimens_api(workspace, scorer, backlog))
    app.include_router(places_api(workspace))
    app.include_router(photos_api(workspace, scorer))
    app.frontend("/", directory=PAGE, fallback=None)
    for kind in (
        *(AntnetError, HTTPException, RequestValidationError, ValidationError),
        *(OSError, sqlite3.Error),
    ):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """Every error is `detail`, in a sentence."""
    headers = None
    match error:
        case AntnetError():
            status, detail = _STATUSES.get(type(error), 400), str(error)
        case HTTPException():
            status, headers = error.status_code, error.headers
            detail = TOO_MANY_BYTES if status == 413 else error.detail
        case RequestValidationError() | ValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the request"
            status, detail = 422, f"{place}: {fault['msg']}."
            if fault["loc"][:2] == ("body", "photos"):
                detail = "Send one or more files in the multipart field `photos`."
        case _:
            status, detail = 500, f"The change was not saved: {error}."
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)

"""The API, the page and the guards as one application, whose failures are one line each."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from blobsmith.errors import BlobsmithError
from blobsmith.studio import api, limits
from blobsmith.studio.controls import describe_engines
from blobsmith.studio.guards import HOSTS, SameOriginOnly
from blobsmith.studio.jobs import explain
from blobsmith.studio.library import Library
from blobsmith.studio.projects import ConflictError, NotFoundError
from blobsmith.validation import explain_fault

PAGE = Path(__file__).with_name("page")

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409}


def make_app(library: Library) -> FastAPI:
    for suffix, kind in _TYPES.items():  # Windows reads them from its registry, which may be wrong.
        mimetypes.add_type(kind, suffix)
    app = FastAPI(
        lifespan=_lifespan,
        title="Blobsmith studio",
        version=version("blobsmith"),
        description=(
            'Send the studio\'s token as "Authorization: Bearer TOKEN". A refused request gets a'
            ' status of 400 or more, and {"detail": "the cause"}.'
        ),
        docs_url=None,  # Both viewers would load their code from the network.
        redoc_url=None,
        telemetry={"auto_configure": False},  # Whatever the environment asks for.
        max_body_size=limits.REQUEST_BYTES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            BlobsmithError: _refuse,
            ClientDisconnect: _refuse,
            RequestValidationError: _refuse_invalid,
            Exception: _fail,
        },
    )
    app.state.library = library
    app.include_router(api.router, responses={"4XX": {"description": "Refused, with the cause."}})
    app.add_api_route("/api/access", check_token, status_code=204)
    app.add_api_route("/api/controls", describe_engines, response_model_exclude_none=True)
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    app.add_middleware(SameOriginOnly)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=HOSTS)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.library.close()


async def check_token() -> None:
    """It answers 401 to a wrong token, as every route does."""


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 400))


async def _refuse_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    fault = error.errors()[0]
    where = tuple(fault["loc"])
    if fault["type"] == "json_invalid":
        cause = f"the body is not valid JSON: {fault['ctx']['error']} at character {where[-1]}"
    else:  # A faulty edit is named as in a recipe, without the way to it.
        start = where.index("edits") if "edits" in where else min(1, len(where) - 1)
        cause = explain_fault({**fault, "loc": where[start:]})
    return JSONResponse({"detail": cause}, 422)


async def _fail(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": explain(error)}, 500)

"""The web application: its routes, its pages, and how errors become answers."""

import logging
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio.to_thread
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from unabridged.errors import ModelError, RunError, UnabridgedError
from unabridged.serve import libre
from unabridged.serve.http.errors import Refusal
from unabridged.serve.http.middleware import QUEUE_SIZES, RequestMiddleware, error_response
from unabridged.serve.http.schemas import Error, explain
from unabridged.serve.review import files, memory_routes, routes
from unabridged.serve.service import Served, Service

_STATIC = Path(__file__).parent / "static"
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SPARE_THREADS = 8
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": Error,
        "description": "400: a bad request, or no key. 403: a wrong key, or another website. "
        "404: no such thing. 413: too large. 429: the queue is full.",
    }
}

router = APIRouter(tags=["Server"])


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> dict[str, str]:
    """Answers however busy the server is."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
async def metrics(request: Request, service: Served) -> Response:
    """For Prometheus. Where keys are in use, send one as a bearer token."""
    try:
        service.access.admit(request.headers)
    except Refusal as refusal:
        raise HTTPException(401, str(refusal), {"WWW-Authenticate": "Bearer"}) from None
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/", include_in_schema=False)
async def page() -> Response:
    return FileResponse(_STATIC / "index.html")


@router.get("/openapi.json", include_in_schema=False)
async def spec_by_its_usual_name(request: Request) -> Any:
    return request.app.openapi()


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="Unabridged",
        version=version("unabridged"),
        summary="The LibreTranslate API with flags and estimates, and the review page's own.",
        openapi_url="/spec",
        redoc_url=None,
        favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=_running,
    )
    app.state.service = service
    app.include_router(libre.router, responses=_ERRORS)
    app.include_router(routes.router, responses=_ERRORS)
    app.include_router(memory_routes.router, responses=_ERRORS)
    app.include_router(router)
    # Windows takes these types from its registry, where other programs change them.
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (UnabridgedError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(RequestMiddleware, limits=service.limits, metrics=service.metrics)
    return app


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    # Every admitted request gets a thread, so that all can share the model's batch.
    admitted = service.limits.queue + sum(QUEUE_SIZES.values())
    anyio.to_thread.current_default_thread_limiter().total_tokens = admitted + _SPARE_THREADS
    await anyio.to_thread.run_sync(files.read_again, service.store)
    service.worker.start()
    try:
        yield
    finally:
        service.worker.stop()


async def _answer_error(_request: Request, error: Exception) -> Response:
    if isinstance(error, routes.Conflict):
        return error_response(409, str(error), current=error.current.model_dump(mode="json"))
    if isinstance(error, Refusal):
        return error_response(error.status, str(error))
    if isinstance(error, RunError | ModelError):
        logging.getLogger("unabridged").error("error: %s", error)
        return error_response(500, str(error))
    if isinstance(error, UnabridgedError):
        return error_response(400, str(error))
    if isinstance(error, RequestValidationError):
        return error_response(400, explain(error.errors()[0]))
    if isinstance(error, HTTPException):
        response = error_response(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    return error_response(500, "The server failed; its log says why")

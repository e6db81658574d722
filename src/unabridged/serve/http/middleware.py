"""Middleware that every request passes: counting, headers, CORS, queues and sizes."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unabridged.serve.http.errors import Busy, Refusal, TooLarge, TooSlow
from unabridged.serve.metrics import Metrics
from unabridged.serve.options import Limits

# How many requests of each kind may be in progress, besides those for the model. The kinds are
# apart so that a flood of translations never keeps a reviewer from opening or saving.
QUEUE_SIZES = {"files": 4, "documents": 4, "store": 64}

# The first part of each path that other websites may call.
_PUBLIC = {
    *("translate", "translate_file", "download_file", "detect", "suggest"),
    *("languages", "frontend", "health", "spec"),
}
_UPLOADS = {"/translate_file": "files", "/api/documents": "documents"}
_FORM_BYTES = 10_000
_BODY_SECONDS = 60
_DISCARD_SECONDS = 2
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# Swagger UI starts from a script in its page, and styles its elements in place.
_DOCS_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"


def error_response(status: int, message: str, **more: object) -> Response:
    body = json.dumps({"error": message, **more})
    return Response(body, status, {"Retry-After": "1"} if status == 429 else {}, "application/json")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, limits: Limits, metrics: Metrics) -> None:
        self._app = app
        self._limits = limits
        self._metrics = metrics
        self._with_cors = CORSMiddleware(
            self._admit,
            allow_origins=["*"],
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Retry-After"],
        )
        self._sizes = QUEUE_SIZES | {"model": limits.queue}
        self._taken: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                if scope["path"] == "/docs":
                    headers["Content-Security-Policy"] = _DOCS_POLICY
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        first = scope["path"].removeprefix("/").partition("/")[0]
        try:
            await (self._with_cors if first in _PUBLIC else self._admit)(
                scope, receive, send_safely
            )
        except ClientDisconnect:
            status = 499
        finally:
            route = f"/{first}" if first in _PUBLIC or first == "api" else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - started)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = _Body(scope, receive)
        uploading = scope["path"] in _UPLOADS
        limit = self._limits.file_bytes + _FORM_BYTES if uploading else self._limits.body_bytes
        try:
            with self._place(_queue_of(scope["method"], scope["path"])):
                await body.read(limit)
                await self._app(scope, body.replay, send)
        except Refusal as refusal:
            await body.discard()
            await error_response(refusal.status, str(refusal))(scope, receive, send)

    @contextmanager
    def _place(self, queue: str | None) -> Iterator[None]:
        if queue is None:
            yield
            return
        if self._taken[queue] >= self._sizes[queue]:
            raise Busy
        self._taken[queue] += 1
        try:
            with self._metrics.in_progress.labels(queue).track_inprogress():
                yield
        finally:
            self._taken[queue] -= 1


def _queue_of(method: str, path: str) -> str | None:
    if method == "POST":
        return _UPLOADS.get(path, "model")
    if method == "PUT" or path.startswith("/api/"):
        return "documents" if path.endswith(("/file", "/tmx")) else "store"
    return None


class _Body:
    """A request's body, read whole before the route runs, and never beyond the limit."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._wanted = scope["method"] in ("POST", "PUT")
        self._headers = Headers(scope=scope)
        self._receive = receive
        self._chunks = Request(scope, receive).stream()
        self._content: bytearray | None = bytearray()

    async def read(self, limit: int) -> None:
        if not self._wanted:
            return
        too_large = TooLarge(f"Invalid request: it exceeds the size limit ({limit:,} bytes)")
        if int(self._headers.get("content-length", 0)) > limit:
            raise too_large
        content = bytearray()
        with anyio.move_on_after(_BODY_SECONDS) as waited:
            async for chunk in self._chunks:
                content += chunk
                if len(content) > limit:
                    raise too_large
        if waited.cancelled_caught:
            raise TooSlow(f"Invalid request: it took over {_BODY_SECONDS} seconds to arrive")
        self._content = content

    async def replay(self) -> Message:
        if self._content is None:
            return await self._receive()
        content, self._content = bytes(self._content), None
        return {"type": "http.request", "body": content, "more_body": False}

    async def discard(self) -> None:
        """A client that is still sending would see a broken connection rather than the refusal."""
        if "expect" not in self._headers:
            with anyio.move_on_after(_DISCARD_SECONDS):
                async for _ in self._chunks:
                    pass

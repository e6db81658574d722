"""Middleware that every request passes: counting, headers, CORS, queues and sizes."""

import asyncio
import json
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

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
_UPLOADS = {"/translate_file": "files", "/api/documents": "documents", "/api/columns": "documents"}
_FORM_BYTES = 10_000
_SMALL_BODY_BYTES = 65_536
_FILES_ARRIVING = 8
_BODY_SECONDS = 60
SILENT_SECONDS = 10.0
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
        self._arriving: set[_Body] = set()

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
        queue = _queue_of(scope["method"], scope["path"])
        try:
            self._check_place(queue)
            # The place is taken only once the body is here, so a silent client holds none.
            await self._read(body, limit)
            with self._place(queue), _watching(scope, receive):
                await self._app(scope, body.replay, send)
        except Refusal as refusal:
            answer = error_response(refusal.status, str(refusal))
            start = {"status": answer.status_code, "headers": answer.raw_headers}
            await send({"type": "http.response.start", **start})
            await send({"type": "http.response.body", "body": answer.body, "more_body": True})
            await body.discard()
            await send({"type": "http.response.body"})

    async def _read(self, body: "_Body", limit: int) -> None:
        """Large bodies on their way share a budget of memory."""
        budget = _FILES_ARRIVING * max(self._limits.file_bytes, self._limits.body_bytes)
        self._arriving.add(body)
        try:
            async for size in body.read(limit):
                if size > _SMALL_BODY_BYTES and sum(one.size for one in self._arriving) > budget:
                    raise Busy
        finally:
            self._arriving.remove(body)

    def _check_place(self, queue: str | None) -> None:
        if queue and self._taken[queue] >= self._sizes[queue]:
            raise Busy

    @contextmanager
    def _place(self, queue: str | None) -> Iterator[None]:
        if queue is None:
            yield
            return
        self._check_place(queue)
        self._taken[queue] += 1
        try:
            with self._metrics.in_progress.labels(queue).track_inprogress():
                yield
        finally:
            self._taken[queue] -= 1


@contextmanager
def _watching(scope: Scope, receive: Receive) -> Iterator[None]:
    """Set the request's `abandoned` event if its client hangs up. The body must have been read."""
    abandoned = scope["abandoned"] = threading.Event()

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        abandoned.set()

    watcher = asyncio.create_task(watch())
    try:
        yield
    finally:
        watcher.cancel()


def _queue_of(method: str, path: str) -> str | None:
    if method == "POST":
        return _UPLOADS.get(path, "store" if path == "/api/terms" else "model")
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
        self._content = bytearray()
        self._replayed = False

    @property
    def size(self) -> int:
        return len(self._content)

    async def read(self, limit: int) -> AsyncIterator[int]:
        """Gives the size so far, as each part arrives."""
        if not self._wanted:
            return
        too_large = TooLarge(f"Invalid request: it exceeds the size limit ({limit:,} bytes)")
        if int(self._headers.get("content-length", 0)) > limit:
            raise too_large
        deadline = time.monotonic() + _BODY_SECONDS
        while True:
            with anyio.move_on_after(min(SILENT_SECONDS, deadline - time.monotonic())) as waited:
                chunk = await anext(self._chunks, None)
            if waited.cancelled_caught:
                raise TooSlow("Invalid request: it took too long to arrive")
            if chunk is None:
                return
            self._content += chunk
            if self.size > limit:
                raise too_large
            yield self.size

    async def replay(self) -> Message:
        if self._replayed:
            return await self._receive()
        content, self._content, self._replayed = bytes(self._content), bytearray(), True
        return {"type": "http.request", "body": content, "more_body": False}

    async def discard(self) -> None:
        """A client that is still sending would see a broken connection rather than the refusal."""
        self._content = bytearray()
        if "expect" not in self._headers:
            with anyio.move_on_after(_DISCARD_SECONDS), suppress(ClientDisconnect):
                async for _ in self._chunks:
                    pass

"""All the parts of a running server, as its routes see them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from unabridged.serve.http.access import Access
from unabridged.serve.http.downloads import Downloads
from unabridged.serve.http.errors import Busy
from unabridged.serve.metrics import Metrics
from unabridged.serve.options import Limits, ServeOptions
from unabridged.serve.pairs import ServedPairs
from unabridged.serve.pool import Load, ModelPool
from unabridged.serve.review.findings import SharedEstimator
from unabridged.serve.review.worker import ReviewWorker
from unabridged.serve.store.database import Database
from unabridged.serve.store.documents import Store
from unabridged.translate.inputs import Progress
from unabridged.translate.options import AidOptions, TranslateOptions

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

_FILES_HELD = 5


class Service:
    def __init__(
        self,
        served: ServedPairs,
        load: Load,
        load_estimator: Callable[[], "Estimator"],
        database: Database,
        access: Access,
        options: ServeOptions,
        limits: Limits,
        search: TranslateOptions,
        aids: AidOptions,
    ) -> None:
        self.served, self.access, self.limits, self.search = served, access, limits, search
        self.store = Store(database)
        self.models = ModelPool(served, load, self.store, options, aids)
        self.estimator = SharedEstimator(load_estimator if options.estimate else None)
        self.worker = ReviewWorker(self.store, self.models, self.estimator, search)
        self.downloads = Downloads(_FILES_HELD * limits.file_bytes)
        self.metrics = Metrics(self.models.usages)
        self.metrics.loaded.set_function(lambda: len(self.models))
        self._queued = 0

    def listing(self, alternatives: int) -> TranslateOptions:
        """The search that gives so many translations besides the best."""
        if not alternatives:
            return self.search
        return self.search.replace(search="beam", nbest=alternatives + 1)

    @contextmanager
    def queued(self, characters: int) -> Iterator[None]:
        """Count text towards the queue's limit while it is translated. For the event loop only."""
        if self._queued and self._queued + characters > self.limits.queued_characters:
            raise Busy
        self._queued += characters
        try:
            yield
        finally:
            self._queued -= characters


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _while_wanted(request: Request) -> Progress:
    def stop_if_abandoned(_: float) -> None:
        if request.scope["abandoned"].is_set():
            raise ClientDisconnect

    return stop_if_abandoned


Served = Annotated[Service, Depends(_service)]
WhileWanted = Annotated[Progress, Depends(_while_wanted)]
"""A progress callback that ends the translation if the client has hung up."""

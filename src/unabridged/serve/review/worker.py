"""The review worker: translating, learning and estimating behind the review page.

What is left to do is written in the store, so a restart takes it up again.
"""

import heapq
import itertools
import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial

from rapidfuzz import fuzz, process

from unabridged.errors import UnabridgedError
from unabridged.formats.translating import translate_document
from unabridged.serve.http.errors import Locked, NotFound
from unabridged.serve.pool import ModelPool
from unabridged.serve.review.findings import SharedEstimator, first_findings, with_estimate
from unabridged.serve.store.backlog import Batch, Unreviewed
from unabridged.serve.store.corrections import ALIKE
from unabridged.serve.store.documents import Store
from unabridged.serve.store.records import Correction, Entry, LanguagePair
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

_BATCH_SEGMENTS = 48
# A document up to this long is translated in one call, and so exactly as the command would.
_FIRST_BATCH_SEGMENTS = 200
_CHARACTERS_PER_SEGMENT = 125
# Each correction pays for translating so many segments again. Longer documents save up.
_SEGMENTS_PER_CORRECTION = 100
_LATEST_CORRECTIONS = 20
_MOST_ALIKE = 24
_COMING = 8
_RETRY_SECONDS = 2
_STOP_SECONDS = 20

log = logging.getLogger("unabridged")


class _Stopped(Exception):
    """The server is stopping, so the batch in hand is dropped."""


class ReviewWorker:
    def __init__(
        self, store: Store, models: ModelPool, estimator: SharedEstimator, options: TranslateOptions
    ) -> None:
        self.stalled: dict[str, str] = {}
        """The documents that could not be translated, and why."""
        self._corrections, self._backlog = store.corrections, store.backlog
        self._models, self._estimator = models, estimator
        self._options = options
        self._open: set[str] = set()
        self._translating, self._estimating = _Loop(self._advance), _Loop(self._estimate)
        models.on_behind = self._translating.wake

    def start(self) -> None:
        self._translating.start()
        self._estimating.start()

    def stop(self) -> None:
        # An estimator that is still downloading has nothing to lose.
        self._estimating.stop(0 if self._estimator.status == "loading" else _STOP_SECONDS)
        if self._translating.stop(_STOP_SECONDS):
            self._models.keep()

    def attend(self, document: str) -> None:
        """Someone is at work on this document, so it should have all that has been learned."""
        self._open.add(document)
        self.wake()

    def wake(self) -> None:
        """The backlog may have grown."""
        self._translating.wake()
        self._estimating.wake()

    def retranslate(self, document: str) -> None:
        _, related_cursor, _ = self._backlog.cursors(document)
        self._backlog.make_due(document, related_cursor, [], sweep=True)
        self.stalled.pop(document, None)
        self.attend(document)

    def _advance(self) -> bool:
        busy = self._models.learn()
        for document in list(self._open):
            self._open.discard(document)
            if document not in self.stalled:
                self._attempt(document, partial(self._apply_corrections, document))
        if batch := self._backlog.due(_FIRST_BATCH_SEGMENTS, self.stalled):
            self._attempt(batch.document, partial(self._translate, batch))
            self._estimating.wake()
        return busy or bool(batch or self._open)

    def _attempt(self, document: str, work: Callable[[], None]) -> None:
        """One document's failure must not hold up the others."""
        try:
            work()
        except (NotFound, _Stopped):
            pass  # it has been deleted, or a restart will take it up
        except Locked:
            raise  # no fault of the document's, so the loop tries again
        except Exception as error:
            self.stalled[document] = _reported(error)

    def _apply_corrections(self, document: str) -> None:
        pair, related_cursor, sweep_cursor = self._backlog.cursors(document)
        if not (corrections := self._corrections.after(pair, related_cursor)):
            return
        if self._models.is_behind(pair):
            self._open.add(document)
            return
        unreviewed = self._backlog.unreviewed(document)
        saved_up = _SEGMENTS_PER_CORRECTION * len(self._corrections.after(pair, sweep_cursor))
        first = related(document, corrections[-_LATEST_CORRECTIONS:], unreviewed)
        self._backlog.make_due(document, corrections[-1].id, first, saved_up >= len(unreviewed))

    def _translate(self, batch: Batch) -> None:
        first = batch.entries[0].state == "waiting"
        entries = _within_budget(batch.entries, _FIRST_BATCH_SEGMENTS if first else _BATCH_SEGMENTS)
        segments = {entry.number: entry.segment for entry in entries}
        with self._models.use(batch.pair) as translator:
            found = translate_document(translator, segments, self._options, self._while_running)
        done = [_translated(batch.pair, entry, found[entry.number]) for entry in entries]
        self._backlog.put_translations(batch, done)

    def _while_running(self, _: float) -> None:
        if not self._translating.running:
            raise _Stopped

    def _estimate(self) -> bool:
        if self._estimator.status == "off":
            return False
        if not (batch := self._backlog.unjudged(_BATCH_SEGMENTS)):
            return False
        entries = self._estimated(batch.pair, _within_budget(batch.entries, _BATCH_SEGMENTS))
        if self._estimator.failure is None and self._estimating.running:
            self._backlog.put_findings(batch, entries)
        return True

    def _estimated(self, pair: LanguagePair, entries: list[Entry]) -> list[Entry]:
        """If a batch fails, each of its segments is tried alone."""
        sources = [entry.segment.plain() for entry in entries]
        texts = [entry.segment.plain(entry.text) for entry in entries]
        try:
            return list(map(with_estimate, entries, self._estimator.estimate(pair, sources, texts)))
        except Exception as error:
            if len(entries) > 1:
                return [one for entry in entries for one in self._estimated(pair, [entry])]
            _reported(error)
            return [with_estimate(entries[0], None)]


def related(
    document: str, corrections: Sequence[Correction], unreviewed: Sequence[Unreviewed]
) -> set[int]:
    """The segments that are like a corrected one, and those that a reviewer will come to next."""
    plains = {one.number: one.plain for one in unreviewed}
    originals = {one.original for one in corrections}
    numbers = {number for number, plain in plains.items() if plain in originals}
    for original in originals:
        alike = process.extract(
            original, plains, scorer=fuzz.ratio, score_cutoff=ALIKE, limit=_MOST_ALIKE
        )
        numbers.update(number for *_, number in alike)
    numbers.update(one.number for one in heapq.nlargest(_COMING, unreviewed, lambda o: o.risk))
    if (last := corrections[-1]).document == document and last.number is not None:
        numbers.update(itertools.islice((n for n in plains if n > last.number), _COMING))
    return numbers


def _within_budget(entries: list[Entry], most: int) -> list[Entry]:
    totals = itertools.accumulate(len(entry.segment.source) for entry in entries[:most])
    return entries[: max(1, sum(total <= most * _CHARACTERS_PER_SEGMENT for total in totals))]


def _translated(pair: LanguagePair, entry: Entry, translation: Translation) -> Entry:
    plain = entry.segment.plain
    if translation.match == entry.findings.match == 1 and plain(translation.text) == plain(
        entry.text
    ):
        return entry  # its tags are where a person put them
    findings = first_findings(pair, entry.segment, translation)
    if translation.text == entry.text and entry.findings.quality is not None:
        risk = entry.findings.risk if translation.match < 1 else 0
        findings = entry.findings.model_copy(update={"match": translation.match, "risk": risk})
    return entry.model_copy(update={"text": translation.text, "findings": findings})


def _reported(error: Exception) -> str:
    expected = isinstance(error, UnabridgedError)
    log.error("error: %s", error, exc_info=None if expected else error)
    return str(error) if expected else f"{type(error).__name__}; see the server's log"


class _Loop:
    """A thread that repeats a step while the step finds work, and sleeps until it is woken."""

    def __init__(self, step: Callable[[], bool]) -> None:
        self.running = False
        self._step = step
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self.running = True
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, seconds: float) -> bool:
        """Whether it ended in that time."""
        self.running = False
        self.wake()
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if not self.running:
                return
            try:
                if not self._step():
                    self._woken.wait()
            except Exception as error:
                _reported(error)
                self._woken.wait(_RETRY_SECONDS)

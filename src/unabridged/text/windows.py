"""Cutting a stream of lines into windows that fit in memory."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator

WINDOW_LINES = 2000
WINDOW_CHARACTERS = 400_000
_PAUSE_SECONDS = 0.05

Cutter = Callable[[Iterable[str], int], Iterator[list[str]]]
"""Cuts lines into windows of about so many."""


def windows(lines: Iterable[str | None], most: int = WINDOW_LINES) -> Iterator[list[str]]:
    """Consecutive lists of lines. A None in the stream ends a window early."""
    window: list[str] = []
    characters = 0
    for line in lines:
        if line is not None:
            window.append(line)
            characters += len(line)
        if window and (line is None or len(window) >= most or characters >= WINDOW_CHARACTERS):
            yield window
            window, characters = [], 0
    if window:
        yield window


def with_pauses(lines: Iterable[str]) -> Iterator[str | None]:
    """The lines of a pipe, with a None whenever its writer falls silent and may await an answer."""
    waiting: queue.Queue[str | Exception] = queue.Queue(64)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(EOFError())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = waiting.get(timeout=_PAUSE_SECONDS)
        except queue.Empty:
            yield None
            item = waiting.get()
        if isinstance(item, EOFError):
            return
        if isinstance(item, Exception):
            yield None
            raise item
        yield item

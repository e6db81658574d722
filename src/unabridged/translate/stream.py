"""Translating a long input a window at a time, without losing the thread of its documents."""

import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from unabridged.errors import InputError
from unabridged.translate.context import TextPair, documents_of
from unabridged.translate.options import MOST_CONTEXT, TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


class Reading:
    """Remembers how far the input has come, and how its last document went so far."""

    def __init__(
        self,
        translator: "Translator",
        options: TranslateOptions,
        docids: Iterable[Hashable] | None = None,
        prefix: str = "",
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self._translator, self._options = translator, options
        self._docids: Iterator[Hashable] | None = None if docids is None else iter(docids)
        self._prefix, self._progress = prefix, progress
        self._done = 0
        self._document: Hashable | None = None
        self._before: deque[TextPair] = deque(maxlen=MOST_CONTEXT)

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        """The next texts of the input."""
        ids = None if self._docids is None else list(itertools.islice(self._docids, len(texts)))
        documents = documents_of(ids, len(texts), self._options)
        before = list(self._before) if documents[0] == self._document else []
        prefixes = [self._prefix] * len(texts)
        found = self._translator.translate_window(
            texts, self._options, self._done, prefixes, self._progress, documents, before
        )
        self._done += len(texts)
        for document, text, translation in zip(documents, texts, found, strict=True):
            if document != self._document:
                self._document = document
                self._before.clear()
            self._before.append((text, translation.text))
        return found

    def start_at(self, first: int) -> None:
        """Pass over texts that are translated elsewhere. What follows gets no context from them."""
        if self._docids is not None:
            deque(itertools.islice(self._docids, first - self._done), maxlen=0)
        self._done = first
        self._before.clear()

    def correct(self, post_edit: str) -> None:
        """Let the texts that follow see this in place of the last translation."""
        self._before[-1] = self._before[-1][0], post_edit

    def finish(self) -> None:
        if self._docids is not None and list(itertools.islice(self._docids, 1)):
            raise InputError("the texts and their docids differ in number; give each text one")

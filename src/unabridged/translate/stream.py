"""Translating a long input a window at a time, without losing the thread of its documents."""

import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from unabridged.errors import InputError
from unabridged.translate.inputs import Input, TextPair, checked_text
from unabridged.translate.options import MOST_CONTEXT
from unabridged.translate.result import Translation

_UNEQUAL = "the texts and their docids differ in number; give each text one"


class Stream:
    """Remembers how far the input has come, and how its last document went so far."""

    def __init__(
        self,
        translate: Callable[[Sequence[Input]], list[Translation]],
        docids: Iterable[Hashable] | None = None,
        one_document: bool = False,
    ) -> None:
        """Without `docids` each text stands alone, unless all are `one_document`."""
        self._translate, self._counted = translate, docids is not None
        unnamed = itertools.repeat(0 if one_document else None)
        self._docids = iter(unnamed if docids is None else map(_document, docids))
        self._done = 0
        self._document: Hashable | None = None
        self._before: deque[TextPair] = deque(maxlen=MOST_CONTEXT)

    def translate(self, texts: Sequence[str], prefixes: Iterable[str] = ()) -> list[Translation]:
        """The next texts of the input."""
        documents = list(itertools.islice(self._docids, len(texts)))
        if len(documents) < len(texts):
            raise InputError(_UNEQUAL)
        before, starts = tuple(self._before), itertools.chain(prefixes, itertools.repeat(""))
        rows = zip(texts, documents, strict=True)
        inputs = [
            Input(
                text,
                number,
                checked_text(next(starts), number + 1, "prefix"),
                document,
                before if document == self._document else (),
            )
            for number, (text, document) in enumerate(rows, self._done)
        ]
        found = self._translate(inputs)
        self._done += len(texts)
        for one, translation in zip(inputs, found, strict=True):
            if one.document != self._document:
                self._document = one.document
                self._before.clear()
            self._before.append((one.text, translation.text))
        return found

    def start_at(self, first: int) -> None:
        """Pass over texts that are translated elsewhere. What follows gets no context from them."""
        deque(itertools.islice(self._docids, first - self._done), maxlen=0)
        self._done = first
        self._before.clear()

    def correct(self, post_edit: str) -> None:
        """Let the texts that follow see this in place of the last translation."""
        self._before[-1] = self._before[-1][0], post_edit

    def finish(self) -> None:
        if self._counted and list(itertools.islice(self._docids, 1)):
            raise InputError(_UNEQUAL)


def _document(docid: Hashable) -> Hashable | None:
    return docid.strip() or None if isinstance(docid, str) else docid

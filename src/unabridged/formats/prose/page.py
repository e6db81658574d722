"""What HTML and Markdown find in a page as they go through it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import regex

from unabridged.formats import markup
from unabridged.formats.document import (
    Document,
    Edit,
    InputFile,
    Lines,
    Passage,
    Slot,
    Span,
    spliced,
)
from unabridged.formats.inline import Piece, compose
from unabridged.formats.segment import Segment, count_words

_FILE_NAME = regex.compile(r"\s*\S+\.[a-zA-Z\d]{2,4}\s*")
_PHRASE = regex.compile(r"(?s)\W*(?:\p{Lu}[\p{Ll}'’]*,? [^=<>{}]*\p{L}{2}|\p{Lo}{4}).*")


class Page:
    def __init__(self, file: InputFile, text: str) -> None:
        self.file, self.text, self.lines = file, text, Lines(text)
        self.slots: list[Slot] = []
        self.labels: list[Edit] = []
        self._kept: list[Passage] = []
        self._left_out: list[Passage] = []

    def add_value(
        self,
        span: Span,
        name: str,
        pieces: Sequence[Piece],
        quote: Callable[[str], str] = str,
        enclose: Callable[[str], str] = str,
        within: Span | None = None,
    ) -> None:
        """Text that stands alone, such as an attribute. `enclose` puts quotes around its code."""
        if _FILE_NAME.fullmatch(text := "".join(piece.text for piece in pieces)):
            self.keep(span[0], text, "a file's name")
        elif sentence := compose(pieces):
            segment = sentence.segment(f"{self.lines.key(span[0])}, {name}", name, running=False)
            serialise = partial(_serialise_value, quote, enclose, sentence.before, sentence.after)
            self.slots.append(Slot(*span, segment, serialise, within))

    def keep(self, at: int, text: str, reason: str = "code") -> None:
        if count_words(text):
            self._kept.append(Passage(self.lines.key(at), text.strip(), reason))

    def keep_pieces(self, at: int, pieces: Iterable[Piece]) -> None:
        """Pieces that make no sentence: code, or nothing but addresses and placeholders."""
        self.keep(at, "".join(piece.text for piece in pieces), "code, or marked to stay")

    def leave_out(self, at: int, text: str, reason: str) -> None:
        if count_words(text):
            self._left_out.append(Passage(self.lines.key(at), text.strip(), reason))

    def document(self, encode: Callable[[str], bytes] = str.encode) -> Document:
        self.slots.sort(key=lambda slot: slot.start)
        document = spliced(self.file.name, self.text, self.slots, encode, self.labels)
        return replace(document, kept=self._kept, left_out=self._left_out)


def is_phrase(value: str) -> bool:
    """Whether a setting of unknown purpose looks like words for a reader."""
    return bool(_PHRASE.fullmatch(value)) and not _FILE_NAME.fullmatch(value)


def _serialise_value(
    quote: Callable[[str], str],
    enclose: Callable[[str], str],
    before: str,
    after: str,
    segment: Segment,
    text: str,
) -> str:
    return enclose(before + markup.serialise(text, segment.tags, quote) + after)

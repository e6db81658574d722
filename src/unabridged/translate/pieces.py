"""Cutting a text into the pieces that go to the model, and the spacing between them."""

from collections.abc import Callable

import regex

from unabridged.text.languages import Language
from unabridged.text.sentences import halve

# No subword is this long, so longer text needs no counting to be found too long.
_MOST_CHARACTERS_A_TOKEN = 32
_ODD_BREAK = regex.compile(r"\r(?!\n)|[\v\f\x1c-\x1e\x85\u2028\u2029]")


def fit(text: str, limit: int, count: Callable[[str], int]) -> list[str]:
    """Halve the text until `count` of each piece is at most `limit`."""
    if len(text) <= limit * _MOST_CHARACTERS_A_TOKEN and count(text) <= limit:
        return [text]
    halves = halve(text)
    if len(halves) == 1:
        # One protected span, or one character under a heap of accents.
        return [text] if count(text) <= limit else _cut_anyhow(text, limit, count)
    return [piece for half in halves for piece in fit(half, limit, count)]


def plain_breaks(text: str) -> str:
    """Characters that some programs take for line ends become spaces, so a line stays one line."""
    return str(_ODD_BREAK.sub(" ", text)) if text.strip() else text


def spaced(translation: str, source: Language, target: Language) -> str:
    """A translated piece that another follows, with the space that the target language wants."""
    if source.spaced and not target.spaced and not translation[-2:].isascii():
        return translation.removesuffix(" ")
    if target.spaced and not source.spaced and not translation[-1:].isspace():
        return translation + " "
    return translation


def _cut_anyhow(text: str, limit: int, count: Callable[[str], int]) -> list[str]:
    middle = len(text) // 2
    return fit(text[:middle], limit, count) + fit(text[middle:], limit, count) if middle else [text]

"""Words in any script: runs of letters and digits, or single characters where spaces are absent."""

import unicodedata

import regex

Span = tuple[int, int]

DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{DENSE}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{DENSE}]]+", regex.VERSION1)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
# How many Latin letters one character of a script stands for, roughly.
_WEIGHTS = (
    (regex.compile(r"\p{Han}"), 3.2),
    (regex.compile(r"\p{Hangul}"), 2.3),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Ethiopic}]"), 1.5),
    (regex.compile(r"[\p{Arabic}\p{Hebrew}]"), 1.25),
)


def words(text: str) -> list[str]:
    return list(_WORD.findall(text))


def word_spans(text: str) -> list[Span]:
    """Where each of `words(text)` starts and ends."""
    return [match.span() for match in _WORD.finditer(text)]


def size(text: str) -> float:
    """Length in Latin letters' worth, so that texts in different scripts can be compared."""
    length = len(" ".join(text.split()))
    if text.isascii():
        return length
    return length + sum((weight - 1) * len(script.findall(text)) for script, weight in _WEIGHTS)


def visible(text: str) -> str:
    """Without soft hyphens and zero-width spaces, which a reader does not see but a model does."""
    return text if text.isascii() else text.translate(_INVISIBLE)


def tidy(text: str) -> str:
    """The text as it is compared: single spaces, and composed characters."""
    return unicodedata.normalize("NFC", " ".join(visible(text).split()))

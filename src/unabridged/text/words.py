"""Words in any script: runs of letters and digits, or single characters where spaces are absent."""

import unicodedata

import regex

Span = tuple[int, int]

DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{DENSE}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{DENSE}]]+", regex.VERSION1)


def words(text: str) -> list[str]:
    return list(_WORD.findall(text))


def word_spans(text: str) -> list[Span]:
    """Where each of `words(text)` starts and ends."""
    return [match.span() for match in _WORD.finditer(text)]


def tidy(text: str) -> str:
    """The text as it is compared: single spaces, and composed characters."""
    return unicodedata.normalize("NFC", " ".join(text.split()))

"""Words in any script: runs of letters and digits, or single characters where spaces are absent."""

import regex

Span = tuple[int, int]

_DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_DENSE}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_DENSE}]]+", regex.VERSION1)


def words(text: str) -> list[str]:
    return list(_WORD.findall(text))


def word_spans(text: str) -> list[Span]:
    """Where each of `words(text)` starts and ends."""
    return [match.span() for match in _WORD.finditer(text)]

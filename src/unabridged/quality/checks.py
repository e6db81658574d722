"""Quick checks of a translation against its source. They need no model."""

from collections import Counter

import regex

from unabridged.text.numbers import changed_numbers
from unabridged.text.words import size, words

SHORT_RATIO = 0.6
# In a source under this size, a much shorter translation is often right.
_SHORT_MIN_SIZE = 25
_COPY_MIN_WORDS = 3

_STUTTER = regex.compile(r"([^\d\s]{1,12}?)\1{5}")


def check(source: str, translation: str) -> list[str]:
    """The flags of the faults that the two texts show."""
    source_words, target_words = words(source), words(translation)
    if not target_words:
        return ["empty"] if source_words else []
    faults = {
        "short": size(source) >= _SHORT_MIN_SIZE and size(translation) < SHORT_RATIO * size(source),
        "looping": _is_looping(source_words, target_words)
        or bool(_STUTTER.search(translation) and not _STUTTER.search(source)),
        "untranslated": is_copy(source, translation),
        "number_changed": any(changed_numbers(source, translation)),
    }
    return [name for name, found in faults.items() if found]


def is_copy(source: str, translation: str) -> bool:
    """Whether most of the translation is the source's own wording.

    Names and numbers rightly stay as they are, so word pairs made of them alone don't count.
    """
    ours, theirs = words(source), words(translation)
    pairs = [pair for pair in _ngrams(theirs, 2) if any(_is_ordinary(word) for word in pair)]
    if len(theirs) < _COPY_MIN_WORDS or len(pairs) < 2:
        return False
    known = set(_ngrams(ours, 2))
    return sum(pair in known for pair in pairs) >= 0.7 * len(pairs)


def _is_ordinary(word: str) -> bool:
    return word[0].isalpha() and not word[0].isupper()


def _is_looping(source: list[str], target: list[str]) -> bool:
    """Whether some phrase comes far more often than any phrase of the source."""
    if _most_repeated(target, 3) >= _most_repeated(source, 2) + 2:
        return True
    return _longest_run(target) >= _longest_run(source) + 3


def _most_repeated(text: list[str], order: int) -> int:
    return max(Counter(_ngrams([word.casefold() for word in text], order)).values(), default=1)


def _longest_run(text: list[str]) -> int:
    longest = run = 1
    for first, second in _ngrams(text, 2):
        run = run + 1 if first.casefold() == second.casefold() else 1
        longest = max(longest, run)
    return longest


def _ngrams(text: list[str], order: int) -> list[tuple[str, ...]]:
    return list(zip(*(text[start:] for start in range(order)), strict=False))

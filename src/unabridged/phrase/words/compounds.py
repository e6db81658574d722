"""Splitting rare compounds into commoner words (Koehn & Knight 2003).

Of all ways to cut a word, take the one whose parts have the highest geometric mean of counts.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import geometric_mean

from unabridged.phrase.words.casing import Truecaser
from unabridged.text.languages import Language

# For each language that writes compounds as one word, the letters that may link their parts.
_LINKS = {
    "de": ("", "s", "es", "n", "en"),
    "nl": ("", "s", "e", "en"),
    "af": ("", "s", "e"),
    "sv": ("", "s"),
    "da": ("", "s", "e"),
    "no": ("", "s", "e"),
    "nb": ("", "s", "e"),
    "fi": ("",),
    "et": ("",),
    "hu": ("",),
}
_SHORTEST_PART = 4
_MOST_PARTS = 4
_LONGEST_WORD = 48
# A word seen this often is learned well enough whole.
_COMMON = 5


class Splitter:
    def __init__(self, language: Language, caser: Truecaser) -> None:
        self._links = _LINKS.get(language.code, ())
        self._caser = caser
        self._parts = lru_cache(maxsize=1 << 17)(self._best_cut)

    def split(self, tokens: Sequence[str]) -> list[str]:
        if not self._links:
            return list(tokens)
        return [part for token in tokens for part in self._parts(token)]

    def _count(self, word: str) -> int:
        return self._caser.counts.get(self._caser.usual(word), 0)

    def _best_cut(self, word: str) -> tuple[str, ...]:
        if not word.isalpha() or len(word) > _LONGEST_WORD or self._count(word) >= _COMMON:
            return (word,)
        best = max(
            self._cuts(word, _MOST_PARTS),
            key=lambda parts: geometric_mean(map(self._count, parts)),
            default=(word,),
        )
        return tuple(map(self._caser.usual, best)) if len(best) > 1 else (word,)

    def _cuts(self, word: str, most: int) -> Iterator[tuple[str, ...]]:
        if len(word) >= _SHORTEST_PART and self._count(word):
            yield (word,)
        for end in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if most > 1 else ():
            if self._count(word[:end]):
                for link in self._links:
                    if word.startswith(link, end):
                        for rest in self._cuts(word[end + len(link) :], most - 1):
                            yield word[:end], *rest

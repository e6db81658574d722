"""Truecasing: a sentence's first word takes the case that it has inside sentences."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from unabridged.phrase.words.tokens import bare

# After one of these, a capital says nothing about the word.
_BEFORE_A_START = set(".!?:\"“„«»'‘¿¡")


class Truecaser:
    def __init__(self, counts: Mapping[str, int], capitalises: bool) -> None:
        """`counts` are of words inside sentences. `capitalises` is whether most lines do."""
        self.counts = counts
        self.capitalises = capitalises
        self._usual = {word.lower(): word for word in sorted(counts, key=counts.__getitem__)}

    @staticmethod
    def learn(sentences: Iterable[Sequence[str]]) -> "Truecaser":
        counts: Counter[str] = Counter()
        capitals = 0
        for tokens in sentences:
            if (first := first_word(tokens)) is not None:
                capitals += tokens[first][0].isupper() - tokens[first][0].islower()
                counts.update(
                    word
                    for before, word in itertools.pairwise(tokens[first:])
                    if word[0].isalpha() and bare(before) not in _BEFORE_A_START
                )
        return Truecaser(dict(counts), capitals >= 0)

    def usual(self, word: str) -> str:
        return self._usual.get(word.lower(), word)

    def truecase(self, tokens: Sequence[str]) -> list[str]:
        cased = list(tokens)
        if (first := first_word(tokens)) is not None:
            cased[first] = self.usual(cased[first])
        return cased

    def recase(self, tokens: Sequence[str]) -> list[str]:
        """Give the first word its capital, unless it has a case of its own, as iPhone does."""
        cased = list(tokens)
        first = first_word(tokens)
        if self.capitalises and first is not None and cased[first].islower():
            cased[first] = cased[first][0].title() + cased[first][1:]
        return cased


def first_word(tokens: Sequence[str]) -> int | None:
    return next((place for place, token in enumerate(tokens) if token[0].isalnum()), None)

"""Overlap of training text with dev or test text, and setting a dev set aside that has none."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from unabridged.text.words import words

Pairs = Iterable[tuple[str, ...]]
"""They are read more than once."""

DEV_PAIRS = 1000
ONE_IN = 20
"""A dev set takes at most one pair in so many."""


def wording(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return "".join(words(unicodedata.normalize("NFKC", text).casefold()))


def wordings(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(map(wording, texts)) - {""}


def overlaps(pair: Iterable[str], held: frozenset[str]) -> bool:
    """Whether either side is among these `wordings`."""
    return bool(held) and not held.isdisjoint(map(wording, pair))


def count_overlap(dev: Pairs, training: Pairs) -> int:
    """How many dev pairs have a side that the training text has too."""
    held = wordings(text for pair in dev for text in pair)
    seen = held.intersection(wording(text) for pair in training for text in pair)
    return sum(overlaps(pair, seen) for pair in dev)


def choose_dev(pairs: Pairs) -> list[tuple[str, ...]]:
    """Pairs from all over the corpus. The same text always gives the same ones.

    All that overlaps them must leave the training text, so a line that often comes again, such as
    "Thank you", is passed over: the model would never learn it.
    """

    def usable() -> Pairs:
        return (pair for pair in pairs if all(any(map(str.isalnum, text)) for text in pair))

    total = sum(1 for _ in usable())
    if not (count := min(DEV_PAIRS, total // ONE_IN)):
        return []
    spread = islice(usable(), 0, None, total // (2 * count))
    candidates = list({wording(pair[0]): pair for pair in spread}.values())
    held = wordings(text for pair in candidates for text in pair)
    times = Counter(one for pair in pairs for one in map(wording, pair) if one in held)

    def merit(number: int) -> tuple[int, int]:
        # Among equals every other one is taken, so that they reach the corpus's end.
        return max(times[wording(text)] for text in candidates[number]), number % 2

    return [candidates[n] for n in sorted(sorted(range(len(candidates)), key=merit)[:count])]

"""A translation's errors, split into lexical, morphological and word-order ones.

The kinds are those of Popović & Ney (2011) and Bentivogli et al. (2016), found here by counting:
a word of the reference is matched by a word with its stem, or is a lexical error; a matched word
may have the wrong form; and the matched words that must move are those outside the longest common
subsequence. Rates are for each 100 words of the reference.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer

from unabridged.metrics.base import Numbers, ReferenceMetric, ratio
from unabridged.metrics.rouge import common_subsequence
from unabridged.text.languages import Language
from unabridged.text.words import words

KINDS = {
    "lexical_errors": "Lexical",
    "morphological_errors": "Morphological",
    "order_errors": "Word order",
}

Stemmer = Callable[[str], str]


class Errors(NamedTuple):
    lexical: int
    """Wrong words, and missing or extra ones."""
    morphological: int
    order: int


def count_errors(ours: Sequence[str], theirs: Sequence[str], stem: Stemmer = str) -> Errors:
    stems = [*map(stem, ours)], [*map(stem, theirs)]
    same = (Counter(ours) & Counter(theirs)).total()
    related = (Counter(stems[0]) & Counter(stems[1])).total()
    return Errors(
        max(len(ours), len(theirs)) - related, related - same, related - common_subsequence(*stems)
    )


def error_metrics(language: Language, against: str) -> Iterator[ReferenceMetric]:
    """Each line takes the reference with the fewest errors. `against` goes in the signature.

    A language with no Snowball stemmer has no morphological errors: they count as lexical.
    """
    name = language.name.lower().split()[0]
    stemmed = name in snowballstemmer.algorithms()
    stem = lru_cache(maxsize=1 << 17)(snowballstemmer.stemmer(name).stemWord if stemmed else str)
    signature = f"{against}|case:lc|tok:unicode|stem:{name if stemmed else 'none'}"

    # The kinds are asked for one after another, for each system's version of a line.
    @lru_cache(maxsize=256)
    def fewest(line: str, *references: str) -> tuple[Errors, int]:
        ours = _tokens(line)
        counted = [(count_errors(ours, one, stem), len(one)) for one in map(_tokens, references)]
        return min(counted, key=lambda found: sum(found[0]))

    def metric(place: int, key: str, label: str) -> ReferenceMetric:
        def statistics(line: str, references: Sequence[str]) -> list[float]:
            errors, length = fewest(line, *references)
            return [errors[place], length]

        own = signature if place == 0 else ""
        return ReferenceMetric(key, label, own, _percent, direction=-1, statistics=statistics)

    for place, (key, label) in enumerate(KINDS.items()):
        if stemmed or key != "morphological_errors":
            yield metric(place, key, label)


def _percent(totals: Numbers) -> float:
    return 100 * ratio(totals)


def _tokens(text: str) -> list[str]:
    return words(unicodedata.normalize("NFC", text).lower())

"""Minimum Bayes risk decoding (Kumar & Byrne 2004; Eikema & Aziz 2020), with chrF as utility."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from unabridged.search.scorer import Floats, Hypothesis, Search, Tokens

_ORDERS = 6
_BETA = 2


def mbr(
    samples: Search[list[Hypothesis]], decode: Callable[[Tokens], str]
) -> Search[list[Hypothesis]]:
    """Rank the distinct samples by their mean chrF against all the samples, repeats included."""
    drawn = yield from samples
    counts = Counter(drawn)
    utilities = chrf_matrix([decode(hypothesis.tokens) for hypothesis in counts])
    expected = utilities @ np.array(list(counts.values())) / len(drawn)
    ranked = [replace(h, score=float(u)) for h, u in zip(counts, expected, strict=True)]
    return sorted(ranked, key=lambda hypothesis: -hypothesis.score)


def chrf_matrix(texts: Sequence[str]) -> Floats:
    """chrF, 0 to 100, of each text (rows) with each as its reference (columns).

    The values are sacreBLEU's, but each text's n-grams are counted once, not once for each pair.
    """
    texts = ["".join(text.split()) for text in texts]
    precision, recall, orders = np.zeros((3, len(texts), len(texts)))
    for order in range(1, _ORDERS + 1):
        has = _occurrences(texts, order)
        matches, totals = has @ has.T, has.sum(axis=1)
        precision += matches / np.maximum(totals, 1)[:, None]
        recall += matches / np.maximum(totals, 1)
        orders += np.outer(totals > 0, totals > 0)
    weighted = (_BETA**2 * precision + recall) * orders
    scores: Floats = 100 * (1 + _BETA**2) * precision * recall / np.where(weighted, weighted, 1)
    return scores


def _occurrences(texts: Sequence[str], order: int) -> Floats:
    """A column for each k-th occurrence of an n-gram, so that dot products are clipped matches."""
    columns: dict[tuple[str, int], int] = {}
    places = []
    for text in texts:
        grams = Counter(text[start : start + order] for start in range(len(text) - order + 1))
        keys = [(gram, k) for gram, count in grams.items() for k in range(count)]
        places.append([columns.setdefault(key, len(columns)) for key in keys])
    has = np.zeros((len(texts), len(columns)))
    for row, where in enumerate(places):
        has[row, where] = 1
    return has

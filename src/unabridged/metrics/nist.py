"""NIST (Doddington 2002): n-gram matches, each weighted by how informative it is."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from unabridged.metrics.base import Numbers, ReferenceMetric, ngrams

_ORDERS = range(1, 6)
# Halves the score of output that is two thirds as long as the references.
_BETA = math.log(0.5) / math.log(2 / 3) ** 2


def nist_metric(
    all_references: Iterable[str], split: Callable[[str], list[str]], signature: str
) -> ReferenceMetric:
    """The weights come from `all_references`, so scores compare only within one test set."""
    counts: Counter[tuple[str, ...]] = Counter()
    for tokens in map(split, all_references):
        counts[()] += len(tokens)
        counts.update(gram for order in _ORDERS for gram in ngrams(tokens, order))

    @lru_cache(maxsize=1)
    def prepared(*references: str) -> tuple[float, Counter[tuple[str, ...]]]:
        """Their mean length, and the most that any of them has of each n-gram."""
        theirs = [split(reference) for reference in references]
        allowed: Counter[tuple[str, ...]] = Counter()
        for tokens in theirs:
            allowed |= Counter(gram for order in _ORDERS for gram in ngrams(tokens, order))
        return sum(map(len, theirs)) / len(theirs), allowed

    def statistics(line: str, references: Sequence[str]) -> list[float]:
        ours, (length, allowed) = split(line), prepared(*references)
        row = [len(ours), length]
        for order in _ORDERS:
            written = Counter(ngrams(ours, order))
            information = sum(
                times * math.log2(counts[gram[:-1]] / counts[gram])
                for gram, times in (written & allowed).items()
            )
            row += [information, written.total()]
        return row

    return ReferenceMetric("nist", "NIST", signature, _score, digits=2, statistics=statistics)


def _score(totals: Numbers) -> float:
    length, reference_length = totals[:2]
    if not length or not reference_length:
        return 0.0
    penalty = math.exp(_BETA * math.log(min(length / reference_length, 1)) ** 2)
    orders = totals[2:].reshape(-1, 2)
    return float(penalty * sum(information / grams for information, grams in orders if grams))

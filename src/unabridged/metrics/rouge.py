"""ROUGE-1, ROUGE-2 and ROUGE-L (Lin 2004) in any script, from 0 to 100.

Each line takes its best reference by F1, and lines are averaged.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from unabridged.metrics.base import Numbers, ReferenceMetric, ngrams, ratio
from unabridged.text.words import words

KINDS = {"rouge_1": 1, "rouge_2": 2, "rouge_l": None}


def rouge_metric(name: str, references: int) -> ReferenceMetric:
    def statistics(line: str, lines: Sequence[str]) -> list[float]:
        ours = _tokens(line)
        f1, precision, recall = max(_compare(ours, _tokens(one), KINDS[name]) for one in lines)
        return [100 * f1, 1, 100 * precision, 100 * recall]

    label = name.upper().replace("_", "-")
    return ReferenceMetric(
        name, label, f"nrefs:{references}|case:lc|tok:unicode|F1", ratio, statistics=statistics
    )


def precision_and_recall(totals: Numbers) -> dict[str, float]:
    return {"precision": ratio(totals[[2, 1]]), "recall": ratio(totals[[3, 1]])}


def common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the longest one. A row of the usual table is held in one integer's bits."""
    places: dict[str, int] = {}
    for place, token in enumerate(first):
        places[token] = places.get(token, 0) | 1 << place
    row = everything = (1 << len(first)) - 1
    for token in second:
        matched = row & places.get(token, 0)
        row = ((row + matched) | (row - matched)) & everything
    return len(first) - row.bit_count()


def _tokens(text: str) -> list[str]:
    return words(unicodedata.normalize("NFC", text).casefold())


def _compare(ours: list[str], theirs: list[str], order: int | None) -> tuple[float, float, float]:
    """F1, precision and recall."""
    if order is None:
        matches, written, wanted = common_subsequence(ours, theirs), len(ours), len(theirs)
    else:
        first, second = Counter(ngrams(ours, order)), Counter(ngrams(theirs, order))
        matches, written, wanted = (first & second).total(), first.total(), second.total()
    if not matches:
        return 0.0, 0.0, 0.0
    return 2 * matches / (written + wanted), matches / written, matches / wanted

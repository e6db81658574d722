"""Q(l|m), the distribution of target length given source length (Shi, Xiao & Knight 2020)."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from unabridged.text.words import words

Lengths = tuple[int, int]
"""Of a source and its target."""
Measure = Callable[[str, str], Lengths]


@dataclass(frozen=True)
class LengthTable:
    counts: Counter[Lengths]

    @staticmethod
    def count(pairs: Iterable[Lengths]) -> "LengthTable":
        return LengthTable(Counter(pairs))

    @property
    def pairs(self) -> int:
        return self.counts.total()

    def probabilities(self) -> dict[Lengths, float]:
        """Q(l|m) = c(m, l) / c(m), for each (m, l) that was seen."""
        totals = {source: row.total() for source, row in self._rows().items()}
        return {key: count / totals[key[0]] for key, count in sorted(self.counts.items())}

    def perplexity(self) -> float:
        """About how many target lengths a source leaves open."""
        surprise = -sum(self.counts[key] * math.log(q) for key, q in self.probabilities().items())
        return math.exp(surprise / max(self.pairs, 1))

    def top(self, percent: float) -> "LengthTable":
        """For each source length, the commonest target lengths that cover `percent` of its pairs.

        The paper's "top k%" is read as probability mass. On a tie, the shorter length comes first.
        """
        kept: Counter[Lengths] = Counter()
        for source, row in self._rows().items():
            covered, wanted = 0, percent * row.total()
            for target, count in sorted(row.items(), key=lambda item: (-item[1], item[0])):
                if 100 * covered >= wanted:
                    break
                kept[source, target] = count
                covered += count
        return LengthTable(kept)

    def _rows(self) -> dict[int, Counter[int]]:
        rows: dict[int, Counter[int]] = defaultdict(Counter)
        for (source, target), count in self.counts.items():
            rows[source][target] = count
        return rows


def word_lengths(source: str, target: str) -> Lengths:
    return len(words(source)), len(words(target))

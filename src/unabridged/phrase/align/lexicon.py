"""What the IBM models know once trained: word translations, lengths and fertilities."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unabridged.phrase.arrays import Array, Rows, pair_keys

_LEAST_KEPT = 1e-3
# For a pair of words that the table lacks.
_UNSEEN = 1e-6


class WordTable(NamedTuple):
    """t(word | given word). Given words count from 1, as 0 is NULL."""

    keys: Array
    probabilities: Array

    @staticmethod
    def pruned(met: Rows, probabilities: Array) -> "WordTable":
        kept = np.flatnonzero(probabilities >= _LEAST_KEPT)
        keys = pair_keys(np.searchsorted(met.starts, kept, side="right") - 1, met.values[kept])
        order = np.argsort(keys)
        return WordTable(keys[order], probabilities[kept][order])

    def log_probs(self, given: Array, words: Array) -> Array:
        """Model 1's log-probability of each word: the mean of t over NULL and the given words.

        Unknown words are -1.
        """
        rows = np.append(given[given >= 0] + 1, 0)
        wanted = pair_keys(rows[:, None], words[None, :])
        places = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        found = np.where(self.keys[places] == wanted, self.probabilities[places], 0.0)
        log_probs: Array = np.log(np.maximum(found.sum(axis=0) / (len(given) + 1), _UNSEEN))
        return log_probs


@dataclass(frozen=True)
class Lexicon:
    """Its tables are of stems. Its methods take word numbers, with -1 for an unknown word."""

    forward: WordTable
    """t(target | source)."""
    reverse: WordTable
    lengths: Array
    """How many training pairs have [m, l] words. Those with an empty target count too."""
    fertilities: Array
    """n(fertility | source)."""
    source_stems: Array
    target_stems: Array

    def word_log_probs(self, source: Array, target: Array) -> tuple[float, float]:
        """Model 1 without its length table: the target given the source, and the reverse."""
        given, made = _stems(self.source_stems, source), _stems(self.target_stems, target)
        forward, reverse = self.forward.log_probs(given, made), self.reverse.log_probs(made, given)
        return float(forward.sum()), float(reverse.sum())

    def length_probability(self, source: int, target: int) -> float:
        """Model 1's ε(l | m). It backs off to a Poisson curve that gives length 0 nothing."""
        row = self.lengths[source] if source < len(self.lengths) else np.zeros(0)
        seen = row[target] if target < len(row) else 0
        mean = max(source, 1) * self._ratio
        poisson = math.exp(target * math.log(mean) - mean - math.lgamma(target + 1))
        return float(seen + bool(target) * poisson / -math.expm1(-mean)) / float(row.sum() + 1)

    def log_prob(self, source: Array, target: Array) -> float:
        """Model 1's log P(target | source), length included."""
        length = self.length_probability(len(source), len(target))
        if not (length or len(target)):
            return -math.inf
        return math.log(length or sys.float_info.min) + self.word_log_probs(source, target)[0]

    def silent_log_probs(self, source: Array) -> Array:
        """log n(0 | word) for each word. Their sum is what Model 3 gives the empty output."""
        stems = _stems(self.source_stems, source)
        known = (stems >= 0) & (stems < len(self.fertilities))
        silent = self.fertilities[np.where(known, stems, 0), 0]
        log_probs: Array = np.log(np.where(known, silent, self._usually_silent))
        return log_probs

    def is_sound(self, source_words: int, target_words: int) -> bool:
        return (
            (len(self.source_stems), len(self.target_stems)) == (source_words, target_words)
            and all(len(keys) == len(values) > 0 for keys, values in (self.forward, self.reverse))
            and min(self.lengths.size, self.fertilities.size) > 0
        )

    @cached_property
    def _usually_silent(self) -> float:
        return float(self.fertilities[:, 0].mean())

    @cached_property
    def _ratio(self) -> float:
        sources, targets = np.indices(self.lengths.shape)
        return float((targets * self.lengths).sum() / (sources * self.lengths).sum())


def _stems(stems: Array, words: Array) -> Array:
    return np.where(words >= 0, stems[words], -1)


def count_lengths(sources: Rows, targets: Rows, most: int) -> Array:
    """The length table's counts, for pairs with a source and at most `most` words a side."""
    m, n = sources.lengths, targets.lengths
    fit = (m > 0) & (np.maximum(m, n) <= most)
    counts = np.zeros((m[fit].max() + 1, n[fit].max() + 1), np.int32)
    np.add.at(counts, (m[fit], n[fit]), 1)
    return counts

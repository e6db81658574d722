"""Extracting phrase pairs from word alignments, and scoring them (Koehn, Och & Marcu 2003).

Beside the four scores, a pair has its rarity (one over its count), as relative frequencies flatter
rare pairs, and the probabilities of its orientation to each neighbour (Koehn et al. 2005).
"""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import kernel
from unabridged.phrase.align.symmetry import Links
from unabridged.phrase.arrays import Array, Rows, pair_keys, split_keys
from unabridged.phrase.decode import features
from unabridged.phrase.decode.features import JUMP, MONOTONE, SWAP
from unabridged.phrase.table import Phrases, PhraseTable
from unabridged.phrase.trie import grow_spans

_ORIENTATION_SMOOTHING = 1.5


class Extracted(NamedTuple):
    """Every occurrence of a phrase pair."""

    sources: Phrases
    targets: Phrases
    orientations: Array
    """[2, occurrences]: to the previous target word, and to the next."""


def extract(sources: Rows, targets: Rows, links: Links, longest: int) -> Extracted:
    """The pairs of spans that hold a link, and that no link leaves."""
    corpus = sources.starts, targets.starts, links, np.searchsorted(links.source, sources.starts)
    count = _extract(*corpus, longest, np.empty((2, 0), np.int32), np.empty((4, 0), np.int8))
    starts, small = np.empty((2, count), np.int32), np.empty((4, count), np.int8)
    _extract(*corpus, longest, starts, small)
    return Extracted(
        Phrases(sources.values, starts[0], small[0]),
        Phrases(targets.values, starts[1], small[1]),
        small[2:],
    )


def build_table(found: Extracted, links: Links, vocabulary: int) -> PhraseTable:
    """`vocabulary` is how many source words there are."""
    sources, targets = found.sources.text, found.targets.text
    trie, source_nodes = grow_spans(*found.sources, vocabulary)
    _, target_nodes = grow_spans(*found.targets, int(targets.max()) + 1)
    keys, example, pairs, counts = np.unique(
        pair_keys(source_nodes, target_nodes),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    scores = np.empty((len(keys), features.COLUMNS), np.float16)
    for column, (all_nodes, own) in enumerate(
        zip((source_nodes, target_nodes), split_keys(keys), strict=True)
    ):
        scores[:, column] = np.log(counts / np.bincount(all_nodes)[own])
    for column, phrases, word_weights in (
        (2, found.targets, lexical_weights(sources, targets, *links)),
        (3, found.sources, lexical_weights(targets, sources, *links[::-1])),
    ):
        # A pair that was aligned in several ways takes its best.
        sums, best = np.append(0, np.cumsum(word_weights)), np.full(len(keys), -np.inf)
        np.maximum.at(best, pairs, sums[phrases.starts + phrases.lengths] - sums[phrases.starts])
        scores[:, column] = best
    scores[:, 4] = 1 / counts
    for first, turns in zip((features.PREVIOUS, features.NEXT), found.orientations, strict=True):
        for turn in (MONOTONE, SWAP, JUMP):
            seen = np.bincount(pairs[turns == turn], minlength=len(keys))
            prior = _ORIENTATION_SMOOTHING * (seen.sum() + 1) / (len(pairs) + 3)
            scores[:, first + turn] = np.log((seen + prior) / (counts + _ORIENTATION_SMOOTHING))
    return PhraseTable.of_nodes(trie, source_nodes[example], found.targets.take(example), scores)


def lexical_weights(given: Array, words: Array, given_ends: Array, word_ends: Array) -> Array:
    """For each word of a text, log of the mean w(word | given word) over its links, or from NULL.

    No link leaves a phrase pair, so a pair's lexical weight is the sum of these over its words.
    """
    loose = np.flatnonzero(np.bincount(word_ends, minlength=len(words)) == 0)
    silent = np.flatnonzero(np.bincount(given_ends, minlength=len(given)) == 0)
    causes = np.append(given[given_ends] + 1, np.zeros(len(loose), np.int32))
    places = np.append(word_ends, loose)
    _, which, counts = np.unique(
        pair_keys(causes, words[places]), return_inverse=True, return_counts=True
    )
    totals = np.bincount(np.append(causes, given[silent] + 1))
    weights: Array = np.bincount(places, counts[which] / totals[causes]) / np.bincount(places)
    return np.log(weights)


@kernel
def _extract(
    sources: Array,
    targets: Array,
    links: Links,
    firsts: Array,
    longest: int,
    starts: Array,
    small: Array,
) -> int:
    """Count the pairs, and write them down if there is room."""
    used = 0
    for pair in range(len(sources) - 1):
        m, n = sources[pair + 1] - sources[pair], targets[pair + 1] - targets[pair]
        # Row and column -1 are the start of the sentence, and m and n its end.
        linked = np.zeros((m + 2, n + 2), np.int64)
        linked[-1, -1] = linked[m, n] = 1
        # For each source word, its first and last target position; and links up to each word.
        spans, before = np.zeros((2, m), np.int64), np.zeros((2, max(m, n) + 1), np.int64)
        for at in range(firsts[pair], firsts[pair + 1]):
            i, j = links.source[at] - sources[pair], links.target[at] - targets[pair]
            spans[0, i], spans[1, i] = spans[0, i] if before[0, i + 1] else j, j
            linked[i, j] = 1
            before[0, i + 1] += 1
            before[1, j + 1] += 1
        for at in range(max(m, n)):
            before[0, at + 1] += before[0, at]
            before[1, at + 1] += before[1, at]
        for start in range(m):
            low, high = n, 0
            for end in range(start + 1, min(start + longest, m) + 1):
                if before[0, end] > before[0, end - 1]:
                    low, high = min(low, spans[0, end - 1]), max(high, spans[1, end - 1] + 1)
                inside = before[0, end] - before[0, start]
                if not inside or inside != before[1, high] - before[1, low]:
                    continue
                # The target span may spread over unlinked words at either edge.
                for first in range(max(high - longest, 0), low + 1):
                    for last in range(high, min(first + longest, n) + 1):
                        if before[1, last] - before[1, first] != inside:
                            break
                        if used < starts.shape[1]:
                            starts[0, used] = sources[pair] + start
                            starts[1, used] = targets[pair] + first
                            small[0, used], small[1, used] = end - start, last - first
                            small[2, used] = _turn(linked[:, first - 1], start - 1, end)
                            small[3, used] = _turn(linked[:, last], end, start - 1)
                        used += 1
    return used


@kernel
def _turn(linked: Array, straight: int, crossed: int) -> int:
    if linked[straight] == linked[crossed]:
        return JUMP
    return MONOTONE if linked[straight] else SWAP

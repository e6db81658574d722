"""Estimating a language model by interpolated modified Kneser-Ney (Chen & Goodman 1998)."""

from collections.abc import Iterable

import numpy as np

from unabridged.phrase.arrays import Array, number_words, offsets
from unabridged.phrase.lm.ngrams import BOS, EOS, NEVER, SPECIAL, LanguageModel, suffixes
from unabridged.phrase.trie import ROOT, grow

_PLAIN_DISCOUNT = 0.75


def estimate(sentences: Iterable[Iterable[str]], order: int) -> LanguageModel:
    rows, words = number_words(sentences)
    words = [*SPECIAL, *words]
    starts = offsets(rows.lengths + 2)
    text = np.full(starts[-1], EOS, np.int32)
    text[starts[:-1]] = BOS
    text[np.arange(len(rows.values)) + 2 * rows.owners() + 1] = rows.values + len(SPECIAL)
    left = np.repeat(starts[1:], rows.lengths + 2) - np.arange(len(text))
    trie, nodes = grow(text, np.minimum(left, order), len(words))
    parents, shorter, size = trie.parents(), suffixes(trie), len(trie.words)

    # An n-gram counts the words seen before it. The longest, and those from <s>, have none.
    counts = np.bincount(shorter, minlength=size)
    counts = np.where(counts > 0, counts, np.bincount(nodes[nodes >= 0], minlength=size))
    counts[[ROOT, BOS + 1]] = 0

    probabilities, backoffs = np.zeros(size), np.ones(size)
    probabilities[ROOT] = 1 / (len(words) - 1)
    for level in trie.levels():
        own, history = counts[level], parents[level]
        removed = discounts(own)[np.minimum(own, 3)]
        totals = np.bincount(history, own)[history]
        backoffs[history] = np.bincount(history, removed)[history] / totals
        lower = backoffs[history] * probabilities[shorter[level]]
        probabilities[level] = (own - removed) / totals + lower
    log_probs = np.log(probabilities)
    log_probs[BOS + 1], backoffs[ROOT] = NEVER, 1
    return LanguageModel.of(words, trie, log_probs, np.log(backoffs))


def discounts(counts: Array) -> Array:
    """What is taken from counts of 0, 1, 2 and more. Too few counts give one plain discount."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if seen[1:5].all():
        k = np.arange(1, 4)
        found = k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
        if (found > 0).all():
            return np.append(0.0, found)
    return np.array([0.0, *[_PLAIN_DISCOUNT] * 3])

"""A back-off n-gram language model, ready to be queried. Logarithms are natural.

A state is the node of the longest history that can still matter, so hypotheses that differ only
further back share one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.phrase.arrays import Array, Rows, frozen, index
from unabridged.phrase.trie import MISSING, ROOT, Trie, child
from unabridged.phrase.words.tokens import bare

SPECIAL = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)
# What ARPA files give <s>, which is never predicted.
NEVER = -99 * np.log(10)


class Ngrams(NamedTuple):
    """The arrays of a Trie, and more that run alongside its nodes."""

    words: Array
    children: Array
    log_probs: Array
    backoffs: Array
    shorter: Array
    """The node of the longest proper suffix that has one."""
    states: Array
    """The state after this n-gram."""

    @property
    def trie(self) -> Trie:
        return Trie(self.words, self.children)

    def is_sound(self, vocabulary: int) -> bool:
        nodes = np.arange(len(self.words))
        return bool(
            self.trie.is_sound(vocabulary)
            and all(len(array) == len(nodes) for array in self[2:])
            and ((self.shorter >= 0) & (self.shorter < np.maximum(nodes, 1))).all()
            and ((self.states >= 0) & (self.states <= nodes)).all()
            and np.isfinite(self.log_probs).all()
            and np.isfinite(self.backoffs).all()
        )


@dataclass(frozen=True)
class LanguageModel:
    words: Sequence[str]
    """By number, starting with `SPECIAL`."""
    ngrams: Ngrams

    @staticmethod
    def of(words: Sequence[str], trie: Trie, log_probs: Array, backoffs: Array) -> "LanguageModel":
        shorter = suffixes(trie)
        states = np.arange(len(shorter), dtype=np.int32)
        matters = (np.diff(trie.children) > 0) | (backoffs != 0)
        for level in trie.levels():
            states[level] = np.where(matters[level], states[level], states[shorter[level]])
        weights = frozen(log_probs, np.float32), frozen(backoffs, np.float32)
        links = frozen(shorter, np.int32), frozen(states, np.int32)
        return LanguageModel(words, Ngrams(*trie, *weights, *links))

    def numbers(self, words: Sequence[str]) -> Array:
        """A model made elsewhere has no joining marks, so a word is also tried without them."""
        known = self._numbers
        return np.array([known.get(word) or known.get(bare(word), UNK) for word in words], np.int32)

    def log_probs(self, rows: Rows, whole: bool = True) -> Array:
        """Of each row: as a `whole` sentence with its end, or else as a phrase with no history."""
        found = np.empty(rows.size)
        _score_rows(self.ngrams, rows, whole, found)
        return found

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(index(self.words))


def suffixes(trie: Trie) -> Array:
    shorter = np.zeros(len(trie.words), np.int32)
    _link(trie, shorter)
    return shorter


@inline
def advance(ngrams: Ngrams, state: int, word: int) -> tuple[float, int]:
    """The word's log-probability, and the state after it."""
    total = 0.0
    node = child(ngrams.words, ngrams.children, state, word)
    while node == MISSING:
        total += ngrams.backoffs[state]
        state = ngrams.shorter[state]
        node = child(ngrams.words, ngrams.children, state, word)
    return total + ngrams.log_probs[node], np.int64(ngrams.states[node])  # type: ignore[return-value]


@kernel
def _score_rows(ngrams: Ngrams, rows: Rows, whole: bool, found: Array) -> None:
    for row in range(len(found)):
        total, state = 0.0, ngrams.states[BOS + 1] if whole else ROOT
        end = rows.starts[row + 1]
        for at in range(rows.starts[row], end + whole):
            log_prob, state = advance(ngrams, state, rows.values[at] if at < end else EOS)
            total += log_prob
        found[row] = total


@kernel
def _link(trie: Trie, shorter: Array) -> None:
    for parent in range(1, len(shorter)):
        for node in range(trie.children[parent], trie.children[parent + 1]):
            history, found = parent, MISSING
            while found == MISSING:
                history = shorter[history]
                found = child(trie.words, trie.children, history, trie.words[node])
            shorter[node] = found

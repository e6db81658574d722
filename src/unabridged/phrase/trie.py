"""A prefix tree of word sequences in two arrays. It holds source phrases, and n-grams.

Node 0 is the root, and word `w` alone is node `w + 1`. Nodes are numbered level by level, and a
node's children are adjacent and sorted by word, so finding one is a binary search.
"""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline
from unabridged.phrase.arrays import Array, frozen, offsets, pair_keys, split_keys

ROOT = 0
MISSING = -1


class Trie(NamedTuple):
    words: Array
    """Each node's last word."""
    children: Array
    """Node `n` has the children from `children[n]` up to `children[n + 1]`."""

    def parents(self) -> Array:
        nodes = np.arange(len(self.words), dtype=np.int32)
        return np.append(np.int32(ROOT), np.repeat(nodes, np.diff(self.children)))

    def levels(self) -> list[slice]:
        """The nodes with one word, with two, and so on."""
        levels, first = [], int(self.children[ROOT])
        while first < len(self.words):
            levels.append(slice(first, first := int(self.children[first])))
        return levels

    def is_sound(self, vocabulary: int) -> bool:
        """Whether `child` can be trusted with it. Kernels check no bounds."""
        nodes = len(self.words)
        return bool(
            len(self.children) == nodes + 1
            and (self.children[0], self.children[1]) == (1, vocabulary + 1)
            and self.children[-1] == nodes
            and (np.diff(self.children) >= 0).all()
            and (self.children[:-1] > np.arange(nodes)).all()
        )


def grow(text: Array, reach: Array, vocabulary: int) -> tuple[Trie, Array]:
    """The tree of the `reach[p]` words that start at each place `p` of `text`.

    Also gives the nodes: `[k, p]` is that of the k + 1 words from `p`, or MISSING beyond its reach.
    """
    nodes = np.full((max(int(reach.max(initial=0)), 1), len(text)), MISSING, np.int32)
    nodes[0] = np.where(reach > 0, text + 1, MISSING)
    levels, used = [np.arange(vocabulary, dtype=np.int64)], vocabulary + 1
    for depth in range(1, len(nodes)):
        places = np.flatnonzero(reach > depth)
        keys, which = np.unique(
            pair_keys(nodes[depth - 1, places], text[places + depth]), return_inverse=True
        )
        nodes[depth, places] = used + which
        levels.append(keys)
        used += len(keys)
    parents, words = split_keys(np.concatenate(levels))
    children = offsets(np.bincount(parents, minlength=used)) + 1
    return Trie(frozen(np.append(0, words), np.int32), frozen(children, np.int32)), nodes


def grow_spans(text: Array, starts: Array, lengths: Array, vocabulary: int) -> tuple[Trie, Array]:
    """The tree of some spans of `text`, and each span's node."""
    reach = np.zeros(len(text), lengths.dtype)
    np.maximum.at(reach, starts, lengths)
    trie, nodes = grow(text, reach, vocabulary)
    return trie, nodes[lengths - 1, starts]


@inline
def child(words: Array, children: Array, node: int, word: int) -> int:
    """The node that `word` leads to, or MISSING. It takes a Trie's two arrays."""
    if node == ROOT:
        return word + 1 if word >= 0 else MISSING
    low, end = np.int64(children[node]), np.int64(children[node + 1])
    size = end - low
    while size > 1:
        half = size >> 1
        low += half * (words[low + half] <= word)
        size -= half
    return low if size and words[low] == word else MISSING  # type: ignore[return-value]

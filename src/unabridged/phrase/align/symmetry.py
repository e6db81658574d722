"""Joining the alignments of the two directions into one (Och & Ney 2003; Koehn et al. 2003)."""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import kernel
from unabridged.phrase.arrays import Array, Rows, pair_keys, split_keys
from unabridged.phrase.options import Symmetry

# Straight neighbours come before diagonal ones.
_NEIGHBOURS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])
_PROPOSED, _TAKEN = 1, 2


class Links(NamedTuple):
    """A corpus's links in order of source word, as places in its two flat arrays of words."""

    source: Array
    target: Array


def symmetrise(
    sources: Rows, targets: Rows, forward: Array, reverse: Array, method: Symmetry
) -> Links:
    """`forward` gives each target word's source position or -1, and `reverse` the opposite."""
    to_source = sources.starts[targets.owners()] + forward
    to_target = targets.starts[sources.owners()] + reverse
    one = np.sort(pair_keys(to_source[forward >= 0], np.flatnonzero(forward >= 0)))
    other = pair_keys(np.flatnonzero(reverse >= 0), to_target[reverse >= 0])
    if method == "grow-diag-final-and":
        keys = np.empty(len(one) + len(other), np.int64)
        keys = keys[: _grow(sources.starts, targets.starts, forward, reverse, keys)]
    elif method == "intersection":
        keys = np.intersect1d(one, other, assume_unique=True)
    elif method == "union":
        keys = np.union1d(one, other)
    else:
        keys = one if method == "forward" else other
    return Links(*split_keys(keys))


@kernel
def _grow(sources: Array, targets: Array, forward: Array, reverse: Array, keys: Array) -> int:
    used = 0
    for pair in range(len(sources) - 1):
        to_source = forward[targets[pair] : targets[pair + 1]]
        to_target = reverse[sources[pair] : sources[pair + 1]]
        grid = _grow_pair(to_source, to_target)
        for i in range(len(to_target)):
            for j in range(len(to_source)):
                if grid[i, j] == _TAKEN:
                    keys[used] = (sources[pair] + i) << 32 | (targets[pair] + j)
                    used += 1
    return used


@kernel
def _grow_pair(to_source: Array, to_target: Array) -> Array:
    m, n = len(to_target), len(to_source)
    # A spare row and column, which -1 reaches too, stand for NULL and for beyond the edges.
    grid = np.zeros((m + 1, n + 1), np.int64)
    linked = np.zeros((2, max(m, n)), np.int64)
    for j in range(n):
        if to_source[j] >= 0:
            grid[to_source[j], j] += 1
    for i in range(m):
        if to_target[i] >= 0:
            grid[i, to_target[i]] += 1
            if grid[i, to_target[i]] == _TAKEN:
                linked[0, i] = linked[1, to_target[i]] = 1
    growing = True
    while growing:
        growing = False
        for i in range(m):
            for j in range(n):
                if grid[i, j] == _TAKEN:
                    for step in range(len(_NEIGHBOURS)):
                        a, b = i + _NEIGHBOURS[step, 0], j + _NEIGHBOURS[step, 1]
                        if grid[a, b] == _PROPOSED and not (linked[0, a] and linked[1, b]):
                            grid[a, b], linked[0, a], linked[1, b] = _TAKEN, 1, 1
                            growing = True
    for at in range(n + m):
        a, b = (to_source[at], at) if at < n else (at - n, to_target[at - n])
        if grid[a, b] == _PROPOSED and not (linked[0, a] or linked[1, b]):
            grid[a, b], linked[0, a], linked[1, b] = _TAKEN, 1, 1
    return grid

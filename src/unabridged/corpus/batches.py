"""Token-budget batches, in an order that depends on the seed alone."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from unabridged.corpus.documents import Pair
from unabridged.corpus.store import Integers, Store, read_counts

ROW_LENGTH = 64
"""Training packs sentences into rows whose length is a multiple of this."""
# Pairs are read in blocks from all over the corpus, and shuffled a window of blocks at a time.
_BLOCK = 64
_WINDOW = 1024

Sentences = list[list[int]]


def stream_batches(
    folder: Path, budget: int, seed: int, skip: int = 0
) -> Iterator[tuple[Sentences, Sentences]]:
    """Sources and targets without end, each pair once an epoch, after the first `skip` batches."""
    for store, pairs in stream_pairs(folder, budget, seed, skip):
        yield store.side(pairs, 0), store.side(pairs, 1)


def stream_pairs(
    folder: Path, budget: int, seed: int, skip: int = 0
) -> Iterator[tuple[Store, Integers]]:
    """The same batches, as places in the store."""
    for random, pairs in _windows(read_counts(folder).pairs, seed):
        store = Store(folder)
        batches = group_by_length(*store.lengths(pairs), budget)
        for number in random.permutation(len(batches))[skip:]:
            yield store, pairs[batches[number]]
        skip = max(0, skip - len(batches))


def stream_singly(folder: Path, seed: int, skip: int = 0) -> Iterator[Pair]:
    """Pairs without end, each once an epoch, after the first `skip`."""
    for _, pairs in _windows(read_counts(folder).pairs, seed):
        for start in range(skip, len(pairs), _WINDOW):
            store, some = Store(folder), pairs[start : start + _WINDOW]
            yield from zip(store.side(some, 0), store.side(some, 1), strict=True)
        skip = max(0, skip - len(pairs))


def group_by_length(sources: Integers, targets: Integers, budget: int) -> list[Integers]:
    """Group the places of these lengths so that neither side passes `budget` tokens, with EoS.

    Pairs that need rows of one length come together, and otherwise keep their order. A pair that
    passes the budget alone is a group of its own.
    """
    order = np.argsort(np.maximum(sources, targets) // ROW_LENGTH, kind="stable")
    totals = [np.append(0, (side[order] + 1).cumsum()) for side in (sources, targets)]
    groups, start = [], 0
    while start < len(order):
        fitting = min(int(side.searchsorted(side[start] + budget, "right")) for side in totals)
        groups.append(order[start : max(fitting - 1, start + 1)])
        start += len(groups[-1])
    return groups


def _windows(count: int, seed: int) -> Iterator[tuple[np.random.Generator, Integers]]:
    for epoch in itertools.count():
        random = np.random.default_rng([seed, epoch])
        blocks = random.permutation(math.ceil(count / _BLOCK))
        for window in np.array_split(blocks, math.ceil(len(blocks) / _WINDOW)):
            pairs = (window[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
            yield random, random.permutation(pairs[pairs < count])

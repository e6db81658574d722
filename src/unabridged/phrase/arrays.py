"""Sentences as flat arrays of word numbers, which is how every kernel here reads them."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Rows(NamedTuple):
    """Rows of unequal length, end to end. Row `n` is `values[starts[n] : starts[n + 1]]`."""

    values: Array
    starts: Array

    @staticmethod
    def of(rows: Sequence[Sequence[int]]) -> "Rows":
        values = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        return Rows(values, offsets(np.fromiter(map(len, rows), np.int64)))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    def row(self, number: int) -> Array:
        return self.values[self.starts[number] : self.starts[number + 1]]

    def owners(self) -> Array:
        """For each value, the row that it is in."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def renumbered(self, numbers: Array) -> "Rows":
        return Rows(numbers[self.values], self.starts)

    def take(self, rows: Array) -> "Rows":
        return gather(self.values, self.starts[rows], self.starts[rows + 1] - self.starts[rows])


def offsets(lengths: Array) -> Array:
    """Where rows of these lengths start, and last of all where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(starts: Array, lengths: Array) -> Rows:
    """For each start, a row that counts up from it."""
    ends = offsets(lengths)
    return Rows(np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1]), ends)


def gather(values: Array, starts: Array, lengths: Array) -> Rows:
    places = ranges(starts, lengths)
    return Rows(values[places.values], places.starts)


def best_of_each(groups: Array, merit: Array, limit: int) -> Array:
    """The places of each group's `limit` best items: by group, and best first within one."""
    order = np.lexsort((-merit, groups))
    ordered = groups[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < limit]


def frozen(values: Array, dtype: type) -> Array:
    """Read-only, as a mapped file is, so that one compiled kernel serves both."""
    view: Array = np.ascontiguousarray(values, dtype).view(np.ndarray)
    view.flags.writeable = False
    return view


def pair_keys(first: Array, second: Array) -> Array:
    """Two numbers as one, which sorts by the first and then by the second."""
    keys: Array = first.astype(np.int64) << 32 | second
    return keys


def split_keys(keys: Array) -> tuple[Array, Array]:
    return keys >> 32, keys & 0xFFFFFFFF


def number_words(sentences: Iterable[Iterable[str]]) -> tuple[Rows, list[str]]:
    """The sentences as numbers, and the word that each number stands for."""
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    values, starts = array("i"), array("q", [0])
    for words in sentences:
        values.extend(map(numbers.__getitem__, words))
        starts.append(len(values))
    return Rows(np.array(values, np.int32), np.array(starts, np.int64)), list(numbers)


def index(words: Iterable[str]) -> Mapping[str, int]:
    return {word: number for number, word in enumerate(words)}

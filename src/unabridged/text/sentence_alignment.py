"""Sentence alignment: which sentences of a text go with which of its translation, or with none.

Dynamic programming over links of n to m sentences (Gale & Church 1993), with the cost passed in.
Long texts are aligned at half their length first, and then only near that path (Thompson & Koehn
2019), so time and memory grow about linearly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float64]
Shape = tuple[int, int]

# Under so many cells, the whole table is searched.
_FULL_TABLE = 10_000
# How many sentences a path may stray from the one that guides it.
_REACH = 8


class Link(NamedTuple):
    """Sentences, by their numbers from 0, that say the same. One side may be empty."""

    source: range
    target: range


class Cost(Protocol):
    @property
    def shapes(self) -> Sequence[Shape]:
        """How many source and target sentences a link may have, at least one of each."""

    @property
    def unpaired(self) -> tuple[Costs, Costs]:
        """For each source and each target sentence, the cost of having no partner."""

    def links(self, row: int, columns: range) -> Costs:
        """[shapes, columns]: of the links that end before source `row` and each target column.

        What it gives for a link that would start before the text does is ignored.
        """

    def guide(self) -> "tuple[Cost, int]":
        """A cheaper cost whose path is near this one's, and how many sentences make one of its."""


def align(cost: Cost, banded: bool = True) -> list[Link]:
    """The cheapest links, in order. Each sentence is in exactly one."""
    table = _Table.fill(cost, _band(cost) if banded else _everything(cost), np.minimum)
    row, column = _lengths(cost)
    links = []
    while row or column:
        sources, targets = table.steps[row][column - table.band[row].start].tolist()
        links.append(Link(range(row - sources, row), range(column - targets, column)))
        row, column = row - sources, column - targets
    return links[::-1]


def sure_links(cost: Cost, backward: Cost, least: float) -> list[Link]:
    """The links, joined wherever the chance that they part there is under `least`.

    The cost must be in nats. `backward` is that of the same texts, last sentence first.
    """
    rows, columns = _lengths(cost)
    band = _band(cost)
    mirrored = [range(columns + 1 - own.stop, columns + 1 - own.start) for own in reversed(band)]
    before, after = _Table.fill(cost, band, _Either), _Table.fill(backward, mirrored, _Either)
    links, start = [], (0, 0)
    for link in align(cost):
        row, column = link.source.stop, link.target.stop
        through = before.at(row, column) + after.at(rows - row, columns - column)
        if np.exp(before.at(rows, columns) - through) >= least:
            links.append(Link(range(start[0], row), range(start[1], column)))
            start = row, column
    return links


def reached(cost: Cost) -> int:
    """How many source sentences the target covers, if it is only the start of a translation."""
    rows, columns = _lengths(cost)
    table = _Table.fill(cost, _everything(cost), np.minimum)
    return min(range(rows + 1), key=lambda row: table.at(row, columns))


class _Either:
    """As `np.minimum`, but it adds up the chances of the rivals."""

    @staticmethod
    def reduce(costs: Costs) -> Costs:
        return np.asarray(-np.logaddexp.reduce(-costs))

    @staticmethod
    def accumulate(costs: Costs) -> Costs:
        return -np.logaddexp.accumulate(-costs)


@dataclass(frozen=True)
class _Table:
    band: list[range]
    """For each row, the columns that are searched."""
    totals: list[Costs]
    """The cost of aligning the sentences before each cell."""
    steps: list[NDArray[np.int8]]
    """[columns, 2]: the shape of the best link that ends in each."""

    @classmethod
    def fill(cls, cost: Cost, band: list[range], best: np.ufunc | type[_Either]) -> "_Table":
        table = cls(band, [], [])
        shapes = np.array([*cost.shapes, (1, 0), (0, 1)], dtype=np.int8)
        lone_sources, lone_targets = cost.unpaired
        along = np.concatenate([[0], lone_targets.cumsum()])
        for row, columns in enumerate(band):
            rivals = np.full((len(shapes) - 1, len(columns)), np.inf)
            if row:
                for rival, (sources, targets) in zip(rivals, shapes.tolist(), strict=False):
                    table._copy(row - sources, columns.start - targets, rival)
                rivals[:-1] += cost.links(row, columns)
                rivals[-1] += lone_sources[row - 1]
            else:
                rivals[0, 0] = 0
            # A cell is entered from above, and then by any number of steps along its own row.
            passed = along[columns.start : columns.stop]
            entered = best.reduce(rivals) - passed
            totals = best.accumulate(entered)
            table.totals.append(totals + passed)
            table.steps.append(shapes[np.where(totals < entered, -1, rivals.argmin(axis=0))])
        return table

    def at(self, row: int, column: int) -> float:
        return float(self.totals[row][column - self.band[row].start])

    def _copy(self, row: int, first: int, out: Costs) -> None:
        """A row's totals from column `first` on, where the band has them."""
        if row >= 0:
            own = self.band[row]
            low, high = max(first, own.start), min(first + len(out), own.stop)
            if low < high:
                out[low - first : high - first] = self.totals[row][low - own.start :][: high - low]


def _lengths(cost: Cost) -> Shape:
    sources, targets = cost.unpaired
    return len(sources), len(targets)


def _everything(cost: Cost) -> list[range]:
    rows, columns = _lengths(cost)
    return [range(columns + 1)] * (rows + 1)


def _band(cost: Cost) -> list[range]:
    rows, columns = _lengths(cost)
    if rows * columns <= _FULL_TABLE:
        return _everything(cost)
    guide, scale = cost.guide()
    lows, highs = np.full(rows + 1, columns), np.zeros(rows + 1, dtype=np.int64)
    reach = _REACH * scale // 2
    for link in align(guide):
        near = slice(max(0, link.source.start * scale - reach), link.source.stop * scale + reach)
        lows[near] = np.minimum(lows[near], link.target.start * scale - 1)
        highs[near] = np.maximum(highs[near], link.target.stop * scale + 1)
    return [
        range(max(0, low), min(high, columns) + 1)
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]

"""IBM Model 1 (Brown et al. 1993), and Model 2 with a diagonal prior (Dyer et al. 2013).

Both generate target words from source words. Every pair of words that share a sentence pair has
a place in one flat table, and each sentence pair has a grid of those places, found once. A round
of EM then looks nothing up, and costs O(m l) for a pair of m and l words.
"""

import math
from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.phrase.arrays import Array, Rows, offsets

NULL = 0
"""The source word that stands before each sentence. The others' numbers are one higher here."""
NULL_SHARE = 0.08
FIRST_TENSION = 4.0
FLOOR = 1e-12
SPARSE_PRIOR = 0.01

_TENSIONS = np.linspace(0.1, 14.0, 140)


class Grids(NamedTuple):
    """A corpus as the aligners see it."""

    sources: Rows
    """With NULL in front."""
    targets: Rows
    cells: Rows
    """For each sentence pair, [m + 1, l] places in the table."""
    table: Rows
    """For each source word, the target words that it meets. Probabilities run alongside."""


class Expectation(NamedTuple):
    counts: Array
    log_likelihood: float
    distance: float
    """How far a link lies from the diagonal on average, in sentence lengths."""


def make_grids(sources: Rows, targets: Rows) -> Grids:
    words = np.insert(sources.values + 1, sources.starts[:-1], NULL)
    sources = Rows(words, offsets(sources.lengths + 1))
    starts = offsets(sources.lengths * targets.lengths)
    cells = Rows(np.empty(starts[-1], np.uint32), starts)
    met = np.empty(starts[-1], np.int32)
    sizes = np.zeros(words.max(initial=0) + 1, np.int64)
    latest = np.full(targets.values.max(initial=0) + 1, -1, np.int64)
    order = np.argsort(words, kind="stable")
    _fill_grids(sources, targets, order, sources.owners(), latest, cells, met, sizes)
    return Grids(sources, targets, cells, Rows(met[: sizes.sum()].copy(), offsets(sizes)))


def uniform(grids: Grids) -> Array:
    words = int(grids.targets.values.max(initial=0)) + 1
    return np.full(len(grids.table.values), 1 / words, np.float32)


def expect(grids: Grids, table: Array, tension: float | None = None) -> Expectation:
    """The E step of Model 1 or, with a `tension`, of the diagonal model.

    The likelihood leaves out the length table, which EM does not change.
    """
    counts = np.zeros(len(table))
    found = _expect(grids, table, tension or 0.0, *_scratch(grids), counts, np.empty(0, np.int32))
    return Expectation(counts, *found)


def best_links(grids: Grids, table: Array, tension: float | None = None) -> Array:
    """For each target word, the position of its likeliest source word, or -1 for NULL."""
    links = np.empty(len(grids.targets.values), np.int32)
    _expect(grids, table, tension or 0.0, *_scratch(grids), np.empty(0), links)
    return links


def _scratch(grids: Grids) -> tuple[Array, Array]:
    rows, columns = grids.sources.lengths.max(initial=0), grids.targets.lengths.max(initial=0)
    return np.empty((rows, columns)), np.empty(columns)


def maximise(grids: Grids, counts: Array, prior: float = 0.0) -> Array:
    """t(target | source) from counts. A `prior` makes it variational Bayes, which stops rare
    words from collecting the links that nothing else explains."""
    table = np.empty(len(counts), np.float32)
    _maximise(grids.table.starts, counts, prior, table)
    return table


def fit_tension(grids: Grids, distance: float) -> float:
    """The tension under which a sentence of the usual length expects that mean distance."""
    rows, columns = (
        (np.arange(size) + 0.5) / size
        for size in (round(grids.sources.lengths.mean()) - 1, round(grids.targets.lengths.mean()))
    )
    apart = np.abs(rows[:, None] - columns)
    pull = np.exp(-_TENSIONS[:, None, None] * apart)
    expected = ((pull * apart).sum(axis=1) / pull.sum(axis=1)).mean(axis=1)
    return float(_TENSIONS[np.argmin(np.abs(expected - distance))])


@inline
def off_diagonal(i: int, j: int, m: int, n: int) -> float:
    """How far source position `i` of `m`, from 1, lies from target position `j` of `n`, from 0."""
    return abs((i - 0.5) / m - (j + 0.5) / n)


@kernel
def fill_pull(grid: Array, m: int, n: int, tension: float) -> None:
    """Set `grid[i, j]` to exp(-tension * off_diagonal). Row 0 is scratch space."""
    for j in range(n):
        grid[0, j] = math.exp(tension * (j + 0.5) / n)
    for i in range(1, m + 1):
        here = math.exp(-tension * (i - 0.5) / m)
        for j in range(n):
            ratio = here * grid[0, j]
            grid[i, j] = min(ratio, 1 / ratio)


@kernel
def _fill_grids(
    sources: Rows,
    targets: Rows,
    order: Array,
    owners: Array,
    latest: Array,
    cells: Rows,
    met: Array,
    sizes: Array,
) -> None:
    """Visit one source word's occurrences together, so that `latest` does a hash table's work."""
    used = row = 0
    for at in order:
        word, pair = sources.values[at], owners[at]
        if not sizes[word]:
            row = used
        first, n = targets.starts[pair], targets.starts[pair + 1] - targets.starts[pair]
        cell = cells.starts[pair] + (at - sources.starts[pair]) * n
        for j in range(n):
            other = targets.values[first + j]
            if latest[other] < row:
                latest[other], met[used] = used, other
                used += 1
            cells.values[cell + j] = latest[other]
        sizes[word] = used - row


@kernel
def _expect(
    grids: Grids,
    table: Array,
    tension: float,
    grid: Array,
    totals: Array,
    counts: Array,
    links: Array,
) -> tuple[float, float]:
    """Fill whichever of `counts` and `links` is not empty. Inner loops run along rows."""
    likelihood = distance = linked = 0.0
    sources, targets, starts = grids.sources.starts, grids.targets.starts, grids.cells.starts
    for pair in range(len(starts) - 1):
        m, n = sources[pair + 1] - sources[pair] - 1, targets[pair + 1] - targets[pair]
        cells = grids.cells.values[starts[pair] : starts[pair + 1]].reshape(m + 1, n)
        if tension:
            _fill_prior(grid, totals, m, n, tension)
        for j in range(n):
            totals[j] = 0.0
        for i in range(m + 1):
            for j in range(n):
                weight = table[cells[i, j]] * (grid[i, j] if tension else 1 / (m + 1))
                grid[i, j] = weight
                totals[j] += weight
        if len(links):
            for j in range(n):
                best, most = 0, grid[0, j]
                for i in range(1, m + 1):
                    best, most = i if grid[i, j] > most else best, max(most, grid[i, j])
                links[targets[pair] + j] = best - 1
            continue
        for j in range(n):
            likelihood += math.log(totals[j])
            totals[j] = 1 / totals[j]
        for i in range(m + 1):
            for j in range(n):
                counts[cells[i, j]] += grid[i, j] * totals[j]
        for i in range(1, m + 1 if tension else 0):
            for j in range(n):
                distance += grid[i, j] * totals[j] * off_diagonal(i, j, m, n)
                linked += grid[i, j] * totals[j]
    return likelihood, distance / max(linked, FLOOR)


@kernel
def _fill_prior(grid: Array, totals: Array, m: int, n: int, tension: float) -> None:
    fill_pull(grid, m, n, tension)
    for j in range(n):
        grid[0, j], totals[j] = NULL_SHARE, 0.0
    for i in range(1, m + 1):
        for j in range(n):
            totals[j] += grid[i, j]
    for i in range(1, m + 1):
        for j in range(n):
            grid[i, j] *= (1 - NULL_SHARE) / totals[j]


@kernel
def _maximise(starts: Array, counts: Array, prior: float, table: Array) -> None:
    for word in range(len(starts) - 1):
        total = FLOOR
        for at in range(starts[word], starts[word + 1]):
            total += counts[at] + prior
        total = _exp_digamma(total) if prior else total
        for at in range(starts[word], starts[word + 1]):
            count = _exp_digamma(counts[at] + prior) if prior else counts[at]
            table[at] = max(count / total, FLOOR)


@inline
def _exp_digamma(x: float) -> float:
    """By the recurrence up to 4, then the asymptotic series: good to one part in 10,000."""
    shift = 0.0
    while x < 4:
        shift -= 1 / x
        x += 1
    return math.exp(shift) * (x - 0.5 + 1 / (24 * (x - 0.5)))

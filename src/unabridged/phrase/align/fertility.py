"""IBM Model 3 (Brown et al. 1993), in which each source word yields some number of target words.

Exact EM is intractable. Each pair climbs from its last alignment, by moving one link or swapping
two, and counts are taken over the summit and its neighbours. A step costs O(l (m + l)).

Two departures serve small corpora. Distortion d(j | i, m, l) is the diagonal model's curve, not a
table. Each word's fertilities are smoothed towards those of all words.

NULL's words pay for their positions too, at 1 / l each (Och & Ney 2003). Otherwise NULL is the one
cause without distortion, and takes a fifth of all words.
"""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.phrase.align.ibm import FLOOR, Grids, fill_pull
from unabridged.phrase.arrays import Array

MOST_FERTILE = 9

_FIRST_FERTILITIES = np.array([0.2, 0.65, 0.1, 0.04, *[0.01 / 6] * 6])
_FIRST_SPURIOUS = 0.05
_SMOOTHING = 8.0
_BETTER = 1 + 1e-9


class Model3(NamedTuple):
    table: Array
    fertilities: Array
    """n(fertility | word), as [source words with NULL, MOST_FERTILE + 1]."""
    spurious: float
    """p1: the chance that a word from NULL follows a real one."""
    tension: float


class Counts(NamedTuple):
    table: Array
    fertilities: Array
    spurious: Array
    """Target words from NULL, and from real words."""


def first_model(grids: Grids, table: Array, tension: float) -> Model3:
    fertilities = np.tile(_FIRST_FERTILITIES, (grids.table.size, 1))
    return Model3(table, fertilities, _FIRST_SPURIOUS, tension)


def expect(grids: Grids, model: Model3, links: Array) -> Counts:
    """The E step. It improves `links` in place, but for pairs that the model cannot generate."""
    counts = Counts(np.zeros(len(model.table)), np.zeros(model.fertilities.shape), np.zeros(2))
    rows, columns = grids.sources.lengths.max(initial=0), grids.targets.lengths.max(initial=0)
    grid, shares = np.empty((2, rows, columns))
    _expect(grids, model, links, counts, grid, shares, np.empty((4, rows)), np.empty(rows, int))
    return counts


def maximise(model: Model3, table: Array, counts: Counts) -> Model3:
    overall = counts.fertilities.sum(axis=0) + _FIRST_FERTILITIES
    smoothed = counts.fertilities + _SMOOTHING * overall / overall.sum()
    spurious = float(np.clip(counts.spurious[0] / max(counts.spurious[1], 1), 1e-4, 0.5))
    return Model3(table, smoothed / smoothed.sum(axis=1, keepdims=True), spurious, model.tension)


@kernel
def _expect(
    grids: Grids,
    model: Model3,
    links: Array,
    counts: Counts,
    grid: Array,
    shares: Array,
    spare: Array,
    fertility: Array,
) -> None:
    up, down, gained, lost = spare[0], spare[1], spare[2], spare[3]
    for pair in range(len(grids.cells.starts) - 1):
        words = grids.sources.values[grids.sources.starts[pair] : grids.sources.starts[pair + 1]]
        own = links[grids.targets.starts[pair] : grids.targets.starts[pair + 1]]
        cells = grids.cells.values[grids.cells.starts[pair] : grids.cells.starts[pair + 1]]
        m, n = len(words) - 1, len(own)
        if n > MOST_FERTILE * m:
            continue
        _weigh(model, cells, m, n, grid)
        _start(grid, own, m, fertility)
        while True:
            _odds(model, words, n, fertility, up, down)
            if not _climb(grid, own, m, fertility, up, down):
                break
        total = _visit_neighbours(grid, own, m, up, down, shares, gained, lost)
        for i in range(m + 1):
            for j in range(n):
                counts.table[cells[i * n + j]] += shares[i, j] / total
            if i:
                row = counts.fertilities[words[i]]
                row[fertility[i]] += max(1 - (gained[i] + lost[i]) / total, 0.0)
                row[min(fertility[i] + 1, MOST_FERTILE)] += gained[i] / total
                row[max(fertility[i] - 1, 0)] += lost[i] / total
        spurious = fertility[0] + (gained[0] - lost[0]) / total
        counts.spurious[0] += spurious
        counts.spurious[1] += n - spurious
        for j in range(n):
            own[j] -= 1


@inline
def _weigh(model: Model3, cells: Array, m: int, n: int, grid: Array) -> None:
    """What each link multiplies the probability by: translation times distortion."""
    fill_pull(grid, m, n, model.tension)
    for j in range(n):
        grid[0, j] = model.table[cells[j]] / n
    for i in range(1, m + 1):
        total = 0.0
        for j in range(n):
            total += grid[i, j]
        for j in range(n):
            grid[i, j] *= model.table[cells[i * n + j]] / total


@inline
def _start(grid: Array, links: Array, m: int, fertility: Array) -> None:
    """Count positions from NULL, and move any link that gives a word too many."""
    for i in range(m + 1):
        fertility[i] = 0
    for j in range(len(links)):
        chosen = links[j] + 1
        if fertility[chosen] >= (MOST_FERTILE if chosen else len(links) // 2):
            best = 0.0
            for i in range(1, m + 1):
                if fertility[i] < MOST_FERTILE and grid[i, j] > best:
                    chosen, best = i, grid[i, j]
        links[j] = chosen
        fertility[chosen] += 1


@inline
def _odds(model: Model3, words: Array, n: int, fertility: Array, up: Array, down: Array) -> None:
    """What the probability is multiplied by if a source word gains, or loses, one target word."""
    up[0] = _null_odds(fertility[0], n, model.spurious)
    down[0] = 1 / _null_odds(fertility[0] - 1, n, model.spurious) if fertility[0] else 0.0
    for i in range(1, len(words)):
        row, now = model.fertilities[words[i]], fertility[i]
        up[i] = (now + 1) * row[now + 1] / row[now] if now < MOST_FERTILE else 0.0
        down[i] = row[now - 1] / (now * row[now]) if now else 0.0


@inline
def _null_odds(now: int, n: int, spurious: float) -> float:
    if 2 * (now + 1) > n:
        return 0.0
    ways = (n - 2 * now) * (n - 2 * now - 1) / ((now + 1) * (n - now))
    return ways * spurious / max((1 - spurious) ** 2, FLOOR)


@inline
def _swap_odds(grid: Array, links: Array, j: int, k: int) -> float:
    odds: float = grid[links[k], j] * grid[links[j], k] / (grid[links[j], j] * grid[links[k], k])
    return odds


@kernel
def _climb(grid: Array, links: Array, m: int, fertility: Array, up: Array, down: Array) -> bool:
    """Go to the best neighbour, if it is better."""
    best, moved, to, swapped = _BETTER, -1, -1, -1
    for j in range(len(links)):
        leaving = down[links[j]] / grid[links[j], j]
        for i in range(m + 1):
            odds = leaving * up[i] * grid[i, j]
            if odds > best and i != links[j]:
                best, moved, to, swapped = odds, j, i, -1
        for k in range(j):
            odds = _swap_odds(grid, links, j, k)
            if odds > best:
                best, moved, to, swapped = odds, j, links[k], k
    if moved < 0:
        return False
    if swapped < 0:
        fertility[links[moved]] -= 1
        fertility[to] += 1
    else:
        links[swapped] = links[moved]
    links[moved] = to
    return True


@kernel
def _visit_neighbours(
    grid: Array,
    links: Array,
    m: int,
    up: Array,
    down: Array,
    shares: Array,
    gained: Array,
    lost: Array,
) -> float:
    """Sum the odds of the alignments that hold each link, or in which a word gains or loses one.

    Returns the sum over all, in which the summit counts 1.
    """
    total = 1.0
    for i in range(m + 1):
        gained[i] = lost[i] = 0.0
    for j in range(len(links)):
        leaving = down[links[j]] / grid[links[j], j]
        for i in range(m + 1):
            shares[i, j] = odds = 0.0 if i == links[j] else leaving * up[i] * grid[i, j]
            gained[i] += odds
            lost[links[j]] += odds
            total += odds
        for k in range(j):
            if links[j] != links[k]:
                odds = _swap_odds(grid, links, j, k)
                shares[links[k], j] += odds
                shares[links[j], k] += odds
                total += odds
    for j in range(len(links)):
        elsewhere = 0.0
        for i in range(m + 1):
            elsewhere += shares[i, j]
        shares[links[j], j] = max(total - elsewhere, 0.0)
    return total

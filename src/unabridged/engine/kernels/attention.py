"""Attention that follows lists of slots, so that a key is written once and never moved."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.kernels.simd import (
    LANES,
    Vector,
    exp,
    fma,
    largest,
    load,
    maximum,
    prefetch,
    splat,
    store,
    store_totals,
    total,
)
from unabridged.search.scorer import Ints

Cache = NDArray[Any]
"""One layer's [slots, 2 * inner]: keys, then values. float32, or half precision as uint16."""


@kernel
def remember(rows: Array, first_column: int, slots: Ints, cache: Cache) -> None:
    """Copy each row's keys and values, which start at `first_column`, into its slot."""
    size = cache.shape[1]
    for row in range(len(slots)):
        start, to = row * rows.shape[1] + first_column, slots[row] * size
        for at in range(0, size, LANES):
            store(cache, to + at, load(rows, start + at))


@kernel
def attend(
    queries: Array,
    cache: Cache,
    paths: Ints,
    rows: Ints,
    bias: Array,
    head_width: int,
    out: Array,
    shares: Array,
) -> None:
    """Let each query read the slots of one path. The attention scale is already in the queries.

    rows [3, n] gives each query's path, how many slots of it to read, and the column of
    bias [heads, any] that belongs to the first of them. Unless `shares` is empty, each query's
    attention is written there as the mean over heads.
    """
    heads, size = bias.shape[0], cache.shape[1]
    room = paths.shape[1] + LANES
    scores = np.empty((heads, room), np.float32)
    starts = np.empty((2, room), np.int64)
    for row in range(rows.shape[1]):
        count, first_bias = rows[1, row], rows[2, row]
        # The next row's slots are fetched while this one's are read.
        for which in range(2):
            other = min(row + which, rows.shape[1] - 1)
            for key in range(count + 3):
                starts[which, key] = paths[rows[0, other], min(key, rows[1, other] - 1)] * size
        _score(queries, row * queries.shape[1], cache, starts, count, head_width, scores)
        for head in range(heads):
            _softmax(scores, head, count, bias, head * bias.shape[1] + first_bias)
        _mix(scores, starts, count, cache, head_width, out, row * out.shape[1])
        if len(shares):
            for head in range(heads):
                for key in range(count):
                    shares[row, key] += scores[head, key] / heads


@inline
def _score(
    queries: Array, query: int, cache: Cache, starts: Ints, count: int, width: int, scores: Array
) -> None:
    """Each head's product with four keys at a time."""
    for key in range(0, count, 4):
        first, second = starts[0, key], starts[0, key + 1]
        third, fourth = starts[0, key + 2], starts[0, key + 3]
        for head in range(len(scores)):
            a = b = c = d = splat(0.0)
            at = head * width
            while at < (head + 1) * width:
                for ahead in range(4):
                    prefetch(cache, starts[1, key + ahead] + at)
                low, high = load(queries, query + at), load(queries, query + at + LANES)
                a = _add_products(a, low, high, cache, first + at)
                b = _add_products(b, low, high, cache, second + at)
                c = _add_products(c, low, high, cache, third + at)
                d = _add_products(d, low, high, cache, fourth + at)
                at += 2 * LANES
            store_totals(scores, head * scores.shape[1] + key, a, b, c, d)


@inline
def _add_products(sums: Vector, low: Vector, high: Vector, cache: Cache, at: int) -> Vector:
    return fma(high, load(cache, at + LANES), fma(low, load(cache, at), sums))


@inline
def _softmax(scores: Array, head: int, count: int, bias: Array, bias_start: int) -> None:
    start = head * scores.shape[1]
    store(scores, start + count, splat(-1e30))
    high = splat(-1e30)
    for at in range(0, count, LANES):
        values = load(scores, start + at) + load(bias, bias_start + at)
        store(scores, start + at, values)
        high = maximum(high, values)
    high, sums = splat(largest(high)), splat(0.0)
    for at in range(start, start + count, LANES):
        values = exp(load(scores, at) - high)
        store(scores, at, values)
        sums = sums + values
    scale = splat(1 / total(sums))
    for at in range(start, start + count, LANES):
        store(scores, at, load(scores, at) * scale)


@inline
def _mix(
    scores: Array, starts: Ints, count: int, cache: Cache, head_width: int, out: Array, to: int
) -> None:
    """Sum the values by their weights, four vectors at a time, which two heads may share."""
    inner = cache.shape[1] // 2
    last = scores.shape[0] - 1
    for at in range(0, inner, 4 * LANES):
        left, right = min(at // head_width, last), min((at + 2 * LANES) // head_width, last)
        a = b = c = d = splat(0.0)
        for key in range(count):
            prefetch(cache, starts[1, key] + inner + at)
            prefetch(cache, starts[1, key] + inner + at + 2 * LANES)
            start = starts[0, key] + inner + at
            a = fma(splat(scores[left, key]), load(cache, start), a)
            b = fma(splat(scores[left, key]), load(cache, start + LANES), b)
            c = fma(splat(scores[right, key]), load(cache, start + 2 * LANES), c)
            d = fma(splat(scores[right, key]), load(cache, start + 3 * LANES), d)
        store(out, to + at, a)
        store(out, to + at + LANES, b)
        store(out, to + at + 2 * LANES, c)
        store(out, to + at + 3 * LANES, d)

"""The few words of the output layer that matter in a row, found cheaply and scored exactly.

The share of signs in which two vectors differ estimates their product without bias, and with a
known error (Charikar 2002; Gao & Long 2024). A word is scored if, allowing for that error, it
could be near the best one. So a model that the signs suit badly loses time and no quality: its
lists grow too long, and its rows go through the whole layer.
"""

import numpy as np
from numpy.typing import NDArray

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.engine.kernels.matmul import Array, Words, pack_row
from unabridged.engine.kernels.simd import (
    LANES,
    Vector,
    at_least,
    count_differing,
    counted,
    fma,
    largest,
    load,
    lowest_bit,
    maximum,
    prefetch,
    splat,
    store,
)
from unabridged.engine.kernels.tile import dot_int8
from unabridged.engine.kernels.vocabulary import BLOCK, peak_at
from unabridged.search.scorer import Floats

ROWS_AT_ONCE = 6
ERROR = 1.21
"""An estimate's standard error is this times the two vectors' lengths, over the width's root."""
# How many standard errors an estimate may be too low by.
_DOUBT = 2.3
# So many of the other words are scored too, for the probability that they have together.
_SAMPLED = 128
# One of those stands for no more than this, in logarithms and against the best word.
_MOST_SAMPLED = -3.5
_AHEAD = 8


@kernel
def score_shortlists(
    states: Array,
    balance: Array,
    bits: Array,
    wanted: Floats,
    signs: Words,
    rows: Words,
    terms: Array,
    eos: int,
    banned: NDArray[np.bool_],
    bounds: Array,
    logits: Array,
    tokens: Words,
    rests: Floats,
) -> None:
    """Fill each row's `logits` and `tokens`, the EoS first, and pad with minus infinity.

    bits: the signs of each rotated state.
    wanted [4, n]: that state's length, its usual error, how far below the best logit words
    matter, and whether the EoS may count as the best.
    rests: the log-sum of all logits that are not listed, or NaN if the list had no room.
    bounds [ROWS_AT_ONCE, words] is scratch space.
    """
    words, size = rows.shape[1], len(rows)
    packed, ranges = np.empty(words, np.int32), np.empty((1, 2), np.float32)
    peaks = np.empty((ROWS_AT_ONCE, size // BLOCK), np.float32)
    for row in range(len(rests)):
        own = row % ROWS_AT_ONCE
        if own == 0:
            _bound(
                bits, wanted, row, min(row + ROWS_AT_ONCE, len(rests)), signs, terms, bounds, peaks
            )
        pack_row(states, row * states.shape[1], balance, packed, words, ranges, 0)
        bounds[own, eos], tokens[row, 0] = -np.inf, eos
        peaks[own, eos // BLOCK] = peak_at(bounds, own * size + eos // BLOCK * BLOCK)
        bar = -np.inf
        for block in range(size // BLOCK):
            bar = max(bar, peaks[own, block])
        logits[row, 0] = _logit(packed, ranges, rows, terms, eos)
        best, count = logits[row, 0] if wanted[3, row] else -np.inf, 1
        # The likeliest words come first, as the best logit so far says how far down to look.
        for turn in range(3):
            due = best - wanted[2, row]
            bar = due if turn == 2 else max(due, bar - wanted[1, row])
            first, count = count, _take(bounds, peaks, own, bar, tokens, row, count)
            for place in range(first, count):
                _fetch(rows, tokens[row, min(place + _AHEAD, count - 1)])
                logits[row, place] = _logit(packed, ranges, rows, terms, tokens[row, place])
                if not banned[tokens[row, place]]:
                    best = max(best, logits[row, place])
            if count < 0:
                break
        if count < 0:
            rests[row] = np.nan
            continue
        for place in range(count, logits.shape[1]):
            logits[row, place] = -np.inf
        rest, stride = 1e-30, max(1, size // _SAMPLED)
        for token in range(stride // 2, size, stride):
            if bounds[own, token] > -np.inf:
                logit = _logit(packed, ranges, rows, terms, token)
                rest += min(stride * np.exp(logit - best), np.exp(_MOST_SAMPLED))
        for place in range(1, count):
            if banned[tokens[row, place]]:
                rest += np.exp(np.float64(logits[row, place] - best))
                logits[row, place] = -np.inf
        rests[row] = best + np.log(rest)


@inline
def _bound(
    bits: Array,
    wanted: Floats,
    first: int,
    end: int,
    signs: Words,
    terms: Array,
    bounds: Array,
    peaks: Array,
) -> None:
    """The most that each word's logit is likely to be, and the highest of each block."""
    words, size = signs.shape[1], terms.shape[1]
    top = np.pi / 2 + _DOUBT * ERROR / np.sqrt(32 * words)
    each = -np.pi / (32 * words)
    for block in range(len(signs)):
        for row in range(first, end):
            a = b = c = d = splat(0.0)
            for word in range(words):
                own, at = splat(bits[row, word]), (block * words + word) * BLOCK
                a = count_differing(a, own, load(signs, at))
                b = count_differing(b, own, load(signs, at + LANES))
                c = count_differing(c, own, load(signs, at + 2 * LANES))
                d = count_differing(d, own, load(signs, at + 3 * LANES))
            slope, start = splat(wanted[0, row] * each), splat(wanted[0, row] * top)
            at, to = block * BLOCK, (row - first) * size + block * BLOCK
            a = _finish(a, slope, start, terms, at, bounds, to)
            b = _finish(b, slope, start, terms, at + LANES, bounds, to + LANES)
            c = _finish(c, slope, start, terms, at + 2 * LANES, bounds, to + 2 * LANES)
            d = _finish(d, slope, start, terms, at + 3 * LANES, bounds, to + 3 * LANES)
            peaks[row - first, block] = largest(maximum(maximum(a, b), maximum(c, d)))


@inline
def _finish(
    counts: Vector, slope: Vector, start: Vector, terms: Array, at: int, bounds: Array, to: int
) -> Vector:
    lengths = load(terms, 3 * terms.shape[1] + at)
    bound = fma(fma(counted(counts), slope, start), lengths, load(terms, at))
    store(bounds, to, bound)
    return bound


@inline
def _take(
    bounds: Array, peaks: Array, own: int, bar: float, tokens: Words, row: int, count: int
) -> int:
    """Move the words that reach the bar to the list. Gives its new size, or -1 if it is full."""
    for block in range(peaks.shape[1]):
        if peaks[own, block] >= bar:
            if count + BLOCK > tokens.shape[1]:
                return -1
            first, found = block * BLOCK, 0
            for at in range(0, BLOCK, LANES):
                found |= (
                    at_least(load(bounds, own * bounds.shape[1] + first + at), splat(bar)) << at
                )
            while found:
                token = first + lowest_bit(found)
                tokens[row, count], bounds[own, token] = token, -np.inf
                found, count = found & (found - 1), count + 1
    return count


@inline
def _fetch(rows: Words, token: int) -> None:
    for at in range(0, rows.shape[1], LANES):
        prefetch(rows, token * rows.shape[1] + at)


@inline
def _logit(packed: Words, ranges: Array, rows: Words, terms: Array, token: int) -> float:
    """As the whole layer would give it."""
    weights = np.int64(rows.ctypes.data) + 4 * rows.shape[1] * token
    total = np.float32(dot_int8(np.int64(packed.ctypes.data), weights, rows.shape[1]))
    start = ranges[0, 1] * terms[1, token] + terms[0, token]
    return float(total * (ranges[0, 0] * terms[2, token]) + start)

"""Log-softmax and top-k in one, without ever writing a whole distribution.

Logits are summarised in blocks. Most blocks lie so far below the best that neither the sum nor
the selection needs to read them again.
"""

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.engine.kernels.matmul import Array, Words
from unabridged.engine.kernels.simd import LANES, exp, largest, load, maximum, splat, total
from unabridged.search.scorer import Floats, Ints

BLOCK = 4 * LANES
# A million logits this far below the best would add under 1e-4 to the log of the sum.
_NEGLIGIBLE = 24.0


@kernel
def summarise(logits: Array, banned: Ints, peaks: Array, log_sums: Floats) -> None:
    """Take each row's log-sum-exp. Then ban tokens, and leave each block's maximum in `peaks`."""
    size = logits.shape[1]
    for row in range(len(log_sums)):
        start = row * size
        best = np.float32(-np.inf)
        for block in range(size // BLOCK):
            peaks[row, block] = peak_at(logits, start + block * BLOCK)
            best = max(best, peaks[row, block])
        sums = splat(0.0)
        for block in range(size // BLOCK):
            if not peaks[row, block] < best - _NEGLIGIBLE:
                for at in range(start + block * BLOCK, start + (block + 1) * BLOCK, LANES):
                    sums = sums + exp(load(logits, at) - splat(best))
        log_sums[row] = best + np.log(np.float64(total(sums)))
    ban(logits[: len(log_sums)], banned, peaks)


@kernel
def ban(logits: Array, tokens: Ints, peaks: Array) -> None:
    for row in range(len(logits)):
        for place, token in enumerate(tokens):
            logits[row, token] = -np.inf
            block = token // BLOCK
            if place + 1 == len(tokens) or tokens[place + 1] // BLOCK != block:
                peaks[row, block] = peak_at(logits, row * logits.shape[1] + block * BLOCK)


@inline
def peak_at(logits: Array, start: int) -> np.float32:
    left = maximum(load(logits, start), load(logits, start + LANES))
    right = maximum(load(logits, start + 2 * LANES), load(logits, start + 3 * LANES))
    return np.float32(largest(maximum(left, right)))


@kernel
def collect(
    logits: Array,
    tokens: Words,
    peaks: Array,
    rows: Floats,
    owners: Ints,
    heaps: Ints,
    found: Floats,
) -> None:
    """Add these rows' continuations to the heaps of their requests.

    tokens: those of the logits, or empty if these are the whole vocabulary's.
    rows [5, n]: log of the softmax's divisor, prefix score, floor, cutoff, and row in its request.
    heaps [3, requests]: start in `found`, capacity, and size so far.
    found [any, 4]: total score, log-probability, row and token; a heap has its worst entry first.
    """
    for row in range(len(owners)):
        divisor, score, floor, cutoff, number = rows[:, row]
        owner = owners[row]
        start, capacity, size = heaps[:, owner]
        if capacity == 0:
            continue
        heap = found[start : start + capacity]
        if size == capacity:
            floor = max(floor, heap[0, 0])
        for block in range(peaks.shape[1]):
            peak = peaks[row, block] - divisor
            if peak < cutoff or score + peak <= floor:
                continue
            for column in range(block * BLOCK, (block + 1) * BLOCK):
                log_prob = logits[row, column] - divisor
                if log_prob >= cutoff and score + log_prob > floor:
                    token = tokens[row, column] if len(tokens) else column
                    entry = (score + log_prob, log_prob, number, float(token))
                    if size < capacity:
                        _sift_up(heap, size, entry)
                        size += 1
                    else:
                        _sift_down(heap, size, entry)
                    if size == capacity:
                        floor = heap[0, 0]
        heaps[2, owner] = size


@kernel
def sort_heaps(heaps: Ints, found: Floats) -> None:
    """Put each heap in order, best first."""
    for owner in range(heaps.shape[1]):
        heap = found[heaps[0, owner] :]
        for last in range(heaps[2, owner] - 1, 0, -1):
            entry = _entry(heap, last)
            _put(heap, last, _entry(heap, 0))
            _sift_down(heap, last, entry)


_Entry = tuple[float, float, float, float]


@inline
def _entry(heap: Floats, place: int) -> _Entry:
    return heap[place, 0], heap[place, 1], heap[place, 2], heap[place, 3]


@inline
def _put(heap: Floats, place: int, entry: _Entry) -> None:
    heap[place, 0], heap[place, 1], heap[place, 2], heap[place, 3] = entry


@inline
def _sift_up(heap: Floats, place: int, entry: _Entry) -> None:
    while place and heap[(place - 1) // 2, 0] > entry[0]:
        _put(heap, place, _entry(heap, (place - 1) // 2))
        place = (place - 1) // 2
    _put(heap, place, entry)


@inline
def _sift_down(heap: Floats, size: int, entry: _Entry) -> None:
    """Put `entry` in the place of the worst."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and heap[child + 1, 0] < heap[child, 0]:
            child += 1
        if heap[child, 0] >= entry[0]:
            break
        _put(heap, place, _entry(heap, child))
        place = child
    _put(heap, place, entry)

"""A linear layer over packed weights. No row's result depends on any other row."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.engine.kernels.simd import (
    LANES,
    fma,
    largest,
    load,
    lowest_bit,
    maximum,
    minimum,
    nonzero,
    smallest,
    splat,
    store,
    store_bfloat16,
    store_bytes,
)
from unabridged.engine.kernels.tile import (
    INPUT_LEVELS,
    PANEL,
    ROWS,
    tile_bfloat16,
    tile_float32,
    tile_int8,
    tile_sparse,
)

Array = NDArray[np.float32]
Words = NDArray[np.int32]

# Rows are taken in blocks whose packed inputs stay in the L2 cache.
BLOCK_WORDS = 1 << 17
SCRATCH_WORDS = 3 * BLOCK_WORDS
_CACHE_LINES_A_WORD = PANEL // 16
# After ReLU most inputs are zero. Up to this share of other words, it pays to skip those.
_SPARSE = 0.45
ADD = math.inf
"""In place of `least`: add to what `out` holds."""


class Matrix(NamedTuple):
    weights: Words
    """[panels, words, PANEL]"""
    columns: Array
    """[panels, 3, PANEL]: each output's bias, and for int8 its weights' sum and their scale."""
    balance: Array
    """[inputs]: for int8, what to multiply each input by, as its weights were divided by it."""

    @property
    def outputs(self) -> int:
        return len(self.weights) * PANEL


@kernel
def linear(
    inputs: Array, count: int, matrix: Matrix, out: Array, least: float, packed: Words
) -> None:
    """out = max(inputs @ W + bias, least), for `count` rows.

    `out` must have room for a whole last tile. `packed` is scratch space of `SCRATCH_WORDS`.
    """
    weights, columns, balance = matrix
    add = least == ADD
    panels, words, _ = weights.shape
    per_word = len(balance) // words
    tiles = (count + ROWS - 1) // ROWS
    blocks = -(-tiles // (BLOCK_WORDS // (words * ROWS)))
    block = -(-tiles // blocks) * ROWS
    ranges = np.zeros((block, 2), np.float32)
    ends = np.zeros(block + 1, np.int32)
    stride = out.shape[1]
    panel_bytes = 4 * words * PANEL
    for first in range(0, count, block):
        rows = min(block, count - first)
        sparse = per_word == 4
        for row in range(rows):
            pack_row(inputs, (first + row) * inputs.shape[1], balance, packed, words, ranges, row)
            sparse &= ranges[row, 1] == 0
        for at in range(rows * words, min(block, rows + ROWS) * words):
            packed[at] = 0
        sparse = sparse and _list_words(packed, rows, words, ends) <= _SPARSE * rows * words
        for panel in range(panels):
            here = np.int64(weights.ctypes.data) + panel * panel_bytes
            scales = np.int64(columns.ctypes.data) + 12 * PANEL * panel
            for row in range(0, rows, 1 if sparse else ROWS):
                # The first tiles each fetch a part of the next panel.
                part = row // ROWS
                ahead = (
                    here + panel_bytes + 64 * words * part if part < _CACHE_LINES_A_WORD else here
                )
                given = np.int64(packed.ctypes.data) + 4 * row * words
                steps = np.int64(ranges.ctypes.data) + 8 * row
                to = np.int64(out.ctypes.data) + 4 * ((first + row) * stride + panel * PANEL)
                if sparse:
                    given = np.int64(packed.ctypes.data) + 4 * BLOCK_WORDS + 8 * ends[row]
                    size, fetched = ends[row + 1] - ends[row], 64 * ends[row]
                    ahead = here + panel_bytes + fetched if fetched < panel_bytes else given
                    tile_sparse(given, here, ahead, size, steps, scales, to, stride, add, least)
                elif per_word == 4:
                    tile_int8(given, here, ahead, words, steps, scales, to, stride, add, least)
                elif per_word == 2:
                    tile_bfloat16(given, here, ahead, words, steps, scales, to, stride, add, least)
                else:
                    tile_float32(given, here, ahead, words, steps, scales, to, stride, add, least)


@inline
def _list_words(packed: Words, rows: int, words: int, ends: Words) -> int:
    """After the block, list its words that are not zero as `tile_sparse` reads them."""
    count = 0
    for row in range(rows):
        for first in range(0, words, LANES):
            present = nonzero(load(packed, row * words + first))
            while present:
                at, to = first + lowest_bit(present), BLOCK_WORDS + 2 * count
                packed[to], packed[to + 1] = packed[row * words + at], at * PANEL
                present, count = present & (present - 1), count + 1
        ends[row + 1] = count
    return count


@inline
def pack_row(
    inputs: Array, start: int, balance: Array, packed: Words, words: int, ranges: Array, row: int
) -> None:
    """Convert one row. For int8, balance it and spread its own range over the levels."""
    width = len(balance)
    to = row * words
    if width == words:
        for at in range(0, width, LANES):
            store(packed, to + at, load(inputs, start + at))
    elif width == 2 * words:
        for at in range(0, width, LANES):
            store_bfloat16(packed, to + at // 2, load(inputs, start + at))
    else:
        high = low = splat(0.0)
        for at in range(0, width, LANES):
            values = load(inputs, start + at) * load(balance, at)
            high, low = maximum(high, values), minimum(low, values)
        step = max(largest(high) - smallest(low), 1e-20) / INPUT_LEVELS
        # Zero stays exactly zero, which matters after ReLU and in the padding.
        zero = np.rint(-smallest(low) / step)
        ranges[row, 0], ranges[row, 1] = step, -zero * step
        for at in range(0, width, LANES):
            values = load(inputs, start + at) * load(balance, at)
            levels = fma(values, splat(1 / step), splat(zero + 0.5))
            store_bytes(packed, to + at // 4, minimum(levels, splat(INPUT_LEVELS)))

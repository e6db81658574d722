"""One worker's buffers."""

import math

import numpy as np

from unabridged.engine.kernels import matmul
from unabridged.engine.kernels.matmul import Array, Matrix
from unabridged.engine.kernels.tile import ROWS
from unabridged.engine.packed import aligned


class Buffers:
    """Buffers are allocated once and grow when they must. Each has rows to spare for a last tile,
    so kernels are told how many rows count."""

    def __init__(self) -> None:
        self._arrays: dict[tuple[str, int], Array] = {}
        self.scratch = aligned(matmul.SCRATCH_WORDS).view(np.int32)

    def buffer(self, name: str, count: int, width: int) -> Array:
        buffer = self._arrays.get((name, width))
        if buffer is None or len(buffer) < count + ROWS:
            buffer = self._arrays[name, width] = aligned(count * 5 // 4 + ROWS, width)
        return buffer

    def linear(self, inputs: Array, count: int, matrix: Matrix, name: str) -> Array:
        """Apply a layer into the named buffer."""
        out = self.buffer(name, count, matrix.outputs)
        matmul.linear(inputs, count, matrix, out, -math.inf, self.scratch)
        return out

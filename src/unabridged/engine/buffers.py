"""One worker's buffers, and the kernels that write into them."""

import math

import numpy as np

from unabridged.engine.kernels import matmul, pointwise
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.kernels.tile import ROWS
from unabridged.engine.packing import Matrix, PackedNorm

_CACHE_LINE_FLOATS = 16


class Buffers:
    """Buffers are allocated once and grow when they must. Each has rows to spare for a last tile,
    so kernels are told how many rows count."""

    def __init__(self) -> None:
        self._arrays: dict[tuple[str, int], Array] = {}
        self._packed = _aligned(1, matmul.BLOCK_WORDS)[0].view(np.int32)

    def buffer(self, name: str, count: int, width: int) -> Array:
        buffer = self._arrays.get((name, width))
        if buffer is None or len(buffer) < count + ROWS:
            buffer = self._arrays[name, width] = _aligned(count * 5 // 4 + ROWS, width)
        return buffer

    def linear(
        self, inputs: Array, count: int, matrix: Matrix, name: str, least: float = -math.inf
    ) -> Array:
        """Apply a layer into the named buffer. `least=0` is ReLU."""
        out = self.buffer(name, count, matrix.outputs)
        weights, columns, balance = matrix.weights, matrix.columns, matrix.balance
        matmul.linear(inputs, count, weights, columns, balance, out, False, least, self._packed)
        return out

    def add_linear(self, inputs: Array, count: int, matrix: Matrix, out: Array) -> None:
        weights, columns, balance = matrix.weights, matrix.columns, matrix.balance
        matmul.linear(inputs, count, weights, columns, balance, out, True, 0.0, self._packed)

    def norm(self, inputs: Array, count: int, norm: PackedNorm, out: Array | None = None) -> Array:
        if out is None:
            out = self.buffer("normed", count, inputs.shape[1])
        pointwise.norm(inputs, count, norm.width, norm.affine, norm.centre, norm.epsilon, out)
        return out


def _aligned(rows: int, width: int) -> Array:
    memory = np.zeros(rows * width + _CACHE_LINE_FLOATS, np.float32)
    start = -(memory.ctypes.data // 4) % _CACHE_LINE_FLOATS
    return memory[start : start + rows * width].reshape(rows, width)

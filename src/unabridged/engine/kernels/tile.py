"""The inner loop of the matrix product, written in LLVM so that its sums stay in registers.

A tile is `ROWS` rows by `PANEL` columns. All precisions share one layout of 32-bit words: a word
holds four int8 values, two bfloat16 or one float32 along the summed dimension. Each turn of the
loop loads one word for every column, and multiplies it by one word from every row.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from unabridged.engine.kernels import cpu
from unabridged.engine.kernels.simd import INT32, broadcast, call, emit_prefetch, instruction

_WIDE, _VECTORS, ROWS = (16, 4, 6) if cpu.AVX512 else (8, 2, 5)
PANEL = _WIDE * _VECTORS
# Without VNNI, pairs of products are summed in 16 bits, which inputs over 127 could overflow.
INPUT_LEVELS = 255 if cpu.VNNI else 127

_INT64 = ir.IntType(64)
_WORDS = ir.VectorType(INT32, _WIDE)
_FLOATS = ir.VectorType(ir.FloatType(), _WIDE)
_BITS = 32 * _WIDE


def _fma(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return call(builder, f"llvm.fma.v{_WIDE}f32", _FLOATS, first, second, addend)


def _dot_float32(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return _fma(builder, builder.bitcast(inputs, _FLOATS), builder.bitcast(weights, _FLOATS), sums)


def _dot_bfloat16(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    if cpu.BFLOAT16:
        return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", _FLOATS, sums, inputs, weights)
    for half, by in ((builder.shl, _WORDS([16] * _WIDE)), (builder.and_, _WORDS([-65536] * _WIDE))):
        sums = _dot_float32(builder, sums, half(inputs, by), half(weights, by))
    return sums


def _dot_int8(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    if cpu.VNNI:
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{_BITS}", _WORDS, sums, inputs, weights)
    octets = ir.VectorType(ir.IntType(8), 4 * _WIDE)
    shorts = ir.VectorType(ir.IntType(16), 2 * _WIDE)
    multiply, widen = (
        ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512")
        if cpu.AVX512
        else ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd")
    )
    as_octets = builder.bitcast(inputs, octets), builder.bitcast(weights, octets)
    pairs = call(builder, multiply, shorts, *as_octets)
    return builder.add(sums, call(builder, widen, _WORDS, pairs, shorts([1] * 2 * _WIDE)))


class _Memory:
    """Words and vectors at an address, by their distance from it in words."""

    def __init__(self, builder: Any, address: Any, kind: Any) -> None:
        self._builder, self._kind = builder, kind
        self._base = builder.inttoptr(address, kind.as_pointer())

    def at(self, *distances: Any) -> Any:
        pointer = self._base
        for distance in distances:
            step = _INT64(distance) if isinstance(distance, int) else distance
            pointer = self._builder.gep(pointer, [step])
        return pointer

    def vector_at(self, *distances: Any) -> Any:
        kind = ir.VectorType(self._kind, _WIDE).as_pointer()
        return self._builder.bitcast(self.at(*distances), kind)

    def vector(self, *distances: Any) -> Any:
        return self._builder.load(self.vector_at(*distances), align=4)

    def spread(self, *distances: Any) -> Any:
        return broadcast(self._builder, self._builder.load(self.at(*distances)), _WIDE)


def _emit_sums(builder: Any, dot: Callable[..., Any], kind: Any, values: Any) -> list[list[Any]]:
    inputs, weights, ahead = (_Memory(builder, address, INT32) for address in values[:3])
    words = values[3]
    sums = [
        [cgutils.alloca_once_value(builder, kind(None)) for _ in range(_VECTORS)]
        for _ in range(ROWS)
    ]
    with cgutils.for_range(builder, words) as loop:
        emit_prefetch(builder, ahead.at(builder.mul(loop.index, _INT64(16))))
        start = builder.mul(loop.index, _INT64(PANEL))
        columns = [weights.vector(start, column * _WIDE) for column in range(_VECTORS)]
        for row in range(ROWS):
            word = inputs.spread(builder.mul(words, _INT64(row)), loop.index)
            for place, column in zip(sums[row], columns, strict=True):
                builder.store(dot(builder, builder.load(place), word, column), place)
    return [[builder.load(place) for place in row] for row in sums]


def _emit_results(builder: Any, sums: list[list[Any]], values: Any) -> None:
    rows, columns, out = (_Memory(builder, address, ir.FloatType()) for address in values[4:7])
    stride, add, least = values[7:]
    least = broadcast(builder, least, _WIDE)
    results = []
    for row in range(ROWS):
        for vector, value in enumerate(sums[row]):
            column = vector * _WIDE
            start = columns.vector(column)
            if value.type == _WORDS:
                start = _fma(
                    builder, rows.spread(2 * row + 1), columns.vector(PANEL + column), start
                )
                scale = builder.fmul(rows.spread(2 * row), columns.vector(2 * PANEL + column))
                result = _fma(builder, builder.sitofp(value, _FLOATS), scale, start)
            else:
                result = builder.fadd(value, start)
            results.append((out.vector_at(builder.mul(stride, _INT64(row)), column), result))
    with builder.if_else(add) as (adding, setting):
        with adding:
            for place, result in results:
                builder.store(builder.fadd(result, builder.load(place, align=4)), place, align=4)
        with setting:
            for place, result in results:
                under = builder.fcmp_ordered(">", least, result)
                builder.store(builder.select(under, least, result), place, align=4)


def _tile(dot: Callable[..., Any], kind: Any) -> Callable[..., Any]:
    """The tile for one precision. Its first seven arguments, but for `words`, are addresses.

    inputs [ROWS, words]; weights [words, PANEL]; ahead, the weights to prefetch; rows [ROWS, 2],
    each int8 row's step and lowest value; columns [3, PANEL], each column's bias, weight sum and
    scale; out, whose rows are `stride` floats apart. Results are added to `out` if `add`, and
    otherwise are stored after being raised to `least`.
    """

    @instruction
    def tile(
        _typing: Any,
        inputs: Any,
        weights: Any,
        ahead: Any,
        words: Any,
        rows: Any,
        columns: Any,
        out: Any,
        stride: Any,
        add: Any,
        least: Any,
    ) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
            _emit_results(builder, _emit_sums(builder, dot, kind, values), values)

        return types.void(*[types.int64] * 8, types.boolean, types.float32), emit

    return tile


tile_float32 = _tile(_dot_float32, _FLOATS)
tile_bfloat16 = _tile(_dot_bfloat16, _FLOATS)
tile_int8 = _tile(_dot_int8, _WORDS)

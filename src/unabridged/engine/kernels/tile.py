"""The inner loop of the matrix product, written in LLVM so that its sums stay in registers.

A tile is `ROWS` rows by `PANEL` columns. All precisions share one layout of 32-bit words: a word
holds four int8 values, two bfloat16 or one float32 along the summed dimension. Each turn of the
loop loads one word for every column, and multiplies it by one word from every row.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from unabridged.engine.kernels import cpu
from unabridged.engine.kernels.simd import INT32, broadcast, call, emit_prefetch, instruction

# As many sums as the registers hold.
_WIDE, _VECTORS, ROWS = (
    (16, 4, 6) if cpu.AVX512 else (8, 2, 5) if cpu.AVX2 else (4, 4, 4) if cpu.ARM else (4, 2, 4)
)
PANEL = _WIDE * _VECTORS
# Without VNNI, inputs over 127 would overflow a 16-bit sum of two products, or be read as signed.
INPUT_LEVELS = 255 if cpu.VNNI else 127

_INT64 = ir.IntType(64)
_WORDS = ir.VectorType(INT32, _WIDE)
_FLOATS = ir.VectorType(ir.FloatType(), _WIDE)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _WIDE)
_OCTETS = ir.VectorType(ir.IntType(8), 4 * _WIDE)
# By lanes: x86's sums of two products of bytes, and of two products of shorts.
_X86_PAIRS = {
    16: ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
    8: ("avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
    4: ("ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"),
}


def _fma(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{_WIDE}f32", _FLOATS, first, second, addend)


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
        name = f"llvm.x86.avx512.vpdpbusd.{32 * _WIDE}"
        return call(builder, name, _WORDS, sums, inputs, weights)
    octets = [builder.bitcast(words, _OCTETS) for words in (inputs, weights)]
    if cpu.ARM_DOT:
        return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", _WORDS, sums, *octets)
    if cpu.SSSE3:
        multiply, widen = (f"llvm.x86.{name}" for name in _X86_PAIRS[_WIDE])
        pairs = call(builder, multiply, _SHORTS, *octets)
        return builder.add(sums, call(builder, widen, _WORDS, pairs, _SHORTS([1] * 2 * _WIDE)))
    halves = (_halves(builder, words, _SHORTS) for words in (inputs, weights))
    pairs = builder.add(*map(builder.mul, *halves))
    return builder.add(sums, builder.add(*_halves(builder, pairs, _WORDS)))


def _halves(builder: Any, vector: Any, kind: Any) -> tuple[Any, Any]:
    """The lower and the upper half of each lane of this kind, as signed numbers."""
    lanes, half = builder.bitcast(vector, kind), kind([kind.element.width // 2] * kind.count)
    return builder.ashr(builder.shl(lanes, half), half), builder.ashr(lanes, half)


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


def _emit_sums(dot: Callable[..., Any], kind: Any, builder: Any, values: Any) -> list[list[Any]]:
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


def _emit_sparse_sums(builder: Any, values: Any) -> list[list[Any]]:
    """One row, given as pairs of a word that is not zero and where its weights start."""
    inputs, weights, ahead = (_Memory(builder, address, INT32) for address in values[:3])
    sums = [cgutils.alloca_once_value(builder, _WORDS(None)) for _ in range(_VECTORS)]
    with cgutils.for_range(builder, values[3]) as loop:
        word = inputs.spread(loop.index, loop.index)
        start = builder.zext(builder.load(inputs.at(loop.index, loop.index, 1)), _INT64)
        emit_prefetch(builder, ahead.at(builder.mul(loop.index, _INT64(16))))
        for column, place in enumerate(sums):
            vector = weights.vector(start, column * _WIDE)
            builder.store(_dot_int8(builder, builder.load(place), word, vector), place)
    return [[builder.load(place) for place in sums]]


def _emit_results(builder: Any, sums: list[list[Any]], values: Any) -> None:
    rows, columns, out = (_Memory(builder, address, ir.FloatType()) for address in values[4:7])
    stride, add, least = values[7:]
    least = broadcast(builder, least, _WIDE)
    results = []
    for row, own in enumerate(sums):
        for vector, value in enumerate(own):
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


def _tile(emit_sums: Callable[[Any, Any], list[list[Any]]]) -> Callable[..., Any]:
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
            _emit_results(builder, emit_sums(builder, values), values)

        return types.void(*[types.int64] * 8, types.boolean, types.float32), emit

    return tile


tile_float32 = _tile(partial(_emit_sums, _dot_float32, _FLOATS))
tile_bfloat16 = _tile(partial(_emit_sums, _dot_bfloat16, _FLOATS))
tile_int8 = _tile(partial(_emit_sums, _dot_int8, _WORDS))
tile_sparse = _tile(_emit_sparse_sums)


@instruction
def dot_int8(_typing: Any, inputs: Any, weights: Any, words: Any) -> Any:
    """Of one packed row and one output's weights, which lie side by side at these addresses."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        both = [_Memory(builder, address, INT32) for address in values[:2]]
        sums = cgutils.alloca_once_value(builder, _WORDS(None))
        with cgutils.for_range_slice(builder, _INT64(0), values[2], _INT64(_WIDE)) as (at, _):
            vectors = (memory.vector(at) for memory in both)
            builder.store(_dot_int8(builder, builder.load(sums), *vectors), sums)
        return call(builder, f"llvm.vector.reduce.add.v{_WIDE}i32", INT32, builder.load(sums))

    return types.int32(*[types.int64] * 3), emit

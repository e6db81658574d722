"""A vector of 16 floats for Numba code, so that kernels don't depend on the auto-vectoriser.

LLVM turns it into one AVX-512 register, two of AVX2, or four of NEON or SSE. Loads and stores
take a C-contiguous array and a flat index, and check no bounds: callers pad every row to a
multiple of `LANES`.
Arrays of uint16 hold half-precision floats, which Numba has no type for.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from unabridged.engine.kernels.compiling import inline

LANES = 16

Vector = Any

INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_HALVES = ir.VectorType(ir.HalfType(), LANES)
_INTS = ir.VectorType(INT32, LANES)


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by a function that gives its signature and emits its LLVM code."""
    return cast(Callable[..., Any], intrinsic(define))


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _VectorType("float32x16")


def call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    """Emit a call to an LLVM intrinsic."""
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, fastmath=flags)


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(INT32, lanes), None))


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Ask for a cache line in L2. The address need not be valid."""
    line = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, INT32(0), INT32(2), INT32(1))


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())


@instruction
def load(_typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _HALVES if array.dtype == types.uint16 else _FLOATS
        loaded = builder.load(_address(context, builder, signature, values, kind), align=2)
        return builder.fpext(loaded, _FLOATS) if kind is _HALVES else loaded

    return _VECTOR(array, types.intp), emit


@instruction
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = builder.fptrunc(values[2], _HALVES) if array.dtype == types.uint16 else values[2]
        builder.store(value, _address(context, builder, signature, values, value.type), align=2)

    return types.void(array, types.intp, _VECTOR), emit


@instruction
def store_bytes(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store values from 0 to just under 256 as 16 bytes, dropping their fractions."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = builder.trunc(builder.fptosi(values[2], _INTS), ir.VectorType(ir.IntType(8), LANES))
        builder.store(value, _address(context, builder, signature, values, value.type), align=1)

    return types.void(array, types.intp, _VECTOR), emit


@instruction
def store_bfloat16(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rounded = builder.add(builder.bitcast(values[2], _INTS), _INTS([0x8000] * LANES))
        upper = builder.lshr(rounded, _INTS([16] * LANES))
        value = builder.trunc(upper, ir.VectorType(ir.IntType(16), LANES))
        builder.store(value, _address(context, builder, signature, values, value.type), align=2)

    return types.void(array, types.intp, _VECTOR), emit


@instruction
def store_totals(_typing: Any, array: Any, index: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Store the totals of four vectors side by side, for little more than the cost of one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def fold(first: Any, second: Any, picks: list[int], apart: int) -> Any:
            kind = ir.VectorType(INT32, len(picks))
            near = builder.shuffle_vector(first, second, kind(picks))
            far = builder.shuffle_vector(first, second, kind([pick + apart for pick in picks]))
            return builder.fadd(near, far)

        # Neighbouring lanes first, which is cheap, until each quarter holds a part of all four.
        quarters = range(0, LANES, 4)
        mixed = [at + lane for at in quarters for lane in (0, LANES, 1, LANES + 1)]
        paired = [at + lane for at in quarters for lane in (0, 1, LANES, LANES + 1)]
        sums = fold(values[2], values[3], mixed, 2)
        sums = fold(sums, fold(values[4], values[5], mixed, 2), paired, 2)
        for size in (8, 4):
            sums = fold(sums, sums, list(range(size)), size)
        builder.store(sums, _address(context, builder, signature, values, sums.type), align=4)

    return types.void(array, types.intp, *[_VECTOR] * 4), emit


@instruction
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit_prefetch(builder, _address(context, builder, signature, values, INT32))

    return types.void(array, types.intp), emit


@instruction
def splat(_typing: Any, value: Any) -> Any:
    """A vector with the same value in every lane."""
    return _VECTOR(types.float32), lambda _c, builder, _s, v: broadcast(builder, v[0], LANES)


@instruction
def fma(_typing: Any, first: Any, second: Any, addend: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return call(builder, "llvm.fmuladd.v16f32", _FLOATS, *values)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    @instruction
    def operation(_typing: Any, first: Any, second: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda _c, builder, _s, values: emit(builder, *values)

    return operation


def _across(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    @instruction
    def operation(_typing: Any, vector: Any) -> Any:
        return types.float32(_VECTOR), lambda _c, builder, _s, values: emit(builder, values[0])

    return operation


def _as_operator(symbol: Callable[[Any, Any], Any], name: str) -> None:
    operation = _lanewise(lambda builder, a, b: getattr(builder, name)(a, b))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: operation(a, b)) if a == b == _VECTOR else None
    )


_as_operator(operator.add, "fadd")
_as_operator(operator.sub, "fsub")
_as_operator(operator.mul, "fmul")
_as_operator(operator.truediv, "fdiv")

# Where either is NaN these give the second, as the processor's own instructions do.
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
copysign = _lanewise(lambda builder, a, b: call(builder, "llvm.copysign.v16f32", _FLOATS, a, b))


@instruction
def count_differing(_typing: Any, counts: Any, first: Any, second: Any) -> Any:
    """Add to each lane's count the bits in which two vectors differ. `counted` gives it."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        total, *bits = (builder.bitcast(value, _INTS) for value in values)
        differing = call(builder, "llvm.ctpop.v16i32", _INTS, builder.xor(*bits))
        return builder.bitcast(builder.add(total, differing), _FLOATS)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@instruction
def counted(_typing: Any, counts: Any) -> Any:
    return _VECTOR(_VECTOR), lambda _c, b, _s, v: b.sitofp(b.bitcast(v[0], _INTS), _FLOATS)


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


@instruction
def at_least(_typing: Any, vector: Any, bound: Any) -> Any:
    """A number with a bit set for each lane that reaches its bound."""
    return types.int64(_VECTOR, _VECTOR), lambda _c, b, _s, v: _as_bits(b, b.fcmp_ordered(">=", *v))


@instruction
def nonzero(_typing: Any, vector: Any) -> Any:
    """A number with a bit set for each lane that has any."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        lanes = builder.bitcast(values[0], _INTS)
        return _as_bits(builder, builder.icmp_unsigned("!=", lanes, _INTS(None)))

    return types.int64(_VECTOR), emit


@instruction
def lowest_bit(_typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, b, _s, v: b.cttz(v[0], ir.IntType(1)(True))


def _reduce(builder: Any, name: str, *values: Any) -> Any:
    flags = ("reassoc", "nnan", "nsz") if name != "fadd" else ("reassoc", "nsz")
    return call(builder, f"llvm.vector.reduce.{name}.v16f32", ir.FloatType(), *values, flags=flags)


total = _across(lambda builder, vector: _reduce(builder, "fadd", ir.FloatType()(0), vector))
largest = _across(lambda builder, vector: _reduce(builder, "fmax", vector))
smallest = _across(lambda builder, vector: _reduce(builder, "fmin", vector))


def _emit_power_of_two(builder: Any, vector: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, _INTS), _INTS([127] * LANES))
    return builder.fmul(
        vector, builder.bitcast(builder.shl(exponent, _INTS([23] * LANES)), _FLOATS)
    )


_times_power_of_two = _lanewise(_emit_power_of_two)


@inline
def exp(vector: Vector) -> Vector:
    """To about 2e-7, relatively. Arguments are held between -80 and 80."""
    vector = minimum(splat(80.0), maximum(splat(-80.0), vector))
    # Adding 1.5 * 2^23 and taking it away again rounds to a whole number.
    whole = fma(vector, splat(1.44269504), splat(12582912.0)) - splat(12582912.0)
    rest = fma(whole, splat(-0.69314718), vector)
    series = fma(rest, splat(1 / 720), splat(1 / 120))
    series = fma(series, rest, splat(1 / 24))
    series = fma(series, rest, splat(1 / 6))
    series = fma(series, rest, splat(0.5))
    series = fma(series, rest, splat(1.0))
    return _times_power_of_two(fma(series, rest, splat(1.0)), whole)

"""Norms and activations. Rows are padded with zeros, and stay so."""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.kernels.simd import (
    LANES,
    Vector,
    copysign,
    exp,
    fma,
    load,
    splat,
    store,
    total,
)

RELU, GELU, GELU_TANH, SWISH = range(4)
ACTIVATIONS = {"relu": RELU, "gelu": GELU, "gelu_tanh": GELU_TANH, "swish": SWISH}


class PackedNorm(NamedTuple):
    affine: Array
    """The gain, the bias, and a row of ones that marks the `width` real columns."""
    width: int
    centre: bool
    """Layer norm, or else RMS norm."""
    epsilon: float


@kernel
def norm(inputs: Array, count: int, settings: PackedNorm, out: Array) -> None:
    affine, width, centre, epsilon = settings
    padded = inputs.shape[1]
    for start in range(0, count * padded, padded):
        sums = splat(0.0)
        if centre:
            for at in range(0, padded, LANES):
                sums = sums + load(inputs, start + at)
        mean = splat(total(sums) / width)
        squares = splat(0.0)
        for at in range(0, padded, LANES):
            apart = (load(inputs, start + at) - mean) * load(affine, 2 * padded + at)
            squares = fma(apart, apart, squares)
        scale = splat(1 / np.sqrt(total(squares) / width + epsilon))
        for at in range(0, padded, LANES):
            apart = (load(inputs, start + at) - mean) * scale
            store(out, start + at, fma(apart, load(affine, at), load(affine, padded + at)))


@kernel
def activate(values: Array, count: int, kind: int, gates: Array, gated: bool) -> None:
    """Apply an activation in place, but ReLU, which `linear` does. Then multiply by any gates."""
    for at in range(0, count * values.shape[1], LANES):
        value = load(values, at)
        if kind == SWISH:
            value = value / (splat(1.0) + exp(splat(0.0) - value))
        elif kind == GELU_TANH:
            # (1 + tanh(u)) / 2 is the sigmoid of 2u.
            twice = value * fma(value * value, splat(-0.0713548163), splat(-1.5957691216))
            value = value / (splat(1.0) + exp(twice))
        elif kind == GELU:
            value = value * fma(_erf(value * splat(0.70710678)), splat(0.5), splat(0.5))
        store(values, at, value * load(gates, at) if gated else value)


@inline
def _erf(value: Vector) -> Vector:
    """Abramowitz & Stegun's formula 7.1.26, good to 1.5e-7."""
    t = splat(1.0) / fma(copysign(value, splat(1.0)), splat(0.3275911), splat(1.0))
    series = fma(t, splat(1.061405429), splat(-1.453152027))
    series = fma(series, t, splat(1.421413741))
    series = fma(series, t, splat(-0.284496736))
    series = fma(series, t, splat(0.254829592))
    return copysign(splat(1.0) - series * t * exp(splat(0.0) - value * value), value)

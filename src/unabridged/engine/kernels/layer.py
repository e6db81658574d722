"""A whole Transformer layer in one call, so that workers seldom wait for the interpreter."""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels import matmul, pointwise
from unabridged.engine.kernels.attention import Cache, attend, remember
from unabridged.engine.kernels.compiling import kernel
from unabridged.engine.kernels.matmul import Array, Matrix, Words
from unabridged.engine.kernels.pointwise import PackedNorm
from unabridged.search.scorer import Ints


class Part(NamedTuple):
    """An attention or a feed-forward block. A matrix that it lacks has no weights."""

    norm: PackedNorm
    into: Matrix
    """Self-attention: queries, keys and values. Cross-attention: queries. Else the way up."""
    side: Matrix
    """Cross-attention: keys and values. Feed-forward: the gate."""
    out: Matrix


class PackedLayer(NamedTuple):
    attention: Part
    cross: Part
    feed_forward: Part


class View(NamedTuple):
    """What each row attends to. These are the arguments of `attend`."""

    paths: Ints
    rows: Ints
    bias: Array
    shares: Array


class Workspace(NamedTuple):
    states: Array
    normed: Array
    projected: Array
    mixed: Array
    hidden: Array
    gates: Array
    scratch: Words


@kernel
def run_layer(
    layer: PackedLayer,
    pre_norm: bool,
    activation: int,
    head_width: int,
    space: Workspace,
    slots: Ints,
    cache: Cache,
    views: tuple[View, View],
) -> None:
    """Change `space.states`, and write each row's keys and values to its slot of the cache."""
    states, count, scratch = space.states, len(slots), space.scratch
    inputs = space.normed if pre_norm else states
    for number in range(3):
        part = layer[number]
        if len(part.into.weights) == 0:
            continue
        if pre_norm:
            pointwise.norm(states, count, part.norm, inputs)
        if number < 2:
            matmul.linear(inputs, count, part.into, space.projected, -np.inf, scratch)
            if number == 0:
                remember(space.projected, space.mixed.shape[1], slots, cache)
            paths, rows, bias, shares = views[number]
            attend(space.projected, cache, paths, rows, bias, head_width, space.mixed, shares)
        else:
            least, gated = (
                0.0 if activation == pointwise.RELU else -np.inf,
                len(part.side.weights) > 0,
            )
            matmul.linear(inputs, count, part.into, space.hidden, least, scratch)
            if gated:
                matmul.linear(inputs, count, part.side, space.gates, -np.inf, scratch)
            if gated or activation != pointwise.RELU:
                pointwise.activate(space.hidden, count, activation, space.gates, gated)
        result = space.mixed if number < 2 else space.hidden
        matmul.linear(result, count, part.out, states, matmul.ADD, scratch)
        if not pre_norm:
            pointwise.norm(states, count, part.norm, states)

"""A stack of layers as kernel calls over packed weights: for translating, and for BERT."""

from collections.abc import Iterator, Sequence

import numpy as np

from unabridged.engine.buffers import Buffers
from unabridged.engine.kernels import cpu, pointwise
from unabridged.engine.kernels.attention import Cache
from unabridged.engine.kernels.layer import View, Workspace, run_layer
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.kernels.tile import PANEL
from unabridged.engine.packed import PackedStack, padded
from unabridged.search.scorer import Ints

NO_SHARES = np.zeros((0, 0), np.float32)


def new_cache(stack: PackedStack, slots: int) -> Cache:
    halves = cpu.FLOAT16 and stack.precision != "float32"
    return np.empty((slots, 2 * stack.inner), np.uint16 if halves else np.float32)


def encode(
    stack: PackedStack, buffers: Buffers, words: Array, lengths: Sequence[int]
) -> Iterator[Array]:
    """As `run`, for texts of these lengths that lie end to end."""
    sizes = np.array(lengths)
    starts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    slots = np.arange(len(owners))
    places = slots - starts[owners]
    rows = np.stack([owners, sizes[owners], stack.max_positions - 1 - places])
    view = View(starts[:, None] + np.arange(sizes.max()), rows, stack.bias, NO_SHARES)
    caches = [new_cache(stack, len(slots))] * len(stack.layers)
    return run(stack, buffers, words, places, slots, caches, view, view)


def run(
    stack: PackedStack,
    buffers: Buffers,
    words: Array,
    places: Ints,
    slots: Ints,
    caches: Sequence[Cache],
    own: View,
    across: View,
) -> Iterator[Array]:
    """The states after each layer, always in the same buffer, which has rows to spare.

    Only the last layer writes the `shares` of its attention across.
    """
    count, width = words.shape
    hidden = len(stack.layers[0].feed_forward.into.weights) * PANEL
    widths = padded(width), padded(width), 3 * stack.inner, stack.inner, hidden, hidden
    named = zip(Workspace._fields, widths, strict=False)
    space = Workspace._make(
        [*(buffers.buffer(name, count, n) for name, n in named), buffers.scratch]
    )
    states, activation = space.states, pointwise.ACTIVATIONS[stack.activation]
    np.multiply(words, stack.embedding_scale, out=states[:count, :width])
    if stack.positions is not None:
        states[:count, :width] += stack.positions[places]
    if stack.first_norm:
        pointwise.norm(states, count, stack.first_norm, states)
    for layer, cache in zip(stack.layers, caches, strict=True):
        last = layer is stack.layers[-1]
        views = own, across if last else across._replace(shares=NO_SHARES)
        run_layer(layer, stack.pre_norm, activation, stack.head_width, space, slots, cache, views)
        if stack.last_norm and last:
            pointwise.norm(states, count, stack.last_norm, states)
        yield states

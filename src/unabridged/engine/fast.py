"""The fast scorer: the network's layers as kernel calls over packed weights."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from unabridged.engine.buffers import Buffers
from unabridged.engine.cached import CachedScorer, Decoded, Step
from unabridged.engine.kernels import pointwise
from unabridged.engine.kernels.attention import Cache, attend, remember
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.output import Answers
from unabridged.engine.packing import PackedNetwork, PackedStack, Part, padded
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import Ints, Reply, Request

_ACTIVATIONS = {"gelu": pointwise.GELU, "gelu_tanh": pointwise.GELU_TANH, "swish": pointwise.SWISH}
_ENCODED_AT_ONCE = 192
_NO_SHARES = np.zeros((0, 0), np.float32)

_Look = Callable[[Array, int, Array], None]
"""Given projected rows and a layer's number, writes what they attend to."""


class FastScorer(CachedScorer[Array]):
    def __init__(self, network: PackedNetwork, frame: Frame) -> None:
        super().__init__(frame, network.config)
        self._network = network
        self._config = network.config
        self._buffers = Buffers()
        # The kernels leave the EoS out of the continuations by banning it.
        self._banned = np.array(sorted({*frame.banned, network.config.eos}))
        decoder = network.decoder
        self._kind = np.float32 if network.precision == "float32" else np.uint16
        self._caches: list[Cache] = [
            np.empty((0, 2 * decoder.inner), self._kind) for _ in decoder.layers
        ]
        self._filled = 0
        self._no_bias = np.zeros_like(decoder.bias)

    def _encode(self, sources: list[list[int]], slots: Ints) -> None:
        self._grow()
        ends, first = np.cumsum([0, *map(len, sources)]), 0
        for end in range(1, len(ends)):
            if ends[end] - ends[first] >= _ENCODED_AT_ONCE or end == len(sources):
                self._project(self._read(sources[first:end]), slots[ends[first] : ends[end]])
                first = end

    def _read(self, sources: list[list[int]]) -> Array:
        stack = self._network.encoder
        sizes = np.array([len(source) for source in sources])
        starts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        own = np.arange(len(owners))
        places = own - starts[owners]
        paths = starts[:, None] + np.arange(sizes.max())
        rows = np.stack([owners, sizes[owners], self._config.max_positions - 1 - places])
        cache = np.empty((len(own), 2 * stack.inner), self._kind)

        def look(projected: Array, _layer: int, out: Array) -> None:
            remember(projected, stack.inner, own, cache)
            attend(projected, cache, paths, rows, stack.bias, stack.head_width, out, _NO_SHARES)

        if self._network.source_vectors is None:
            words = stack.table[np.concatenate(sources)]
        else:
            with torch.no_grad():
                words = self._network.source_vectors(sources).numpy()
        return self._run(stack, words, places, look, look)

    def _project(self, states: Array, slots: Ints) -> None:
        """Write the keys and values that each cross-attention makes of these states."""
        for (_, part, _), cache in zip(self._network.decoder.layers, self._caches, strict=True):
            assert part and part.side
            remember(
                self._buffers.linear(states, len(slots), part.side, "projected"), 0, slots, cache
            )

    def _decode(self, step: Step, attention: bool) -> Decoded[Array]:
        self._grow()
        stack, caches, count = self._network.decoder, self._caches, len(step.nodes)
        width = stack.head_width
        first_bias = self._config.max_positions - 1 - step.depths
        rows = np.stack([np.arange(count), step.depths + 1, first_bias])
        across = np.stack([step.owners, step.source_sizes[step.owners], 0 * step.owners])
        shares = np.zeros((count, step.sources.shape[1]), np.float32) if attention else _NO_SHARES

        def look(projected: Array, layer: int, out: Array) -> None:
            remember(projected, stack.inner, step.nodes, caches[layer])
            attend(projected, caches[layer], step.paths, rows, stack.bias, width, out, _NO_SHARES)

        def look_across(queries: Array, layer: int, out: Array) -> None:
            wanted = shares if layer == len(stack.layers) - 1 else _NO_SHARES
            attend(queries, caches[layer], step.sources, across, self._no_bias, width, out, wanted)

        states = self._run(stack, stack.table[step.tokens], step.places, look, look_across)
        return Decoded(states, shares if attention else None)

    def _answer(
        self,
        states: Array,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        answers = Answers(self._network, self._buffers, self._banned, requests)
        return answers.replies(states, lengths, source_lengths, nodes)

    def _run(
        self, stack: PackedStack, words: Array, places: Ints, look: _Look, look_across: _Look
    ) -> Array:
        buffers, count, width = self._buffers, len(words), self._config.width
        states = buffers.buffer("states", count, padded(width))
        np.multiply(words, self._config.embedding_scale, out=states[:count, :width])
        if stack.positions is not None:
            states[:count, :width] += stack.positions[places]
        if stack.first_norm:
            buffers.norm(states, count, stack.first_norm, states)
        mixed = buffers.buffer("mixed", count, stack.inner)
        for layer, (attention, cross, feed_forward) in enumerate(stack.layers):
            for part, reader in ((attention, look), (cross, look_across)):
                if part:
                    inputs = self._enter(states, count, part)
                    reader(buffers.linear(inputs, count, part.into, "projected"), layer, mixed)
                    self._leave(mixed, count, part, states)
            hidden = self._hidden(self._enter(states, count, feed_forward), count, feed_forward)
            self._leave(hidden, count, feed_forward, states)
        return buffers.norm(states, count, stack.last_norm, states) if stack.last_norm else states

    def _enter(self, states: Array, count: int, part: Part) -> Array:
        return self._buffers.norm(states, count, part.norm) if self._config.pre_norm else states

    def _leave(self, inputs: Array, count: int, part: Part, states: Array) -> None:
        self._buffers.add_linear(inputs, count, part.out, states)
        if not self._config.pre_norm:
            self._buffers.norm(states, count, part.norm, states)

    def _hidden(self, inputs: Array, count: int, part: Part) -> Array:
        relu = self._config.activation == "relu"
        hidden = self._buffers.linear(inputs, count, part.into, "hidden", 0.0 if relu else -np.inf)
        if part.side or not relu:
            gates = self._buffers.linear(inputs, count, part.side, "gates") if part.side else hidden
            kind = _ACTIVATIONS.get(self._config.activation, pointwise.UNCHANGED)
            pointwise.activate(hidden, count, kind, gates, part.side is not None)
        return hidden

    def _grow(self) -> None:
        """Room is doubled, but memory is only taken up as slots are first written."""
        needed = self._tree.capacity
        if needed > len(self._caches[0]):
            for layer, old in enumerate(self._caches):
                self._caches[layer] = np.empty((2 * needed, old.shape[1]), self._kind)
                self._caches[layer][: self._filled] = old[: self._filled]
        self._filled = needed

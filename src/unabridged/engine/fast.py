"""The fast scorer: the network's layers as kernel calls over packed weights."""

from collections.abc import Callable, Sequence

import numpy as np

from unabridged.engine.cached import CachedScorer, Shares, Step
from unabridged.engine.kernels import pointwise
from unabridged.engine.kernels.attention import Cache, attend, remember
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.output import Answers
from unabridged.engine.packing import PackedNetwork, PackedStack, Part, padded
from unabridged.engine.workspace import Workspace
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import Ints, Reply, Request

_ACTIVATIONS = {"gelu": pointwise.GELU, "gelu_tanh": pointwise.GELU_TANH, "swish": pointwise.SWISH}
_ENCODED_AT_ONCE = 192
_NO_SHARES = np.zeros((0, 0), np.float32)

_Look = Callable[[Array, int, Array], None]
"""Given projected rows and a layer's number, writes what they attend to."""


class FastScorer(CachedScorer[Array]):
    def __init__(self, network: PackedNetwork, frame: Frame) -> None:
        super().__init__(frame)
        self._network = network
        self._config = network.config
        self._work = Workspace()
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
        group: list[list[int]] = []
        first = end = 0
        for source in sources:
            group.append(source)
            end += len(source)
            if end - first >= _ENCODED_AT_ONCE or end == len(slots):
                self._encode_group(group, slots[first:end])
                group, first = [], end

    def _encode_group(self, sources: list[list[int]], slots: Ints) -> None:
        stack, count = self._network.encoder, len(slots)
        sizes = np.array([len(source) for source in sources])
        starts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        own = np.arange(count)
        places = own - starts[owners]
        paths = starts[:, None] + np.arange(sizes.max())
        rows = np.stack([owners, sizes[owners], self._config.max_positions - 1 - places])
        cache = np.empty((count, 2 * stack.inner), self._kind)

        def look(projected: Array, _layer: int, out: Array) -> None:
            remember(projected, stack.inner, own, cache)
            attend(projected, cache, paths, rows, stack.bias, stack.head_width, out, _NO_SHARES)

        states = self._run(stack, np.concatenate(sources), places, look, look)
        for layer, (_, cross, _) in enumerate(self._network.decoder.layers):
            assert cross and cross.side
            projected = self._work.linear(states, count, cross.side, "projected")
            remember(projected, 0, slots, self._caches[layer])

    def _decode(self, step: Step, attention: bool) -> tuple[Array, Shares | None]:
        self._grow()
        stack, caches, count = self._network.decoder, self._caches, len(step.nodes)
        width = stack.head_width
        first_bias = self._config.max_positions - 1 - step.places
        rows = np.stack([np.arange(count), step.places + 1, first_bias])
        across = np.stack([step.owners, step.source_sizes[step.owners], 0 * step.owners])
        shares = np.zeros((count, step.sources.shape[1]), np.float32) if attention else _NO_SHARES

        def look(projected: Array, layer: int, out: Array) -> None:
            remember(projected, stack.inner, step.nodes, caches[layer])
            attend(projected, caches[layer], step.paths, rows, stack.bias, width, out, _NO_SHARES)

        def look_across(queries: Array, layer: int, out: Array) -> None:
            wanted = shares if layer == len(stack.layers) - 1 else _NO_SHARES
            attend(queries, caches[layer], step.sources, across, self._no_bias, width, out, wanted)

        states = self._run(stack, step.tokens, step.places, look, look_across)
        return states, shares if attention else None

    def _answer(
        self,
        states: Array,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        answers = Answers(self._network, self._work, self._banned, requests)
        return answers.replies(states, lengths, source_lengths, nodes)

    def _run(
        self, stack: PackedStack, tokens: Ints, places: Ints, look: _Look, look_across: _Look
    ) -> Array:
        work, count, width = self._work, len(tokens), self._config.width
        states = work.buffer("states", count, padded(width))
        np.multiply(stack.table[tokens], self._config.embedding_scale, out=states[:count, :width])
        if stack.positions is not None:
            states[:count, :width] += stack.positions[places]
        if stack.first_norm:
            work.norm(states, count, stack.first_norm, states)
        mixed = work.buffer("mixed", count, stack.inner)
        for layer, (attention, cross, feed_forward) in enumerate(stack.layers):
            for part, reader in ((attention, look), (cross, look_across)):
                if part:
                    inputs = self._enter(states, count, part)
                    reader(work.linear(inputs, count, part.into, "projected"), layer, mixed)
                    self._leave(mixed, count, part, states)
            hidden = self._hidden(self._enter(states, count, feed_forward), count, feed_forward)
            self._leave(hidden, count, feed_forward, states)
        return work.norm(states, count, stack.last_norm, states) if stack.last_norm else states

    def _enter(self, states: Array, count: int, part: Part) -> Array:
        return self._work.norm(states, count, part.norm) if self._config.pre_norm else states

    def _leave(self, inputs: Array, count: int, part: Part, states: Array) -> None:
        self._work.add_linear(inputs, count, part.out, states)
        if not self._config.pre_norm:
            self._work.norm(states, count, part.norm, states)

    def _hidden(self, inputs: Array, count: int, part: Part) -> Array:
        relu = self._config.activation == "relu"
        hidden = self._work.linear(inputs, count, part.into, "hidden", 0.0 if relu else -np.inf)
        if part.side or not relu:
            gates = self._work.linear(inputs, count, part.side, "gates") if part.side else hidden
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

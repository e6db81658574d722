"""The fast scorer: the network's layers as kernel calls over packed weights."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from unabridged.engine import stacks
from unabridged.engine.buffers import Buffers
from unabridged.engine.cached import CachedScorer, Decoded, Step
from unabridged.engine.device import blas_threads, torch_threads
from unabridged.engine.kernels.attention import remember
from unabridged.engine.kernels.layer import View
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.output import OutputLayer
from unabridged.engine.packed import PackedNetwork, cached_packing
from unabridged.engine.packing import Packer, arrays_of, as_array, pack_network
from unabridged.engine.stacks import NO_SHARES
from unabridged.model.folder import Model, StoredModel
from unabridged.search.scorer import Ints, Reply, Request

if TYPE_CHECKING:
    from torch import Tensor

_ENCODED_AT_ONCE = 192
_LEAST_SLOTS = 16_384


class KernelRunner:
    """Runs a Transformer on the kernels, with a worker for each core.

    A model's own ending and front stay in PyTorch. One that has neither never imports it.
    """

    rows = 320

    def __init__(self, model: Model, precision: str, threads: int) -> None:
        self.precision, self.workers, self._model = precision, threads, model
        self._replaced: dict[str, Array] = {}
        with blas_threads(threads):
            pack = partial(_pack, model, precision)
            if isinstance(model, StoredModel) and model.is_unread:
                self._packed = cached_packing(f"{model.folder} {precision}", model.stamp, pack)
            else:
                self._packed = pack()

    def scorer(self) -> "FastScorer":
        return FastScorer(self._model, self._packed)

    @contextmanager
    def working(self) -> Iterator[None]:
        config = self._model.transformer_config
        in_torch = config.front or config.ending.kind != "single"
        with blas_threads(1), torch_threads(1) if in_torch else nullcontext():
            yield

    def replace_weights(self, weights: Mapping[str, "Tensor"]) -> None:
        self._replaced |= {f"{name}.weight": as_array(one) for name, one in weights.items()}
        network = self._model.transformer
        packer = Packer(network.config, arrays_of(network) | self._replaced, self.precision)
        packer.repack(self._packed, weights)


def _pack(model: Model, precision: str) -> PackedNetwork:
    return pack_network(model.transformer, precision)


class FastScorer(CachedScorer[Array]):
    def __init__(self, model: Model, packed: PackedNetwork) -> None:
        super().__init__(model.vocabulary.frame, model.transformer_config)
        self._model, self._network, self._buffers = model, packed, Buffers()
        self._output = OutputLayer(model, packed, self._buffers)
        self._caches = [stacks.new_cache(packed.decoder, 0) for _ in packed.decoder.layers]
        self._filled = 0
        self._no_bias = np.zeros_like(packed.decoder.bias)

    def _encode(self, sources: list[list[int]], slots: Ints) -> None:
        self._grow()
        ends, first = np.cumsum([0, *map(len, sources)]), 0
        for end in range(1, len(ends)):
            if ends[end] - ends[first] >= _ENCODED_AT_ONCE or end == len(sources):
                self._project(self._read(sources[first:end]), slots[ends[first] : ends[end]])
                first = end

    def _read(self, sources: list[list[int]]) -> Array:
        if self._model.transformer_config.front is None:
            words = self._network.source_table[np.concatenate(sources)]
        else:
            import torch

            with torch.no_grad():
                words = self._model.transformer.source_vectors(sources).numpy()
        lengths = [len(source) for source in sources]
        *_, states = stacks.encode(self._network.encoder, self._buffers, words, lengths)
        return states

    def _project(self, states: Array, slots: Ints) -> None:
        """Write the keys and values that each cross-attention makes of these states."""
        for layer, cache in zip(self._network.decoder.layers, self._caches, strict=True):
            projected = self._buffers.linear(states, len(slots), layer.cross.side, "projected")
            remember(projected, 0, slots, cache)

    def _decode(self, step: Step, attention: bool) -> Decoded[Array]:
        self._grow()
        stack, count = self._network.decoder, len(step.nodes)
        first_bias = stack.max_positions - 1 - step.depths
        rows = np.stack([np.arange(count), step.depths + 1, first_bias])
        own = View(step.paths, rows, stack.bias, NO_SHARES)
        rows = np.stack([step.owners, step.source_sizes[step.owners], 0 * step.owners])
        shares = np.zeros((count, step.sources.shape[1]), np.float32) if attention else NO_SHARES
        across = View(step.sources, rows, self._no_bias, shares)
        words = self._network.target_table[step.tokens]
        *_, states = stacks.run(
            stack, self._buffers, words, step.places, step.nodes, self._caches, own, across
        )
        return Decoded(states, shares if attention else None)

    def _answer(
        self,
        states: Array,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        return self._output.replies(states, lengths, source_lengths, nodes, requests)

    def _grow(self) -> None:
        """There is much room to spare, as memory is only taken up when a slot is first written."""
        needed = self._tree.capacity
        if needed > len(self._caches[0]):
            for layer, old in enumerate(self._caches):
                new = stacks.new_cache(self._network.decoder, max(2 * needed, _LEAST_SLOTS))
                new[: self._filled] = old[: self._filled]
                self._caches[layer] = new
        self._filled = needed

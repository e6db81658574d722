"""The plain scorer: the network's own PyTorch modules over the slot cache.

It is the twin that tests hold the kernels against, and it runs wherever they can't: on GPUs, and
on processors other than x86-64.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.cached import CachedScorer, Decoded, Step, check_finite, slot_table
from unabridged.engine.graphs import Graphs, rounded_up
from unabridged.engine.tree import NOWHERE
from unabridged.model.context import ContextEncoder
from unabridged.model.layers import Attention
from unabridged.model.network import Network
from unabridged.model.padding import pad
from unabridged.model.stack import Aside, padding_bias
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import Ints, Reply, Request
from unabridged.search.selection import reply_from, reply_from_best

# Rows of one sentence share one copy of its encoder keys, in blocks of up to this many.
_LARGEST_BLOCK = 16
_LOGITS_AT_ONCE = 1 << 24


class PlainScorer(CachedScorer[Tensor]):
    def __init__(self, network: Network, frame: Frame, static: bool = False) -> None:
        """With `static`, shapes are rounded up to a few sizes, and on CUDA replayed as graphs."""
        super().__init__(frame, network.config)
        self._network = network
        self._layers = network.decoder.each_layer()
        self._device = network.embedding.device
        self._banned = np.array(frame.banned, np.int64)
        self._graphs = Graphs() if static and self._device.type == "cuda" else None
        self._size: Callable[[int], int] = rounded_up if static else int
        size = network.config.decoder
        inner = size.heads * size.head_width
        self._cache = network.embedding.new_zeros(size.layers, 2, 0, inner)

    @torch.no_grad()
    def _encode(self, sources: list[list[int]], slots: Ints, aside: Aside | None = None) -> None:
        self._grow()
        tokens, present = pad(sources, self._device)
        states = self._network.encode(tokens, present, aside)[present]
        for number, layer in enumerate(self._layers):
            assert layer.cross is not None
            self._remember(number, layer.cross, states, self._tensor(slots))

    @torch.no_grad()
    def _decode(self, step: Step, attention: bool) -> Decoded[Tensor]:
        self._grow()
        counts = np.bincount(step.owners)
        block = min(_LARGEST_BLOCK, 1 << (int(counts.mean()) - 1).bit_length())
        blocks = -(-counts // block)
        seats = np.arange(len(step.owners))
        seats += ((blocks.cumsum() - blocks) * block - (counts.cumsum() - counts))[step.owners]
        total = self._size(blocks.sum())

        def seated(values: Ints, at: Ints, rows: int) -> Tensor:
            table = np.full((rows, *map(self._size, values.shape[1:])), NOWHERE)
            table[..., : values.shape[1] if values.ndim > 1 else None][at] = values
            return self._tensor(table)

        given = [
            seated(rows, seats, total * block)
            for rows in (step.tokens, step.nodes, step.places, step.depths, step.paths)
        ]
        asides = [sentence.aside for sentence in step.sentences]
        for table in (step.sources, *(slot_table(asides)[:1] if any(map(len, asides)) else ())):
            given.append(seated(np.repeat(table, blocks, axis=0), np.arange(blocks.sum()), total))
        run = partial(self._forward, attention)
        results = self._graphs.run(run, attention, given) if self._graphs else run(*given)
        states, crossed, *shares = (result[self._tensor(seats)] for result in results)
        return Decoded(states, shares[0].cpu().numpy() if attention else None, crossed)

    def _forward(
        self,
        attention: bool,
        tokens: Tensor,
        nodes: Tensor,
        places: Tensor,
        depths: Tensor,
        paths: Tensor,
        sources: Tensor,
        asides: Tensor | None = None,
    ) -> list[Tensor]:
        """One step, as [blocks, rows of a block, width]. Nothing here waits for the device."""
        decoder = self._network.decoder
        reach = self._network.config.max_positions - 1
        offsets = torch.arange(paths.shape[1], device=self._device) - depths[:, None]
        bias = decoder.bias(offsets.clamp(max=reach)[:, None])
        source_bias = _slot_bias(sources)
        own, crossed = iter(range(len(self._layers))), iter(range(len(self._layers)))
        shares, read = [], []

        def look(part: Attention, states: Tensor) -> Tensor:
            number, rows = next(own), states.flatten(0, 1)
            self._remember(number, part, rows, nodes)
            keys, values = self._cache[number][:, paths]
            return part.forward(rows[:, None], keys, values, bias).view_as(states)

        def look_across(part: Attention, states: Tensor) -> Tensor:
            keys, values = self._cache[next(crossed)][:, sources]
            if attention and part is self._layers[-1].cross:
                shares.append(part.weights(states, keys, source_bias).flatten(0, 1))
            read.append(part.forward(states, keys, values, source_bias))
            return read[-1]

        def aside(layer: int, states: Tensor) -> Tensor:
            context = self._network.context
            if asides is None or not isinstance(context, ContextEncoder):
                return states
            keys, values = self._cache[layer][:, asides]
            return context.gates(causal=True)[layer].forward(
                states,
                lambda part, normed: part.forward(normed, keys, values, _slot_bias(asides)),
                asides[:, :1, None] != NOWHERE,
            )

        words = functional.embedding(tokens.view(len(sources), -1), self._network.embedding)
        states = decoder.forward(words, places.view(len(sources), -1), look, look_across, aside)
        return [states.flatten(0, 1), read[-1].flatten(0, 1), *shares]

    @torch.no_grad()
    def _answer(
        self,
        states: Tensor,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        eos, size = self._network.config.eos, self._network.config.target_vocabulary
        owners = np.repeat(np.arange(len(requests)), [len(r.parents) for r in requests])
        whole = [r.full or bool(r.avoid) or r.asked is not None for r in requests]
        k = min(size, max(max(request.k, request.max_rank or 1) for request in requests))
        given = [states, self._tensor(lengths), self._tensor(source_lengths)]
        at_once = max(1, _LOGITS_AT_ONCE // size)
        kept, stops, best, tokens = [], [], [], []
        for first in range(0, len(nodes), at_once):
            chunk = slice(first, first + at_once)
            log_probs = self._network.log_probs(*(values[chunk] for values in given))
            kept.append(log_probs[self._tensor(np.array(whole)[owners[chunk]])].cpu().numpy())
            stops.append(log_probs[:, eos].double().cpu().numpy())
            log_probs[:, eos] = log_probs[:, self._tensor(self._banned)] = -torch.inf
            top = log_probs.topk(k)
            best.append(top.values.double().cpu().numpy())
            tokens.append(top.indices.cpu().numpy())
        full, stop, values, columns = map(np.concatenate, (kept, stops, best, tokens))
        check_finite(stop)

        replies = []
        for owner, request in enumerate(requests):
            own = owners == owner
            if whole[owner]:
                rows, full = np.split(full, [len(request.parents)])
                replies.append(reply_from(rows, nodes[own], request, eos, self._banned))
            else:
                replies.append(
                    reply_from_best(values[own], columns[own], stop[own], nodes[own], request)
                )
        return replies

    def _remember(self, layer: int, part: Attention, states: Tensor, slots: Tensor) -> None:
        self._cache[layer, 0].index_copy_(0, slots, part.key(states))
        self._cache[layer, 1].index_copy_(0, slots, part.value(states))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device)

    def _grow(self) -> None:
        more = self._size(self._tree.capacity) - self._cache.shape[2]
        if more > 0:
            self._cache = functional.pad(self._cache, (0, 0, 0, more))
            if self._graphs:
                self._graphs.clear()  # they hold the old cache's address


def _slot_bias(slots: Tensor) -> Tensor:
    """Hides the padding. Every block may read its first slot, so that none holds a NaN."""
    first = torch.arange(slots.shape[1], device=slots.device) == 0
    return padding_bias((slots != NOWHERE) | first)

"""The plain scorer: the network's own PyTorch modules over the slot cache.

It is the twin that tests hold the kernels against, and it runs wherever they can't: on GPUs, and
on processors other than x86-64.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.cached import CachedScorer, Decoded, Step, check_finite, slot_table
from unabridged.engine.graphs import Graphs, rounded_up
from unabridged.engine.selection import select
from unabridged.engine.tree import NOWHERE
from unabridged.model.context import ContextEncoder
from unabridged.model.layers import Attention
from unabridged.model.network import Network
from unabridged.model.padding import pad
from unabridged.model.stack import Aside, padding_bias
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import Ints, Reply, Request

# Rows of one sentence share one copy of its encoder keys, in blocks of up to this many.
_LARGEST_BLOCK = 16
_LOGITS_AT_ONCE = {"cpu": 1 << 24, "cuda": 1 << 26}
# With static shapes, shorter sentences are padded to this, which spares many graphs.
_LEAST_LENGTH = 32


class PlainScorer(CachedScorer[Tensor]):
    def __init__(self, network: Network, frame: Frame, static: bool = False) -> None:
        """With `static`, shapes are rounded up to a few sizes, and on CUDA replayed as graphs."""
        super().__init__(frame, network.config)
        self._network = network
        self._layers = network.decoder.each_layer()
        self._device = network.embedding.device
        self._banned = self._tensor(np.array(frame.banned, np.int64))
        self._graphs = Graphs(self._device) if static and self._device.type == "cuda" else None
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
        total, least = self._size(blocks.sum()), _LEAST_LENGTH if self._graphs else 0

        def seated(values: Ints, at: Ints, rows: int) -> Tensor:
            widths = (self._size(max(width, least)) for width in values.shape[1:])
            table = np.full((rows, *widths), NOWHERE)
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
        taken = self._tensor(seats)
        states, crossed, *shares = (result[taken] for result in results)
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
        counts = [len(request.parents) for request in requests]
        size = self._network.config.target_vocabulary
        k = min(size, max(max(request.k, request.max_rank or 1) for request in requests))
        asked = [r.tokens * 0 if r.asked is None else r.asked for r in requests]
        given = self._tensor(np.stack([lengths, source_lengths, np.concatenate(asked)]))
        each = [request for request in requests for _ in request.parents]
        at_once = max(1, _LOGITS_AT_ONCE[self._device.type] // size)
        full: list[np.ndarray] = []
        chunks = [
            self._best(states[rows], given[:, rows], each[rows], k, full)
            for first in range(0, len(nodes), at_once)
            for rows in [slice(first, first + at_once)]
        ]
        best, tokens, stops, answers = map(torch.cat, zip(*chunks, strict=True))
        replies = select(best, tokens, stops, nodes, requests)
        answered, kept, first = answers.double().cpu().numpy(), iter(full), 0
        for request, reply, count in zip(requests, replies, counts, strict=True):
            if request.asked is not None:
                reply.asked = answered[first : first + count]
            if request.full:
                reply.full = np.stack([*islice(kept, count)])
            first += count
        check_finite(np.concatenate([reply.eos for reply in replies]))
        return replies

    def _best(
        self, states: Tensor, given: Tensor, requests: list[Request], k: int, full: list[np.ndarray]
    ) -> tuple[Tensor, ...]:
        """Each row's best log-probabilities and tokens, and those of the EoS and the asked token.

        `requests` has one for each row. The whole distributions that they want go into `full`.
        """
        eos, (lengths, source_lengths, asked) = self._network.config.eos, given
        log_probs = self._network.log_probs(states, lengths, source_lengths)
        stops, answers = log_probs[:, eos].clone(), log_probs.gather(1, asked[:, None])[:, 0]
        log_probs.index_fill_(1, self._banned, -torch.inf)
        for avoid in {request.avoid for request in requests} - {()}:
            rows = np.flatnonzero([request.avoid == avoid for request in requests])
            log_probs[self._tensor(rows)[:, None], self._tensor(np.array(avoid))] = -torch.inf
        if whole := [row for row, request in enumerate(requests) if request.full]:
            full.extend(log_probs[whole].cpu().numpy())
        log_probs[:, eos] = -torch.inf
        return *log_probs.topk(k), stops, answers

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

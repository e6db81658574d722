"""The fast scorer's last stage: from decoder states to replies."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from unabridged.engine.buffers import Buffers
from unabridged.engine.cached import check_finite
from unabridged.engine.kernels import vocabulary
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.kernels.tile import ROWS
from unabridged.engine.packing import PackedNetwork
from unabridged.search.scorer import Floats, Ints, Reply, Request

# Rows are projected a few at a time, so that their logits stay in the L3 cache.
_LOGITS_AT_ONCE = 2_000_000
_LEAST_ROWS_AT_ONCE = 8 * ROWS


class Answers:
    """The replies to one step's requests, built up a chunk of rows at a time."""

    def __init__(
        self, network: PackedNetwork, buffers: Buffers, banned: Ints, requests: Sequence[Request]
    ) -> None:
        self._network, self._buffers, self._banned, self._requests = (
            network,
            buffers,
            banned,
            requests,
        )
        counts = np.array([len(request.parents) for request in requests])
        self._bounds: list[int] = [0, *counts.cumsum().tolist()]
        self._owners = np.repeat(np.arange(len(requests)), counts)
        count = len(self._owners)
        settings = np.array([(r.floor, r.max_gap, r.may_stop, r.k) for r in requests])
        floors, self._gaps, self._may_stop, _ = settings[self._owners].T
        self._rows = np.empty((5, count))
        self._rows[1] = np.concatenate([request.scores for request in requests])
        self._rows[2] = floors
        self._rows[4] = np.arange(count) - (counts.cumsum() - counts)[self._owners]
        room = np.minimum(settings[:, 3], counts * network.output.outputs).astype(np.int64)
        self._heaps = np.stack([room.cumsum() - room, room, np.zeros_like(room)])
        self._found = np.empty((room.sum(), 4))
        self._eos, self._asked_log_probs = np.empty((2, count))
        self._asked = np.zeros(count, np.int64)
        self._full: dict[int, list[Array]] = {}
        self._special = []
        for owner, request in enumerate(requests):
            if request.asked is not None:
                self._asked[self._bounds[owner] : self._bounds[owner + 1]] = request.asked
            if request.avoid or request.full or request.max_rank:
                self._special.append(owner)

    def replies(
        self, states: Array, lengths: Ints, source_lengths: Ints, nodes: Ints
    ) -> list[Reply]:
        count = len(nodes)
        most = max(_LOGITS_AT_ONCE // self._network.output.outputs, _LEAST_ROWS_AT_ONCE)
        size = math.ceil(count / math.ceil(count / most) / ROWS) * ROWS
        for first in range(0, count, size):
            chunk = slice(first, min(first + size, count))
            self._add(states[chunk], chunk, lengths[chunk], source_lengths[chunk])
        check_finite(self._rows[0])
        vocabulary.sort_heaps(self._heaps, self._found)

        sizes = self._heaps[2]
        starts = sizes.cumsum() - sizes
        found = self._found[np.arange(sizes.sum()) + np.repeat(self._heaps[0] - starts, sizes)]
        log_probs, (rows, tokens) = found[:, 1], found[:, 2:].T.astype(np.int64, order="C")
        replies = []
        for owner, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
            own, best = slice(*self._bounds[owner : owner + 2]), slice(start, start + size)
            reply = Reply(
                nodes=nodes[own],
                eos=self._eos[own],
                cutoffs=self._rows[3, own],
                rows=rows[best],
                tokens=tokens[best],
                log_probs=log_probs[best],
            )
            if self._requests[owner].asked is not None:
                reply.asked = self._asked_log_probs[own]
            if owner in self._full:
                reply.full = np.concatenate(self._full[owner])
            replies.append(reply)
        return replies

    def _add(self, states: Array, chunk: slice, lengths: Ints, source_lengths: Ints) -> None:
        count, eos = len(states), self._network.config.eos
        logits = self._buffers.linear(states, count, self._network.output, "logits")[:count]
        stop, withheld = self._stop(states, logits[:, eos], lengths, source_lengths)
        logits[:, eos] = stop
        asked = logits[np.arange(count), self._asked[chunk]]
        peaks = self._buffers.buffer("peaks", count, logits.shape[1] // vocabulary.BLOCK)[:count]
        divisors = self._rows[0, chunk]
        vocabulary.summarise(logits, self._banned, peaks, divisors)
        if withheld is not None:
            np.logaddexp(divisors, withheld, out=divisors)
        self._eos[chunk] = stop - divisors
        self._asked_log_probs[chunk] = asked - divisors

        rival = np.where(self._may_stop[chunk], stop, -np.inf)
        lowest = np.full(count, -np.inf)
        for owner in self._special:
            first, end = (max(bound - chunk.start, 0) for bound in self._bounds[owner : owner + 2])
            if first < min(end, count):
                own = slice(first, end)
                lowest[own] = self._serve(owner, logits[own], peaks[own], rival[own])
                if self._requests[owner].full:
                    self._keep_full(owner, logits[own], stop[own], divisors[own])
        best = np.maximum(peaks.max(axis=1), rival)
        self._rows[3, chunk] = np.maximum(best - divisors - self._gaps[chunk], lowest - divisors)
        rows = np.ascontiguousarray(self._rows[:, chunk])
        vocabulary.collect(logits, peaks, rows, self._owners[chunk], self._heaps, self._found)

    def _stop(
        self, states: Array, eos_logits: Array, lengths: Ints, source_lengths: Ints
    ) -> tuple[Array, Array | None]:
        """What the network's ending says, less the mean that packing took from every logit."""
        config = self._network.config
        if config.ending.kind == "single":
            return eos_logits.copy(), None
        states = states[:, : config.width]
        shift = (states * self._network.output_mean).sum(axis=1)
        given = (states, eos_logits + shift, lengths, source_lengths)
        with torch.no_grad():
            stop = self._network.ending(*map(torch.from_numpy, given))
        return stop.logit.numpy() - shift, stop.withheld.numpy() - shift

    def _serve(self, owner: int, logits: Array, peaks: Array, rival: Array) -> Array | float:
        """Apply a request's own bans, and give the lowest logit that its rank limit allows."""
        request = self._requests[owner]
        if request.avoid:
            vocabulary.ban(logits, np.array(request.avoid), peaks)
        if not request.max_rank or request.max_rank > logits.shape[1]:
            return -math.inf
        rivals = np.column_stack([logits, rival])
        return np.partition(rivals, -request.max_rank, axis=1)[:, -request.max_rank]

    def _keep_full(self, owner: int, logits: Array, stop: Array, divisors: Floats) -> None:
        config = self._network.config
        full = logits[:, : config.target_vocabulary] - divisors[:, None].astype(np.float32)
        full[:, config.eos] = stop - divisors
        self._full.setdefault(owner, []).append(full)

"""An NPMT network as a `Scorer`.

The paper's beam holds one segmentation of each prefix, and merges those that spell the same. Here
a prefix holds all of its segmentations, weighted, so the next word's probability is exact and any
search can run on it.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.stateful import Advanced, StatefulScorer, States
from unabridged.model.segmental import NEVER, SegmentalNetwork
from unabridged.model.vocabulary import Frame

_LOGITS_AT_ONCE = 1 << 20


class _Prefixes(NamedTuple):
    read: Tensor
    """[rows, width]: the prefix reader's state."""
    segments: Tensor
    """[rows, m, longest, width]: the open segment at each position, for each length so far."""
    weights: Tensor
    """[rows, m, longest]: the log-probability of each, given the prefix."""


class SegmentalScorer(StatefulScorer[Tensor]):
    def __init__(self, network: SegmentalNetwork, frame: Frame) -> None:
        super().__init__(frame, network.config.eos, network.embedding.device)
        self._network = network

    def _encode(self, sources: list[list[int]]) -> list[Tensor]:
        pairs = zip(sources, self._network.encode(sources), strict=True)
        return [encoded[: len(source)] for source, encoded in pairs]

    def _advance(self, encoded: Tensor, before: States | None, tokens: Tensor) -> Advanced:
        """In place of attention, it gives where in the source the next token comes from."""
        network = self._network
        if before is None:
            prefixes, stop = self._start(encoded, tokens)
        else:
            prefixes, stop = self._extend(encoded, _Prefixes(*before), tokens)
        states, weights = prefixes.segments.flatten(1, 2), prefixes.weights.flatten(1)
        rows = max(1, _LOGITS_AT_ONCE // (states.shape[1] * network.config.target_vocabulary))
        log_probs = torch.cat([*map(network.mixture, states.split(rows), weights.split(rows))])
        log_probs[:, self._eos] = stop.clamp(min=NEVER)
        return Advanced(prefixes, log_probs, prefixes.weights.logsumexp(2).softmax(1))

    def _start(self, encoded: Tensor, tokens: Tensor) -> tuple[_Prefixes, Tensor]:
        m, shorter = len(encoded), self._network.config.segment - 1
        read, start, _ = self._network.read(tokens[:, None])
        entering = encoded.new_full((1, m + 1), NEVER)
        entering[0, 0] = 0
        segments = encoded.new_zeros(1, m, shorter, encoded.shape[1])
        weights = encoded.new_full((1, m, shorter), NEVER)
        return self._open(encoded + start, entering, _Prefixes(read[:, 0], segments, weights))

    def _extend(
        self, encoded: Tensor, before: _Prefixes, tokens: Tensor
    ) -> tuple[_Prefixes, Tensor]:
        network = self._network
        read, start, fed = network.read(tokens[:, None], before.read[None])
        _, word = network.judge(before.segments.flatten(1, 2), tokens)
        weights = (before.weights.flatten(1) + word).log_softmax(1).view_as(before.weights)
        segments = network.extend(before.segments, fed[:, None])
        closed = (weights + network.closing(segments)).logsumexp(2)
        going_on = _Prefixes(read[:, 0], segments[:, :, :-1], weights[:, :, :-1])
        return self._open(encoded + start, functional.pad(closed, (1, 0), value=NEVER), going_on)

    def _open(
        self, starts: Tensor, entering: Tensor, going_on: _Prefixes
    ) -> tuple[_Prefixes, Tensor]:
        """Add a new segment at each position, and give the log-probability of passing the last.

        `entering` [rows, m + 1] is that of coming to a position by closing a segment with words.
        """
        fresh = starts.tanh()
        silent = functional.pad(self._network.closing(fresh).double().cumsum(1), (1, 0))
        reached = (silent + (entering - silent).logcumsumexp(1)).float()
        segments = torch.cat([fresh[:, :, None], going_on.segments], 2)
        weights = torch.cat([reached[:, :-1, None], going_on.weights], 2)
        return _Prefixes(going_on.read, segments, weights), reached[:, -1]

"""An NPMT network as a `Scorer`.

The paper's beam holds one segmentation of each prefix, and merges those that spell the same. Here
a prefix holds all of its segmentations, weighted, so the next word's probability is exact and any
search can run on it.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.cached import check_finite
from unabridged.model.segmental import NEVER, SegmentalNetwork
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Reply, Request, Tokens
from unabridged.search.selection import reply_from

_LOGITS_AT_ONCE = 1 << 20


class _Prefixes(NamedTuple):
    read: Tensor
    """[rows, width]: the prefix reader's state."""
    segments: Tensor
    """[rows, m, longest, width]: the open segment at each position, for each length so far."""
    weights: Tensor
    """[rows, m, longest]: the log-probability of each, given the prefix."""


@dataclass
class _Sentence:
    encoded: Tensor
    nodes: dict[int, tuple[Tensor, ...]] = field(default_factory=dict)


class SegmentalScorer:
    def __init__(self, network: SegmentalNetwork, frame: Frame) -> None:
        self._network, self._frame = network, frame
        self._banned = np.array(frame.banned, np.int64)
        self._sentences: dict[int, _Sentence] = {}
        self._numbers = itertools.count()

    @torch.no_grad()
    def admit(self, sources: Sequence[Tokens], contexts: Sequence[Context]) -> list[int]:
        framed = [self._frame.around(source) for source in sources]
        entered = {
            next(self._numbers): _Sentence(encoded[: len(source)])
            for source, encoded in zip(framed, self._network.encode(framed), strict=True)
        }
        self._sentences |= entered
        return list(entered)

    @torch.no_grad()
    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        pairs = zip(sentences, requests, strict=True)
        return [self._answer(self._sentences[sentence], request) for sentence, request in pairs]

    def release(self, sentence: int) -> None:
        del self._sentences[sentence]

    def _answer(self, sentence: _Sentence, request: Request) -> Reply:
        network, eos = self._network, self._network.config.eos
        if request.parents[0] == ROOT:
            prefixes, stop = self._start(sentence.encoded)
        else:
            parents = (sentence.nodes[parent] for parent in request.parents.tolist())
            before = _Prefixes(*map(torch.stack, zip(*parents, strict=True)))
            tokens = torch.from_numpy(request.tokens).to(sentence.encoded.device)
            prefixes, stop = self._extend(sentence.encoded, before, tokens)
        states, weights = prefixes.segments.flatten(1, 2), prefixes.weights.flatten(1)
        rows = max(1, _LOGITS_AT_ONCE // (states.shape[1] * network.config.target_vocabulary))
        log_probs = torch.cat([*map(network.mixture, states.split(rows), weights.split(rows))])
        log_probs[:, eos] = stop.clamp(min=NEVER)
        full = log_probs.cpu().numpy()
        check_finite(full[:, eos])

        nodes = np.array([next(self._numbers) for _ in request.parents])
        held = [] if request.held is None else request.held.tolist()
        sentence.nodes = {node: sentence.nodes[node] for node in held if node != ROOT}
        sentence.nodes.update(zip(nodes.tolist(), zip(*prefixes, strict=True), strict=True))
        reply = reply_from(full, nodes, request, eos, self._banned)
        if request.attention:
            words = slice(len(self._frame.before), len(sentence.encoded) - len(self._frame.after))
            reply.attention = prefixes.weights.logsumexp(2).softmax(1)[:, words].cpu().numpy()
        return reply

    def _start(self, encoded: Tensor) -> tuple[_Prefixes, Tensor]:
        m, shorter = len(encoded), self._network.config.segment - 1
        read, start, _ = self._network.read(
            torch.tensor([self._frame.start[-1:]], device=encoded.device)
        )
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

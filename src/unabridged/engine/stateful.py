"""The bookkeeping of scorers whose prefixes each have a state of fixed size: NPMT and the LSTM."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from unabridged.engine.cached import check_finite
from unabridged.errors import ConfigError
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Ints, Reply, Request, Tokens
from unabridged.search.selection import reply_from, reply_from_best

Encoded = TypeVar("Encoded")
States = Sequence[Tensor]
"""Each has a row for each prefix."""


class Advanced(NamedTuple):
    states: States
    log_probs: Tensor
    """[rows, vocabulary]"""
    attention: Tensor | None
    """[rows, framed source]"""


class StatefulScorer(ABC, Generic[Encoded]):
    def __init__(self, frame: Frame, eos: int, device: torch.device) -> None:
        self._frame, self._eos, self._device = frame, eos, device
        self._sentences: dict[int, tuple[Encoded, dict[int, States]]] = {}
        self._numbers = itertools.count()

    @abstractmethod
    def _encode(self, sources: list[list[int]]) -> Sequence[Encoded]:
        """Read framed sources."""

    @abstractmethod
    def _advance(self, encoded: Encoded, before: States | None, tokens: Tensor) -> Advanced:
        """Extend one sentence's prefixes. With no state, the token is the decoder's first."""

    @torch.no_grad()
    def admit(self, sources: Sequence[Tokens], contexts: Sequence[Context]) -> list[int]:
        handles = [next(self._numbers) for _ in sources]
        encoded = self._encode([self._frame.around(source) for source in sources])
        self._sentences |= {handle: (own, {}) for handle, own in zip(handles, encoded, strict=True)}
        return handles

    @torch.no_grad()
    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        return [*itertools.starmap(self._answer, zip(sentences, requests, strict=True))]

    def release(self, sentence: int) -> None:
        del self._sentences[sentence]

    def _answer(self, sentence: int, request: Request) -> Reply:
        encoded, known = self._sentences[sentence]
        before, tokens = None, torch.tensor(self._frame.start[-1:])
        if request.parents[0] != ROOT:
            parents = (known[parent] for parent in request.parents.tolist())
            before = [*map(torch.stack, zip(*parents, strict=True))]
            tokens = torch.from_numpy(request.tokens)
        states, log_probs, attention = self._advance(encoded, before, tokens.to(self._device))

        nodes = np.array([next(self._numbers) for _ in request.parents])
        held = [] if request.held is None else request.held.tolist()
        kept = {node: known[node] for node in held if node != ROOT}
        kept.update(zip(nodes.tolist(), zip(*states, strict=True), strict=True))
        self._sentences[sentence] = encoded, kept
        reply = reply_for(log_probs, nodes, request, self._eos, self._frame.banned)
        if request.attention:
            if attention is None:
                raise ConfigError("this model has no attention; leave out --coverage")
            end = attention.shape[1] - len(self._frame.after)
            reply.attention = attention[:, len(self._frame.before) : end].cpu().numpy()
        return reply


def reply_for(
    log_probs: Tensor, nodes: Ints, request: Request, eos: int, banned: tuple[int, ...]
) -> Reply:
    """Answer a request from its prefixes' log-probabilities, which are overwritten."""
    stop = log_probs[:, eos].double().cpu().numpy()
    check_finite(stop)
    if request.full or request.asked is not None:
        return reply_from(log_probs.cpu().numpy(), nodes, request, eos, np.array(banned, np.int64))
    log_probs[:, [eos, *banned, *request.avoid]] = -torch.inf
    best = log_probs.topk(min(log_probs.shape[1], max(request.k, request.max_rank or 1)))
    values, tokens = best.values.double().cpu().numpy(), best.indices.cpu().numpy()
    return reply_from_best(values, tokens, stop, nodes, request)

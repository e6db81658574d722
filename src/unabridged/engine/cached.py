"""The bookkeeping that both network scorers share: which slots each sentence and prefix owns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from unabridged.engine.tree import NOWHERE, Tree
from unabridged.errors import ModelError
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Ints, Reply, Request, Tokens

States = TypeVar("States")
Shares = NDArray[np.float32]


@dataclass(frozen=True)
class Step:
    """The rows of one decoder step. A sentence's rows are adjacent."""

    tokens: Ints
    nodes: Ints
    places: Ints
    """[rows]: the token's position in the decoder."""
    paths: Ints
    """[rows, longest]: the slots of the token's prefix, and its own."""
    owners: Ints
    """[rows]: which line of `sources` it translates."""
    sources: Ints
    """[sentences, longest]: the slots of each framed source."""
    source_sizes: Ints


@dataclass(slots=True)
class _Sentence:
    slots: Ints
    base: int
    """The node of the decoder's forced context, all but its last token."""
    live: list[Ints]


class CachedScorer(ABC, Generic[States]):
    """A source token and a target prefix each own one slot, with keys and values for each layer."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._tree = Tree(self._in_use)
        self._sentences: dict[int, _Sentence] = {}
        self._handles = itertools.count()

    @abstractmethod
    def _encode(self, sources: list[list[int]], slots: Ints) -> None:
        """Fill `slots` with what the decoder reads of each source token, in order."""

    @abstractmethod
    def _decode(self, step: Step, attention: bool) -> tuple[States, Shares | None]:
        """Fill the step's nodes, and give its final states and, if asked, its attention."""

    @abstractmethod
    def _answer(
        self,
        states: States,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        """Turn final states into replies."""

    def admit(self, sources: Sequence[Tokens]) -> list[int]:
        framed = [self._frame.around(source) for source in sources]
        ends = np.cumsum([len(tokens) for tokens in framed])
        slots = self._tree.add(np.full(ends[-1], NOWHERE))
        admitted = [_Sentence(own, NOWHERE, []) for own in np.split(slots, ends[:-1])]
        handles = list(itertools.islice(self._handles, len(admitted)))
        self._sentences.update(zip(handles, admitted, strict=True))
        self._encode(framed, slots)
        for token in self._frame.start[:-1]:
            bases = np.array([sentence.base for sentence in admitted])
            step = self._step(admitted, np.arange(len(bases)), bases, np.full(len(bases), token))
            self._decode(step, attention=False)
            for sentence, node in zip(admitted, step.nodes, strict=True):
                sentence.base = node
        return handles

    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        active = [self._sentences[sentence] for sentence in sentences]
        owners = np.repeat(np.arange(len(active)), [len(request.parents) for request in requests])
        parents = np.concatenate([request.parents for request in requests])
        tokens = np.concatenate([request.tokens for request in requests])
        first = np.flatnonzero(parents == ROOT)
        parents[first] = [active[owner].base for owner in owners[first]]
        tokens[first] = self._frame.start[-1]
        for sentence, request in zip(active, requests, strict=True):
            sentence.live = [] if request.held is None else [request.held]

        step = self._step(active, owners, parents, tokens)
        states, shares = self._decode(step, any(request.attention for request in requests))
        lengths = step.places - (len(self._frame.start) - 1)
        source_lengths = step.source_sizes - len(self._frame.around([]))
        replies = self._answer(states, lengths, source_lengths[owners], step.nodes, requests)
        for sentence, reply in zip(active, replies, strict=True):
            sentence.live.append(reply.nodes)
        if shares is not None:
            words = shares[:, len(self._frame.before) :]
            for owner, reply in enumerate(replies):
                if requests[owner].attention:
                    reply.attention = words[owners == owner, : source_lengths[owner]]
        return replies

    def release(self, sentence: int) -> None:
        del self._sentences[sentence]

    def _step(self, active: list[_Sentence], owners: Ints, parents: Ints, tokens: Ints) -> Step:
        nodes = self._tree.add(parents)
        places, paths = self._tree.paths(nodes)
        sizes = np.array([len(sentence.slots) for sentence in active])
        sources = np.full((len(active), sizes.max()), NOWHERE)
        present = np.arange(sizes.max()) < sizes[:, None]
        sources[present] = np.concatenate([sentence.slots for sentence in active])
        return Step(tokens, nodes, places, paths, owners, sources, sizes)

    def _in_use(self) -> Ints:
        sentences = self._sentences.values()
        bases = np.array([sentence.base for sentence in sentences], np.int64)
        owned = [nodes for sentence in sentences for nodes in (sentence.slots, *sentence.live)]
        nodes = np.concatenate([bases, *owned])
        return nodes.compress(nodes != ROOT)


def check_finite(log_probs: NDArray[np.floating]) -> None:
    if not np.isfinite(log_probs).all():
        raise ModelError("the model's scores are not numbers; its weights are damaged")

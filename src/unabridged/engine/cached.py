"""The bookkeeping that both network scorers share: which slots each sentence and prefix owns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unabridged.engine.admission import Admission, lay_out
from unabridged.engine.tree import NOWHERE, Tree
from unabridged.errors import ModelError
from unabridged.model.config import NetworkConfig
from unabridged.model.context import Cache
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Ints, Reply, Request, Tokens

States = TypeVar("States")
Shares = NDArray[np.float32]

_KNOWN_AT_ONCE = 192


@dataclass(frozen=True)
class Step:
    """The rows of one decoder step. A sentence's rows are adjacent."""

    tokens: Ints
    nodes: Ints
    places: Ints
    """[rows]: the token's position in the decoder."""
    depths: Ints
    """[rows]: how many slots come before its own. Under segment memory, more than its position."""
    paths: Ints
    """[rows, longest]: the slots of the token's prefix, and its own."""
    owners: Ints
    """[rows]: which line of `sources` it translates."""
    sources: Ints
    """[sentences, longest]: the slots of each framed source."""
    source_sizes: Ints
    asides: tuple[Ints, Ints] | None
    """The same two for what the context encoder read, if it read for any of the sentences."""


@dataclass(frozen=True)
class Decoded(Generic[States]):
    states: States
    shares: Shares | None
    """The last layer's attention to the source, if it was asked for."""
    crossed: States | None
    """What that attention read, if the network has a cache."""


@dataclass(slots=True)
class _Sentence:
    slots: Ints
    aside: Ints
    base: int = NOWHERE
    """The node of the decoder's known input, all but its last token."""
    first: int = 0
    """That last token."""
    skipped: int = 0
    remembered: int = 0
    """How many slots of its history belong to earlier sentences."""
    cache: Tensor | None = None
    live: list[Ints] = field(default_factory=list)


class CachedScorer(ABC, Generic[States]):
    """A source token and a target prefix each own one slot, with keys and values for each layer."""

    def __init__(self, frame: Frame, config: NetworkConfig, part: object) -> None:
        """`part` is the network's context part."""
        self._frame = frame
        self._context_kind, self._width = config.context_kind, config.width
        self._cache_part = part if isinstance(part, Cache) else None
        self._tree = Tree(self._in_use)
        self._sentences: dict[int, _Sentence] = {}
        self._handles = itertools.count()

    @abstractmethod
    def _encode(
        self, sources: list[list[int]], slots: Ints, asides: list[list[int]], aside_slots: Ints
    ) -> None:
        """Fill the slots with what the decoder reads of each source and each context token."""

    @abstractmethod
    def _decode(self, step: Step, attention: bool) -> Decoded[States]:
        """Fill the step's nodes, and give its final states."""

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

    def admit(self, sources: Sequence[Tokens], contexts: Sequence[Context]) -> list[int]:
        plans = [
            lay_out(self._frame, self._context_kind, source, context)
            for source, context in zip(sources, contexts, strict=True)
        ]
        segments = [segment for plan in plans for segment in (*plan.earlier, plan.own)]
        framed, asides = [one.source for one in segments], [one.aside for one in segments]
        sizes = np.array([len(tokens) for tokens in (*framed, *asides)])
        slots = np.split(self._tree.add(np.full(sizes.sum(), NOWHERE)), sizes.cumsum()[:-1])
        own, aside = slots[: len(segments)], slots[len(segments) :]
        entered = {next(self._handles): _Sentence(*both) for both in zip(own, aside, strict=True)}
        self._sentences |= entered
        self._encode(framed, np.concatenate(own), asides, np.concatenate(aside))

        numbers = iter(entered)
        groups = [list(itertools.islice(numbers, len(plan.earlier) + 1)) for plan in plans]
        self._read_known(plans, [[entered[number] for number in group] for group in groups])
        for plan, (*earlier, handle) in zip(plans, groups, strict=True):
            entered[handle].first, entered[handle].skipped = plan.first, plan.skipped
            for number in earlier:
                self.release(number)
        return [group[-1] for group in groups]

    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        active = [self._sentences[sentence] for sentence in sentences]
        owners = np.repeat(np.arange(len(active)), [len(request.parents) for request in requests])
        parents = np.concatenate([request.parents for request in requests])
        tokens = np.concatenate([request.tokens for request in requests])
        first = np.flatnonzero(parents == ROOT)
        parents[first] = [active[owner].base for owner in owners[first]]
        tokens[first] = [active[owner].first for owner in owners[first]]
        for sentence, request in zip(active, requests, strict=True):
            sentence.live = [] if request.held is None else [request.held]

        step = self._step(active, owners, self._tree.add(parents), tokens)
        decoded = self._decode(step, any(request.attention for request in requests))
        if any(sentence.cache is not None for sentence in active):
            self._consult_caches(active, owners, decoded)
        lengths = step.places - (len(self._frame.start) - 1)
        source_lengths = step.source_sizes - len(self._frame.around([]))
        replies = self._answer(
            decoded.states, lengths, source_lengths[owners], step.nodes, requests
        )
        for sentence, reply in zip(active, replies, strict=True):
            sentence.live.append(reply.nodes)
        if decoded.shares is not None:
            words = decoded.shares[:, len(self._frame.before) :]
            for owner, reply in enumerate(replies):
                if requests[owner].attention:
                    own = slice(active[owner].skipped, source_lengths[owner])
                    reply.attention = words[owners == owner, own]
        return replies

    def release(self, sentence: int) -> None:
        del self._sentences[sentence]

    def _read_known(self, plans: list[Admission], groups: list[list[_Sentence]]) -> None:
        """Run the decoder over the input that is known. A row may attend to others of its step."""
        segments = [segment for plan in plans for segment in (*plan.earlier, plan.own)]
        sentences = [sentence for group in groups for sentence in group]
        sizes = np.array([len(segment.known) for segment in segments])
        if not sizes.any():
            return
        ends, counts = sizes.cumsum(), np.array([len(group) for group in groups])
        # Under segment memory, a sentence and those before it form one history.
        histories = counts if self._context_kind == "memory" else np.ones_like(sizes)
        firsts = histories.cumsum() - histories
        nodes = self._tree.chains(np.add.reduceat(sizes, firsts))
        begins = np.repeat((ends - sizes)[firsts], histories)
        for sentence, size, end, begin in zip(sentences, sizes, ends, begins, strict=True):
            sentence.remembered = end - size - begin
            sentence.base = nodes[end - 1] if end > begin else NOWHERE

        owners = np.repeat(np.arange(len(sizes)), sizes)
        tokens = np.array([token for segment in segments for token in segment.known])
        kept = []
        for first in range(0, len(nodes), _KNOWN_AT_ONCE):
            rows = slice(first, first + _KNOWN_AT_ONCE)
            present, compact = np.unique(owners[rows], return_inverse=True)
            step = self._step([sentences[n] for n in present], compact, nodes[rows], tokens[rows])
            decoded = self._decode(step, attention=False)
            if self._cache_part is not None:
                kept.append(torch.stack(self._for_cache(decoded, len(compact))))
        if kept:
            self._fill_caches(plans, groups, torch.cat(kept, dim=1).split(sizes.tolist(), dim=1))

    @torch.no_grad()
    def _fill_caches(
        self, plans: list[Admission], groups: list[list[_Sentence]], rows: Sequence[Tensor]
    ) -> None:
        """`rows` holds each segment's keys and states, [2, known tokens, width]."""
        assert self._cache_part is not None
        each, start = iter(rows), len(self._frame.start)
        for plan, group in zip(plans, groups, strict=True):
            *earlier, _ = itertools.islice(each, len(group))
            if words := [word for segment in plan.earlier for word in segment.known[start:]]:
                keys, states = torch.cat([own[:, start - 1 : -1] for own in earlier], dim=1)
                group[-1].cache = self._cache_part.write(words, keys, states)

    @torch.no_grad()
    def _consult_caches(
        self, active: list[_Sentence], owners: Ints, decoded: Decoded[States]
    ) -> None:
        """Change the final states in place."""
        assert self._cache_part is not None
        crossed, states = self._for_cache(decoded, len(owners))
        empty = states.new_zeros(self._cache_part.slots, 2, states.shape[1])
        caches = torch.stack([empty if one.cache is None else one.cache for one in active])
        seats = np.arange(len(owners)) - np.searchsorted(owners, owners)
        seated = states.new_zeros(2, len(active), seats.max() + 1, states.shape[1])
        seated[:, owners, seats] = torch.stack([states, crossed])
        states.copy_(self._cache_part(*seated, caches)[owners, seats])

    def _for_cache(self, decoded: Decoded[States], count: int) -> list[Tensor]:
        both = decoded.crossed, decoded.states
        return [torch.as_tensor(rows)[:count, : self._width] for rows in both]

    def _step(self, active: list[_Sentence], owners: Ints, nodes: Ints, tokens: Ints) -> Step:
        depths, paths = self._tree.paths(nodes)
        remembered = np.array([sentence.remembered for sentence in active])
        sources = slot_table([sentence.slots for sentence in active])
        asides = [sentence.aside for sentence in active]
        return Step(
            tokens,
            nodes,
            depths - remembered[owners],
            depths,
            paths,
            owners,
            *sources,
            slot_table(asides) if any(map(len, asides)) else None,
        )

    def _in_use(self) -> Ints:
        sentences = self._sentences.values()
        bases = np.array([sentence.base for sentence in sentences], np.int64)
        owned = [nodes for one in sentences for nodes in (one.slots, one.aside, *one.live)]
        nodes = np.concatenate([bases, *owned])
        return nodes.compress(nodes != ROOT)


def slot_table(rows: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Lists of slots as one padded table, and their sizes."""
    sizes = np.array([len(row) for row in rows])
    table = np.full((len(rows), sizes.max()), NOWHERE)
    table[np.arange(sizes.max()) < sizes[:, None]] = np.concatenate(rows)
    return table, sizes


def check_finite(log_probs: NDArray[np.floating]) -> None:
    if not np.isfinite(log_probs).all():
        raise ModelError("the model's scores are not numbers; its weights are damaged")

"""The bookkeeping that both network scorers share: which slots each sentence and prefix owns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from unabridged.engine.admission import Admission, Segment, lay_out
from unabridged.engine.tree import NOWHERE, Tree
from unabridged.errors import ModelError
from unabridged.model.config import NetworkConfig
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Ints, Reply, Request, Tokens

if TYPE_CHECKING:
    from torch import Tensor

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
    sentences: list["Sentence"]


@dataclass(frozen=True)
class Decoded(Generic[States]):
    states: States
    shares: Shares | None
    """The last layer's attention to the source, if it was asked for."""
    crossed: States | None = None
    """What that attention read. Only the plain scorer gives it."""


@dataclass(slots=True)
class Sentence:
    slots: Ints
    aside: Ints
    """The slots of what the context encoder read."""
    base: int = NOWHERE
    """The node of the decoder's known input, all but its last token."""
    first: int = 0
    """That last token."""
    skipped: int = 0
    remembered: int = 0
    """How many slots of its history belong to earlier sentences."""
    cache: "Tensor | None" = None
    live: list[Ints] = field(default_factory=list)


class CachedScorer(ABC, Generic[States]):
    """A source token and a target prefix each own one slot, with keys and values for each layer."""

    def __init__(self, frame: Frame, config: NetworkConfig) -> None:
        self._frame, self._context_kind = frame, config.context_kind
        self._tree = Tree(self._in_use)
        self._sentences: dict[int, Sentence] = {}
        self._handles = itertools.count()

    @abstractmethod
    def _encode(self, sources: list[list[int]], slots: Ints) -> None:
        """Fill the slots with what the decoder reads of each source token."""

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
        entered = {next(self._handles): Sentence(*both) for both in zip(own, aside, strict=True)}
        self._sentences |= entered
        self._read_sources(segments, np.concatenate(own), np.concatenate(aside))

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

    def _read_sources(self, segments: list[Segment], slots: Ints, aside_slots: Ints) -> None:
        self._encode([segment.source for segment in segments], slots)

    def _read_known(self, plans: list[Admission], groups: list[list[Sentence]]) -> None:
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
        for first in range(0, len(nodes), _KNOWN_AT_ONCE):
            rows = slice(first, first + _KNOWN_AT_ONCE)
            present, compact = np.unique(owners[rows], return_inverse=True)
            step = self._step([sentences[n] for n in present], compact, nodes[rows], tokens[rows])
            self._decode(step, attention=False)

    def _step(self, active: list[Sentence], owners: Ints, nodes: Ints, tokens: Ints) -> Step:
        depths, paths = self._tree.paths(nodes)
        remembered = np.array([sentence.remembered for sentence in active])
        sources = slot_table([sentence.slots for sentence in active])
        return Step(
            tokens, nodes, depths - remembered[owners], depths, paths, owners, *sources, active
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

"""What search asks of a model, and what it gets back.

A prefix of a translation is a node in a tree that the scorer keeps. A search is a generator for
one sentence: it yields a `Request` to extend some nodes, and is sent the `Reply`. `driver.py` runs
many searches side by side, so the algorithms need know nothing of batches.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from unabridged.corpus.documents import Past

Tokens: TypeAlias = Sequence[int]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

ROOT = -1
"""As both parent and token, it stands for the empty prefix."""


@dataclass(frozen=True)
class Context:
    """The sentences before one. They count in no length and no score that search sees."""

    past: Past = ()
    joined: bool = False
    """Read them as the start of this source and target, and not by a trained context part."""

    @property
    def size(self) -> int:
        """At least as many places as they take up in the decoder."""
        return sum(len(target) + 2 for _, target in self.past)


NO_CONTEXT = Context()


@dataclass(kw_only=True, slots=True)
class Request:
    """Extend each of `parents` by its token, and say what could follow these new prefixes."""

    parents: Ints
    tokens: Ints
    scores: Floats
    """The log-probability of each new prefix."""

    k: int = 0
    """How many continuations to return, over all rows together. EoS is never one of them."""
    floor: float = -math.inf
    """A continuation must score above this, its prefix's score included."""
    max_gap: float = math.inf
    """A token may lie at most this far below the best one of its row."""
    max_rank: int | None = None
    """A token must be among this many best of its row."""
    may_stop: bool = True
    """Whether EoS takes part in deciding a row's best tokens."""
    avoid: tuple[int, ...] = ()
    """Tokens to ban, besides those that the scorer always bans."""

    shortlist: bool = False
    """The scorer may pass over improbable tokens, and estimate their share of the softmax."""

    asked: Ints | None = None
    """A token for each row, whose log-probability is wanted even if it is banned."""
    full: bool = False
    attention: bool = False
    held: Ints | None = None
    """Other nodes that the search may come back to. All but their ancestors can be forgotten."""


@dataclass(kw_only=True, slots=True)
class Reply:
    """Bans apply after the softmax, so every figure here is the model's own log-probability."""

    nodes: Ints
    """[n]: the new prefixes."""
    eos: Floats
    """[n]: the log-probability of stopping after each."""
    cutoffs: Floats
    """[n]: the lowest log-probability that `max_gap` and `max_rank` allow in each row."""

    rows: Ints
    """[up to k]: the prefix of each continuation, best continuation first."""
    tokens: Ints
    log_probs: Floats

    asked: Floats | None = None
    full: NDArray[np.float32] | None = None
    """[n, vocabulary], with minus infinity for banned tokens."""
    attention: NDArray[np.float32] | None = None
    """[n, source length]: the last layer's attention, as the mean over its heads."""


class Scorer(Protocol):
    """A model at work on a changing set of sentences. One thread uses it at a time."""

    def admit(self, sources: Sequence[Tokens], contexts: Sequence[Context]) -> list[int]:
        """Read sources, and return a handle for each."""

    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        """Answer one request for every sentence that is admitted and not yet released."""

    def release(self, sentence: int) -> None:
        """Forget a sentence and its nodes."""


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    tokens: tuple[int, ...]
    """Without the EoS."""
    log_prob: float
    """The model's own score, EoS included."""
    score: float
    """What it was ranked by."""
    stop: Literal["eos", "limit"]
    proven: bool | None = None
    """After exact search: whether nothing better exists. False means that the budget ran out."""


Result = TypeVar("Result")
Search: TypeAlias = Generator[Request, Reply, Result]

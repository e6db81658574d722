"""Sets of equally long prefixes, and the rules that say which outputs a sentence may have."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from unabridged.search.scorer import ROOT, Floats, Hypothesis, Ints, Reply, Request, Search


@dataclass(slots=True)
class Prefixes:
    """Prefixes waiting to be scored. Each points back at its own prefix, so none is copied."""

    parents: Ints
    tokens: Ints
    scores: Floats
    length: int
    previous: "Prefixes | None"
    rows: Ints
    """Where each prefix's parent stands in `previous`."""
    coverage: Floats | None = None
    """[n, source length]: attention summed over the steps so far, when it is being asked for."""

    @staticmethod
    def empty() -> "Prefixes":
        root = np.array([ROOT])
        return Prefixes(root, root, np.zeros(1), 0, None, root)

    def __len__(self) -> int:
        return len(self.scores)

    def request(self, **wanted: Any) -> Request:
        return Request(parents=self.parents, tokens=self.tokens, scores=self.scores, **wanted)

    def extend(self, reply: Reply, rows: Ints, tokens: Ints, log_probs: Floats) -> "Prefixes":
        scores = self.scores[rows] + log_probs
        coverage = None if reply.attention is None else self.covered(reply)[rows]
        self.coverage = None  # only the newest prefixes need theirs
        return Prefixes(reply.nodes[rows], tokens, scores, self.length + 1, self, rows, coverage)

    def covered(self, reply: Reply) -> Floats:
        """The coverage after the step that `reply` answers."""
        attention = np.asarray(reply.attention, dtype=np.float64)
        return attention if self.coverage is None else attention + self.coverage

    def between(self, first: int, end: int) -> "Prefixes":
        part = slice(first, end)
        return Prefixes(
            self.parents[part],
            self.tokens[part],
            self.scores[part],
            self.length,
            self.previous,
            self.rows[part],
            None if self.coverage is None else self.coverage[part],
        )

    def above(self, floor: float) -> "Prefixes":
        """Those that score over `floor`. The prefixes must be in order, best first."""
        if not len(self) or self.scores[-1] > floor:
            return self
        return self.between(0, int(np.count_nonzero(self.scores > floor)))

    def spell(self, row: int) -> tuple[int, ...]:
        tokens = []
        level = self
        while level.previous is not None:
            tokens.append(int(level.tokens[row]))
            level, row = level.previous, level.rows[row]
        return tuple(reversed(tokens))


@dataclass(frozen=True, kw_only=True)
class Space:
    """The outputs that a search of one sentence may return. Lengths leave out the EoS."""

    max_length: int
    min_length: int = 0
    prefix: tuple[int, ...] = ()
    avoid: tuple[int, ...] = ()
    max_gap: float = math.inf
    """Cohen & Beck (2019): each token, and the EoS, lies within this of its step's best."""
    max_rank: int | None = None
    """The same paper's other limit: each is among this many best of its step."""
    shortlist: bool = False
    """As in `Request`. A token that the scorer passes over is lost to the search."""

    def start(self, attention: bool = False) -> Search[Prefixes]:
        """Feed the forced prefix. Its tokens count in the length and the score."""
        live = Prefixes.empty()
        for token in self.prefix:
            asked = np.array([token])
            reply = yield live.request(asked=asked, attention=attention)
            assert reply.asked is not None
            live = live.extend(reply, np.zeros(1, np.int64), asked, reply.asked)
        return live

    def request(
        self,
        live: Prefixes,
        k: int,
        floor: float = -math.inf,
        attention: bool = False,
        held: Ints | None = None,
    ) -> Request:
        """Ask for the best `k` continuations that stay inside the space."""
        return Request(
            parents=live.parents,
            tokens=live.tokens,
            scores=live.scores,
            k=k if live.length < self.max_length else 0,
            floor=floor,
            max_gap=self.max_gap,
            max_rank=self.max_rank,
            may_stop=live.length >= self.min_length,
            avoid=self.avoid,
            shortlist=self.shortlist,
            attention=attention,
            held=held,
        )

    def endings(self, live: Prefixes, reply: Reply) -> Ints:
        """The rows that may stop here. At the length limit every row must."""
        if live.length >= self.max_length:
            return np.arange(len(live))
        if live.length < self.min_length:
            return np.arange(0)
        return (reply.eos >= reply.cutoffs).nonzero()[0]

    def finish(
        self, live: Prefixes, reply: Reply, row: int, score: float | None = None
    ) -> Hypothesis:
        """End a prefix. With no `score`, it is ranked by its log-probability."""
        log_prob = float(live.scores[row] + reply.eos[row])
        return Hypothesis(
            tokens=live.spell(row),
            log_prob=log_prob,
            score=log_prob if score is None else score,
            stop="limit" if live.length >= self.max_length else "eos",
        )

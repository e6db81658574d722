"""Greedy search and beam search."""

import math
from dataclasses import replace

import numpy as np

from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking, floors
from unabridged.search.scorer import Hypothesis, Search

_SCOUT_WIDTH = 4
_SCOUT_SLACK = 1e-3


def greedy(space: Space, ranking: Ranking) -> Search[list[Hypothesis]]:
    """Take the most probable token until that is the EoS."""
    return beam(replace(space, max_gap=0.0), ranking, width=1)


def beam(
    space: Space,
    ranking: Ranking,
    width: int,
    nbest: int = 1,
    max_lag: float = math.inf,
    to_beat: float = -math.inf,
) -> Search[list[Hypothesis]]:
    """The `nbest` best outputs among the endings of the `width` best prefixes of each length.

    Stopping is scored after every live prefix and takes no place in the beam, so the empty output
    is always a candidate where the space allows it. Prefixes that can no longer reach the list are
    dropped, which changes no result and ends the search as early as is safe.

    `max_lag` is a guess and not a bound (Freitag & Al-Onaizan 2017): it also drops prefixes that
    lie that many nats behind the best one of their length.
    Outputs that do not score above `to_beat` are left out, so there may be none.
    """
    attention = ranking.coverage > 0
    live = yield from space.start(attention)
    finished: list[Hypothesis] = []
    floor = floors(ranking.needed(to_beat))
    while len(live):
        length = live.length
        reply = yield space.request(live, width, floor[length + 1], attention)
        ranking.observe(length, reply.log_probs)
        rows = space.endings(live, reply)
        if len(rows):
            coverage = live.covered(reply)[rows] if attention else None
            scores = ranking.score(live.scores[rows] + reply.eos[rows], length, coverage)
            for place in np.argsort(-scores, kind="stable")[:nbest]:
                if scores[place] > to_beat:
                    finished.append(space.finish(live, reply, rows[place], float(scores[place])))
            finished = sorted(finished, key=lambda hypothesis: -hypothesis.score)[:nbest]
            if len(finished) == nbest:
                to_beat = finished[-1].score
                floor = floors(ranking.needed(to_beat))
        live = live.extend(reply, reply.rows, reply.tokens, reply.log_probs)
        leader = live.scores[0] if len(live) else -math.inf
        live = live.above(max(floor[length + 1], leader - max_lag))
    return finished


def scouted_beam(space: Space, ranking: Ranking, width: int) -> Search[list[Hypothesis]]:
    """The same result as `beam`, sooner when the beam is wide. Not for the `adaptive` rule.

    A narrow beam goes first, and its score prunes the wide one from the first step. Only if the
    wide beam turns out to lose that output, and to find none as good, is it run again unpruned.
    """
    (scout,) = yield from beam(space, ranking, _SCOUT_WIDTH)
    found = yield from beam(space, ranking, width, to_beat=scout.score - _SCOUT_SLACK)
    return found or (yield from beam(space, ranking, width))

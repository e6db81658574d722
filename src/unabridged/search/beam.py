"""Greedy search and beam search."""

import math
from dataclasses import replace

import numpy as np

from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking, floors
from unabridged.search.scorer import Hypothesis, Search


def greedy(space: Space, ranking: Ranking) -> Search[list[Hypothesis]]:
    """Take the most probable token until that is the EoS."""
    return beam(replace(space, max_gap=0.0), ranking, width=1)


def beam(space: Space, ranking: Ranking, width: int, nbest: int = 1) -> Search[list[Hypothesis]]:
    """The `nbest` best outputs among the endings of the `width` best prefixes of each length.

    Stopping is scored after every live prefix and takes no place in the beam, so the empty output
    is always a candidate where the space allows it. Prefixes that can no longer reach the list are
    dropped, which changes no result and ends the search as early as is safe.
    """
    attention = ranking.coverage > 0
    live = yield from space.start(attention)
    finished: list[Hypothesis] = []
    to_beat = -math.inf
    floor = np.full(space.max_length + 2, -math.inf)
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
        live = live.above(floor[length + 1])
    return finished

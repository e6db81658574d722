"""Exact search (Stahlberg & Byrne 2019), depth first over batches of prefixes.

A beam search gives the first bound. Extending a prefix only lowers its log-probability, so a
prefix under the bound needs no visit. The cost is exponential at worst, hence the budget. Unlike
the paper's, this search extends many prefixes of one length at once, best first.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unabridged.search.beam import beam
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking, floors
from unabridged.search.scorer import Floats, Hypothesis, Search

BATCH = 128
_FIRST_BEAM = 16
# Candidates kept from one step. A proof that needs more is beyond any practical budget.
_MOST_CANDIDATES = 200_000


def exact(space: Space, ranking: Ranking, budget: int) -> Search[list[Hypothesis]]:
    """The best output of the space, by a rule that looks only at log-probability and length."""
    (best,) = yield from beam(space, ranking, _FIRST_BEAM)

    def improve(found: Hypothesis) -> Floats:
        nonlocal best
        score = ranking.score(np.array(found.log_prob), len(found.tokens))
        best = replace(found, score=float(score))
        return ranking.needed(best.score)

    proven = yield from _explore(space, ranking.needed(best.score), improve, budget)
    return [replace(best, proven=proven)]


def exact_by_length(space: Space, budget: int) -> Search[list[Hypothesis]]:
    """The most probable output of each length that the space allows, shortest first."""
    best: dict[int, Hypothesis] = {}
    needed = np.full(space.max_length + 1, -math.inf)

    def improve(found: Hypothesis) -> Floats:
        best[len(found.tokens)] = found
        needed[len(found.tokens)] = found.log_prob
        return needed

    # The first dive to the length limit is a beam search, and gives every length its bound.
    proven = yield from _explore(space, needed, improve, budget)
    return [replace(best[length], proven=proven) for length in sorted(best)]


def _explore(
    space: Space, needed: Floats, improve: Callable[[Hypothesis], Floats], budget: int
) -> Search[bool]:
    """Report each output that beats what its length needs. True if none can have been missed."""

    def floor_of(needed: Floats) -> Floats:
        return floors(np.where(np.arange(len(needed)) < space.min_length, math.inf, needed))

    floor = floor_of(needed)
    stack = [(yield from space.start())]
    # For each length, the best score that a prefix left unvisited might have.
    skipped = np.full(len(floor), -math.inf)
    while stack:
        waiting = stack.pop()
        waiting = waiting.above(floor[waiting.length])
        if not len(waiting):
            continue
        if budget <= 0:
            return False
        live = waiting.between(0, BATCH)
        if len(waiting) > BATCH:
            stack.append(waiting.between(BATCH, len(waiting)))
        budget -= len(live)
        k = min(max(budget, 1), _MOST_CANDIDATES)
        held = np.concatenate([level.parents for level in (*stack, live)])
        reply = yield space.request(live, k, floor[live.length + 1], held=held)

        rows = space.endings(live, reply)
        if len(rows):
            row = rows[np.argmax(live.scores[rows] + reply.eos[rows])]
            if live.scores[row] + reply.eos[row] > needed[live.length]:
                needed = improve(space.finish(live, reply, row))
                floor = floor_of(needed)
        children = live.extend(reply, reply.rows, reply.tokens, reply.log_probs)
        if len(children) == k:
            skipped[children.length] = max(skipped[children.length], children.scores[-1])
        stack.append(children)
    return bool((skipped <= floor).all())

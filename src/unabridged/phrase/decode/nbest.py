"""The best distinct translations in a lattice.

A* runs from the end to the start, and its heuristic, the best score up to each state, is exact.
Many derivations spell one translation, so a state is left only once for each text that follows it.
"""

import heapq

import numpy as np

from unabridged.engine.kernels.compiling import kernel
from unabridged.phrase.arrays import Array, Rows, offsets
from unabridged.phrase.decode.stacks import NONE, Lattice

_MIX = 0x9E3779B97F4A7C1


def best_paths(lattice: Lattice, targets: Rows, words: int, count: int) -> tuple[Rows, Array]:
    """The choices along each path, and its score, best first. The source has `words` words."""
    choices, lengths = np.empty(count * words, np.int64), np.zeros(count, np.int64)
    scores, visits = np.empty(count), np.zeros(lattice.final + 1, np.int64)
    found = _best_paths(lattice, targets, visits, choices, lengths, scores)
    starts = offsets(lengths[:found])
    return Rows(choices[: starts[-1]], starts), scores[:found]


@kernel
def _best_paths(
    lattice: Lattice, targets: Rows, visits: Array, choices: Array, lengths: Array, scores: Array
) -> int:
    # A tail is a path from some state to the end: that state, the choice that leaves it, the rest
    # of the tail, a hash of its words, and its score. Among equals, the newest tail goes first.
    tails = [(lattice.final, NONE, NONE, 1, 0.0)]
    queue = [(-lattice.best[lattice.final], 0)]
    seen = {0}
    found = used = 0
    while queue and found < len(scores):
        tail = -heapq.heappop(queue)[1]
        state, _, _, text, score = tails[tail]
        if visits[state] == len(scores) or text * _MIX + state in seen:
            continue
        seen.add(text * _MIX + state)
        visits[state] += 1
        if state == 0:
            while tail:
                choices[used], tail = tails[tail][1], tails[tail][2]
                used += 1
                lengths[found] += 1
            scores[found] = score
            found += 1
        arc = lattice.last_arcs[state]
        while arc != NONE:
            before, choice, longer = lattice.arcs[arc, 0], lattice.arcs[arc, 1], text
            for at in range(targets.starts[choice + 1] - 1, targets.starts[choice] - 1, -1):
                longer = (longer ^ longer >> 29) * _MIX + targets.values[at] + 1
            gained = score + lattice.gains[arc]
            heapq.heappush(queue, (-gained - lattice.best[before], -len(tails)))
            tails.append((before, choice, tail, longer, gained))
            arc = lattice.arcs[arc, 2]
    return found

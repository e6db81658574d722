"""The stack search (Koehn 2004). It ends only when every source word is covered.

Stack k holds the hypotheses that cover k words. Those that no continuation can tell apart are
recombined into one state, and every way into a state stays as an arc, for n-best lists.

A stack is filled best first, as in cube pruning (Chiang 2007): extensions wait in a queue under an
estimate that needs no language model, and only the first `pops` are scored. So a sentence costs
O(words * pops), and with room for everything the search is exhaustive.

Coverage is the first gap and a bit vector of the words from there on. The gap must stay within
one jump, so that vector fits a machine word in a sentence of any length.
"""

import heapq
from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import inline, kernel
from unabridged.phrase.arrays import Array, Rows
from unabridged.phrase.decode.features import JUMP, MONOTONE, SWAP
from unabridged.phrase.lm.ngrams import BOS, EOS, Ngrams, advance

# The columns of a state. It is known by the first four.
_GAP, _COVERED, _HISTORY, _KIND, _START, _END = range(6)
NONE = -1


class Choices(NamedTuple):
    """The ways to translate a sentence's spans: by span, and the most promising first."""

    spans: Array
    """[start, length - 1, 2]: where a span's choices begin and end."""
    words: Rows
    """As the language model numbers them."""
    scores: Array
    """Weighted, without the language model or reordering."""
    estimates: Array
    """The scores, with what the language model says of the phrase alone."""
    turns: Array
    """[choices, 6]: weighted scores for each orientation to the previous phrase and the next."""


class Lattice(NamedTuple):
    """State 0 is the start. The arcs into a state are a linked list."""

    best: Array
    """For each state, the score of the best way to it."""
    last_arcs: Array
    arcs: Array
    """[arcs, 3]: the state it leaves, its choice, and the next arc into the same state."""
    gains: Array
    final: int
    """The one state that covers everything."""


def search(
    choices: Choices,
    ngrams: Ngrams,
    weights: tuple[float, float],
    limit: int,
    size: int,
    pops: int,
) -> Lattice:
    """`weights` are those of the language model and of distortion. A stack keeps `size` states."""
    words = len(choices.spans)
    room = words * pops + 1
    stacks, sizes = np.empty((words + 1, size), np.int64), np.zeros(words + 1, np.int64)
    lattice = Lattice(
        np.empty(room), np.empty(room, np.int64), np.empty((room, 3), np.int64), np.empty(room), 0
    )
    future = np.full((words + 1, words + 1), -np.inf)
    kinds = np.arange(len(choices.scores))
    _prepare(choices, future, kinds)
    slots = np.zeros(2 << pops.bit_length(), np.int64)
    states = np.empty((room, 6), np.int64)
    _search(
        choices, ngrams, *weights, limit, pops, future, kinds, lattice, states, slots, stacks, sizes
    )
    return lattice._replace(final=int(stacks[words, 0]))


@kernel
def _prepare(choices: Choices, future: Array, kinds: Array) -> None:
    """Estimate each run of words by its best cut into phrases. Also give one kind to the choices
    of a span that score the next phrase's orientation alike."""
    words, longest, turns = len(choices.spans), choices.spans.shape[1], choices.turns
    future[words, words] = 0.0
    for start in range(words - 1, -1, -1):
        future[start, start] = 0.0
        for length in range(1, min(longest, words - start) + 1):
            first, last = choices.spans[start, length - 1, 0], choices.spans[start, length - 1, 1]
            if first < last:
                for end in range(start + length, words + 1):
                    cut = choices.estimates[first] + future[start + length, end]
                    future[start, end] = max(future[start, end], cut)
            for choice in range(first, last):
                for other in range(first, choice):
                    if (
                        turns[other, 3] == turns[choice, 3]
                        and turns[other, 4] == turns[choice, 4]
                        and turns[other, 5] == turns[choice, 5]
                    ):
                        kinds[choice] = other
                        break


@inline
def _cover(gap: int, covered: int, start: int, end: int) -> tuple[int, int]:
    covered |= ((1 << (end - start)) - 1) << (start - gap)
    while covered & 1:
        gap, covered = gap + 1, covered >> 1
    return gap, covered


@inline
def _still_to_come(future: Array, gap: int, covered: int) -> float:
    total, start, at = 0.0, gap, gap
    while covered:
        if covered & 1:
            total += future[start, at]
            start = at + 1
        at, covered = at + 1, covered >> 1
    return total + float(future[start, len(future) - 1])


@inline
def _orientation(last_start: int, last_end: int, start: int, end: int) -> int:
    return MONOTONE if start == last_end else SWAP if end == last_start else JUMP


@kernel
def _search(
    choices: Choices,
    ngrams: Ngrams,
    fluency: float,
    distortion: float,
    limit: int,
    pops: int,
    future: Array,
    kinds: Array,
    lattice: Lattice,
    states: Array,
    slots: Array,
    stacks: Array,
    sizes: Array,
) -> None:
    spans, turns, best, arcs = choices.spans, choices.turns, lattice.best, lattice.arcs
    words = len(spans)
    states[0, _GAP] = states[0, _COVERED] = states[0, _END] = stacks[0, 0] = 0
    states[0, _KIND] = states[0, _START] = lattice.last_arcs[0] = NONE
    states[0, _HISTORY], best[0], sizes[0] = ngrams.states[BOS + 1], 0.0, 1
    made, arcs_made = 1, 0
    promise = np.empty(pops)
    for stack in range(1, words + 1):
        # A step is a state and a span. Its choices enter the queue one after another.
        queue = [(0.0, 0) for _ in range(0)]
        steps = [(0, 0, 0, 0, 0.0, 0.0) for _ in range(0)]
        for length in range(1, min(spans.shape[1], stack) + 1):
            for place in range(sizes[stack - length]):
                state = stacks[stack - length, place]
                gap, covered, kind = (
                    states[state, _GAP],
                    states[state, _COVERED],
                    states[state, _KIND],
                )
                for start in range(gap, min(gap + max(limit - length, 0), words - length) + 1):
                    end, jump = start + length, abs(start - states[state, _END])
                    first = spans[start, length - 1, 0]
                    overlaps = covered >> (start - gap) & ((1 << length) - 1)
                    if overlaps or jump > limit or first == spans[start, length - 1, 1]:
                        continue
                    turn = _orientation(states[state, _START], states[state, _END], start, end)
                    gain = (0.0 if kind == NONE else turns[kind, 3 + turn]) - distortion * jump
                    next_gap, next_covered = _cover(gap, covered, start, end)
                    # The jump back to the gap is certain, so it is paid for early.
                    ahead = _still_to_come(future, next_gap, next_covered)
                    ahead -= distortion * abs(end - next_gap) * (next_gap < words)
                    hope = (
                        best[state] + gain + ahead + choices.estimates[first] + turns[first, turn]
                    )
                    queue.append((-hope, len(steps) << 32 | first))
                    steps.append((state, start, end, turn, gain, ahead))
        heapq.heapify(queue)

        oldest = made
        for _ in range(pops):
            if not queue:
                break
            step, choice = queue[0][1] >> 32, queue[0][1] & 0xFFFFFFFF
            state, start, end, turn, gain, ahead = steps[step]
            if choice + 1 < spans[start, end - start - 1, 1]:
                hope = best[state] + gain + ahead + choices.estimates[choice + 1]
                heapq.heapreplace(queue, (-hope - turns[choice + 1, turn], queue[0][1] + 1))
            else:
                heapq.heappop(queue)

            gain += choices.scores[choice] + turns[choice, turn]
            history, last = states[state, _HISTORY], choices.words.starts[choice + 1]
            for at in range(choices.words.starts[choice], last + (stack == words)):
                word = choices.words.values[at] if at < last else EOS
                log_prob, history = advance(ngrams, history, word)
                gain += fluency * log_prob
            gap, covered = _cover(states[state, _GAP], states[state, _COVERED], start, end)
            kind = kinds[choice]
            if stack == words:
                gain += turns[choice, 3 + (MONOTONE if end == words else JUMP)]
                history = kind = 0

            # Slots that hold states of earlier stacks count as free.
            slot = ((history * 8191 + kind) * 8191 + gap + (covered << 8)) * 0x9E3779B97F4A7C1 >> 32
            while True:
                slot &= len(slots) - 1
                found = slots[slot]
                if found < oldest:
                    slots[slot] = found = made
                    made += 1
                    states[found, _GAP], states[found, _COVERED] = gap, covered
                    states[found, _HISTORY], states[found, _KIND] = history, kind
                    states[found, _START], states[found, _END] = start, end
                    best[found], lattice.last_arcs[found] = -np.inf, NONE
                    promise[found - oldest] = ahead
                if (
                    states[found, _HISTORY] == history
                    and states[found, _KIND] == kind
                    and states[found, _COVERED] == covered
                    and states[found, _GAP] == gap
                ):
                    break
                slot += 1
            best[found] = max(best[found], best[state] + gain)
            arcs[arcs_made, 0], arcs[arcs_made, 1] = state, choice
            arcs[arcs_made, 2], lattice.gains[arcs_made] = lattice.last_arcs[found], gain
            lattice.last_arcs[found] = arcs_made
            arcs_made += 1

        ranked = [(-best[new] - promise[new - oldest], new) for new in range(oldest, made)]
        heapq.heapify(ranked)
        sizes[stack] = min(len(ranked), stacks.shape[1])
        for place in range(sizes[stack]):
            stacks[stack, place] = heapq.heappop(ranked)[1]

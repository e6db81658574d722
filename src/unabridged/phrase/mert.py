"""Minimum error rate training (Och 2003): the weights under which n-best lists score best.

Along one direction each candidate's score is a line. A sentence's best candidate changes only at
the corners of their upper envelope, so corpus BLEU is known exactly along the whole direction.
"""

import math
import time
from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.simd import kernel
from unabridged.phrase.arrays import Array, Rows, offsets

_ORDER = 4
_RESTARTS = 3
_MOST_SWEEPS = 8
_WORTH_A_MOVE = 1e-3
_NARROWEST = 1e-7


class Lists(NamedTuple):
    """Candidates for many sentences, end to end."""

    features: Array
    statistics: Array
    """For each, as `bleu_statistics` gives them."""
    starts: Array

    @staticmethod
    def of(features: list[Array], statistics: list[Array]) -> "Lists":
        starts = offsets(np.array([len(rows) for rows in features]))
        return Lists(np.concatenate(features), np.concatenate(statistics), starts)

    def bleu(self, weights: Array) -> float:
        scores = self.features @ weights
        return _along(self, scores, np.zeros(len(scores)))[1]


def bleu_statistics(candidates: Rows, reference: Array) -> Array:
    """For each candidate: its matching n-grams, its n-grams, and the reference's length."""
    found = np.zeros((candidates.size, 2 * _ORDER + 1), np.int32)
    _count_matches(candidates, reference, found)
    found[:, _ORDER:-1] = np.maximum(candidates.lengths[:, None] - np.arange(_ORDER), 0)
    found[:, -1] = len(reference)
    return found


def bleu(totals: Array) -> Array:
    """From 0 to 100, for each row of summed statistics. An order with no match has a tenth."""
    matches, ngrams = np.maximum(totals[..., :_ORDER], 0.1), np.maximum(totals[..., _ORDER:-1], 1)
    brevity = np.minimum(1 - totals[..., -1] / ngrams[..., 0], 0)
    score: Array = 100 * np.exp(np.log(matches / ngrams).mean(axis=-1) + brevity)
    return score


def line_search(lists: Lists, weights: Array, direction: Array) -> tuple[float, float]:
    """The best step along `direction`, and the BLEU there."""
    return _along(lists, lists.features @ weights, lists.features @ direction)


def optimise(
    lists: Lists, weights: Array, random: np.random.Generator, deadline: float = math.inf
) -> Array:
    """Climb from `weights` and from points near them. The result has the same L1 norm."""
    norm = np.abs(weights).sum()
    starts = [
        weights,
        *(weights + random.normal(0, norm / len(weights) / 2, (_RESTARTS, len(weights)))),
    ]
    best, _ = max(
        (_climb(lists, start, random, deadline) for start in starts), key=lambda found: found[1]
    )
    scaled: Array = best * norm / np.abs(best).sum()
    return scaled


def _climb(
    lists: Lists, weights: Array, random: np.random.Generator, deadline: float
) -> tuple[Array, float]:
    scores, reached, size = lists.features @ weights, lists.bleu(weights), len(weights)
    for _ in range(_MOST_SWEEPS):
        before = reached
        directions = np.vstack([np.eye(size), random.normal(size=(size // 2, size)) / size**0.5])
        for direction in random.permutation(directions):
            if time.monotonic() > deadline:
                break
            slopes = lists.features @ direction
            step, found = _along(lists, scores, slopes)
            if found > reached + _WORTH_A_MOVE:
                weights, scores, reached = weights + step * direction, scores + step * slopes, found
        if reached < before + 20 * _WORTH_A_MOVE:
            break
    return weights, reached


def _along(lists: Lists, scores: Array, slopes: Array) -> tuple[float, float]:
    firsts = np.empty(len(lists.starts) - 1, np.int64)
    corners, changes = np.empty(len(scores)), np.empty((len(scores), 2), np.int64)
    count = _envelopes(lists.starts, scores, slopes, firsts, corners, changes)
    order = np.argsort(corners[:count])
    corners, (old, new) = corners[order], changes[order].T
    gains = lists.statistics[new] - lists.statistics[old]
    found = bleu(np.cumsum(np.vstack([lists.statistics[firsts].sum(axis=0), gains]), axis=0))
    # The two unbounded intervals end a little beyond their corners.
    edges = (
        np.concatenate([corners[:1] - 0.2, corners, corners[-1:] + 0.2]) if count else np.zeros(2)
    )
    found[1:-1][np.diff(corners) < _NARROWEST] = -1
    steps = (edges[:-1] + edges[1:]) / 2
    ties = np.flatnonzero(found == found.max())
    best = ties[np.argmin(np.abs(steps[ties]))]
    return float(steps[best]), float(found[best])


@kernel
def _envelopes(
    starts: Array, scores: Array, slopes: Array, firsts: Array, corners: Array, changes: Array
) -> int:
    """For each sentence, the winner far to the left, and then each corner and its change.

    An envelope has few corners, so walking along it costs less than sorting the lines.
    """
    count = 0
    for sentence in range(len(firsts)):
        low, high = starts[sentence], starts[sentence + 1]
        top = low
        for line in range(low, high):
            if slopes[line] < slopes[top] or (
                slopes[line] == slopes[top] and scores[line] > scores[top]
            ):
                top = line
        firsts[sentence] = top
        while True:
            corner, following = np.inf, top
            for line in range(low, high):
                steeper = slopes[line] - slopes[top]
                if steeper > 0 and scores[top] - scores[line] < corner * steeper:
                    corner, following = (scores[top] - scores[line]) / steeper, line
            if following == top:
                break
            corners[count], changes[count, 0], changes[count, 1] = corner, top, following
            count += 1
            top = following
    return count


@kernel
def _count_matches(candidates: Rows, reference: Array, found: Array) -> None:
    """Each n-gram of the reference matches once, which clips the counts."""
    words, used = candidates.values, np.zeros((_ORDER, len(reference)), np.int64)
    for row in range(len(found)):
        end = candidates.starts[row + 1]
        for at in range(candidates.starts[row], end):
            matched = 0
            for place in range(len(reference)):
                for order in range(min(_ORDER, end - at, len(reference) - place)):
                    if words[at + order] != reference[place + order]:
                        break
                    if used[order, place] <= row and not matched >> order & 1:
                        used[order, place] = row + 1
                        matched |= 1 << order
                        found[row, order] += 1

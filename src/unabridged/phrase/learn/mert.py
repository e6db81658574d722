"""Minimum error rate training (Och 2003): the weights under which n-best lists score best.

Along one direction each candidate's score is a line. A sentence's best candidate changes only at
the corners of their upper envelope, so corpus BLEU is known exactly along the whole direction.

On a small dev set MERT finds absurd weights, so they are tethered to a prior (Galley et al. 2013),
the more loosely the more sentences there are.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import kernel
from unabridged.phrase.arrays import Array, Rows, offsets
from unabridged.phrase.words.tokens import bare

_ORDER = 4
_RESTARTS = 3
_MOST_SWEEPS = 8
_WORTH_A_MOVE = 1e-3
_WORTH_A_SWEEP = 0.02
_NARROWEST = 1e-7
# The two unbounded intervals are taken to end so far past their corners.
_BEYOND = 0.1
# Straying as far from the prior as that is from zero costs this much BLEU, over the sentences.
_TETHER = 500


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
        return float(_along(self, scores, np.zeros(len(scores)))[1][0])


class Forms:
    """Numbers for words as BLEU compares them: without their joining marks."""

    def __init__(self, words: Sequence[str]) -> None:
        self._numbers: dict[str, int] = {}
        self.known = self.number(words)

    def number(self, words: Sequence[str]) -> Array:
        numbers = self._numbers
        return np.array([numbers.setdefault(bare(w), len(numbers)) for w in words], np.int32)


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
    steps, found = _along(lists, lists.features @ weights, lists.features @ direction)
    return float(steps[found.argmax()]), float(found.max())


def optimise(
    lists: Lists,
    weights: Array,
    prior: Array,
    random: np.random.Generator,
    deadline: float = math.inf,
    fixed: int = 0,
) -> Array:
    """Climb from `weights` and from points near them, leaving the first `fixed` as they are."""
    sentences, sizes = len(lists.starts) - 1, np.diff(lists.starts)
    means = np.add.reduceat(lists.features, lists.starts[:-1]) / sizes[:, None]
    spreads = np.square(lists.features - np.repeat(means, sizes, axis=0)).mean(axis=0) + _NARROWEST
    stiffness = _TETHER / sentences * spreads / (spreads @ prior**2)
    axes = np.eye(len(weights))[fixed:]
    nearby = random.normal(0, np.abs(weights[fixed:]).mean() / 2, (_RESTARTS, len(axes))) @ axes

    def climb(weights: Array) -> tuple[Array, float]:
        scores, size = lists.features @ weights, len(axes)
        reached = lists.bleu(weights) - (weights - prior) ** 2 @ stiffness
        for _ in range(_MOST_SWEEPS):
            before = reached
            slanted = random.normal(size=(size // 2, size)) @ axes / size**0.5
            for direction in random.permutation(np.vstack([axes, slanted])):
                if time.monotonic() > deadline:
                    break
                slopes = lists.features @ direction
                steps, found = _along(lists, scores, slopes)
                found -= (weights - prior + steps[:, None] * direction) ** 2 @ stiffness
                if found.max() > reached + _WORTH_A_MOVE:
                    step, reached = steps[found.argmax()], found.max()
                    weights, scores = weights + step * direction, scores + step * slopes
            if reached < before + _WORTH_A_SWEEP:
                break
        return weights, reached

    return max(map(climb, (weights, *weights + nearby)), key=lambda summit: summit[1])[0]


def _along(lists: Lists, scores: Array, slopes: Array) -> tuple[Array, Array]:
    """The middle of each interval in which no sentence's best changes, and its BLEU."""
    firsts = np.empty(len(lists.starts) - 1, np.int64)
    corners, changes = np.empty(len(scores)), np.empty((len(scores), 2), np.int64)
    count = _envelopes(lists.starts, scores, slopes, firsts, corners, changes)
    order = np.argsort(corners[:count])
    corners, (old, new) = corners[order], changes[order].T
    gains = lists.statistics[new] - lists.statistics[old]
    found = bleu(np.cumsum(np.vstack([lists.statistics[firsts].sum(axis=0), gains]), axis=0))
    if not count:
        return np.zeros(1), found
    found[1:-1][np.diff(corners) < _NARROWEST] = -np.inf
    edges = np.concatenate([corners[:1] - _BEYOND, corners, corners[-1:] + _BEYOND])
    return (edges[:-1] + edges[1:]) / 2, found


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

"""Beam search for outputs that hold given phrases (Post & Vilar 2018).

Prefixes are put in banks by how many of the required tokens they have written, and the beam is
dealt out among the banks. So its width does not grow with the phrases.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking, floors
from unabridged.search.scorer import Hypothesis, Search, Tokens

Written = tuple[int, ...]
"""For each phrase, how many of its tokens the prefix ends in; all of them, once it is complete."""
Joiners = NDArray[np.int64]
"""For each token, how many letters it adds to the word before it."""
LONGEST_ENDING = 2
"""A phrase may take an ending, as in Vertrag, Vertrages. More would make another word of it."""


class _Candidate(NamedTuple):
    score: float
    row: int
    token: int
    written: Written


def constrained(
    space: Space,
    ranking: Ranking,
    phrases: Sequence[Tokens],
    eos: int,
    width: int,
    nbest: int = 1,
    max_lag: float = math.inf,
    joiners: Joiners | None = None,
) -> Search[list[Hypothesis]]:
    """The best outputs with every phrase. There are none if the phrases cannot fit.

    The space's discrepancy limit spares the phrases' tokens, and `max_lag` holds within a bank.
    Under that limit, a prefix whose likeliest token is the EoS is dropped if it lacks a phrase, as
    the model would invent a sentence to hold it.
    """
    live = yield from space.start()
    progress: list[Written] = [(0,) * len(phrases)]
    for token in space.prefix:
        progress = [_after(phrases, progress[0], token)]
    complete = tuple(map(len, phrases))
    endings: list[int | None] = [None]
    finished: list[Hypothesis] = []
    floor = floors(ranking.needed(-math.inf))
    while progress:
        reply = yield live.request(full=True, avoid=space.avoid)
        assert reply.full is not None
        reply.full[:, eos] = -np.inf
        candidates, length = [], live.length
        for row, (written, log_probs) in enumerate(zip(progress, reply.full, strict=True)):
            if joiners is not None and (letters := endings[row]) is not None:
                log_probs[: len(joiners)][joiners > LONGEST_ENDING - letters] = -np.inf
            best = float(log_probs.max())
            if written != complete and reply.eos[row] > best and space.max_gap < math.inf:
                continue
            if written == complete and length >= space.min_length:
                if reply.eos[row] >= best - space.max_gap or length == space.max_length:
                    score = ranking.score(live.scores[row] + reply.eos[row], length)
                    finished.append(space.finish(live, reply, row, float(score)))
                best = max(best, reply.eos[row])
            due = {phrase[n] for phrase, n in zip(phrases, written, strict=True) if n < len(phrase)}
            for token in due.union(_best(log_probs, best - space.max_gap, width)):
                after = _after(phrases, written, token)
                if max(np.subtract(complete, after)) < space.max_length - length:
                    score = live.scores[row] + log_probs[token]
                    candidates.append(_Candidate(float(score), row, token, after))
        finished = sorted(finished, key=lambda hypothesis: -hypothesis.score)[:nbest]
        if len(finished) == nbest:
            floor = floors(ranking.needed(finished[-1].score))
        hopeful = [one for one in candidates if one.score > floor[length + 1]]
        kept = list(itertools.islice(_dealt(hopeful, max_lag), width))
        rows, tokens = np.array([one[1:3] for one in kept], np.int64).reshape(-1, 2).T
        live = live.extend(reply, rows, tokens, reply.full[rows, tokens].astype(np.float64))
        endings = [
            0
            if _done(phrases, one.written) > _done(phrases, progress[one.row])
            else _lengthened(endings[one.row], one.token, joiners)
            for one in kept
        ]
        progress = [one.written for one in kept]
    return finished


def _best(log_probs: NDArray[np.float32], least: float, most: int) -> list[int]:
    tokens = np.flatnonzero(log_probs >= least)
    if len(tokens) > most:
        tokens = tokens[np.argpartition(log_probs[tokens], -most)[-most:]]
    return [int(token) for token in tokens]


def _dealt(candidates: list[_Candidate], max_lag: float) -> Iterator[_Candidate]:
    """Each bank's best, the fullest bank first; then each one's second, and so on."""
    banks: dict[int, list[_Candidate]] = defaultdict(list)
    for one in sorted(candidates, key=lambda one: -one.score):
        bank = banks[sum(one.written)]
        if not bank or one.score > bank[0].score - max_lag:
            bank.append(one)
    rounds = itertools.zip_longest(*(banks[count] for count in sorted(banks, reverse=True)))
    return (one for dealt in rounds for one in dealt if one is not None)


def _lengthened(ending: int | None, token: int, joiners: Joiners | None) -> int | None:
    """How many letters follow a phrase in its last word. None once that word is over."""
    if ending is None or joiners is None or token >= len(joiners) or not joiners[token]:
        return None
    return ending + int(joiners[token])


def _done(phrases: Sequence[Tokens], written: Written) -> int:
    return sum(count == len(phrase) for phrase, count in zip(phrases, written, strict=True))


def _after(phrases: Sequence[Tokens], written: Written, token: int) -> Written:
    def advanced(phrase: Tokens, count: int) -> int:
        if count == len(phrase):
            return count
        tail = [*phrase[:count], token]
        sizes = range(len(tail), 0, -1)
        return next((size for size in sizes if tail[-size:] == list(phrase[:size])), 0)

    return tuple(map(advanced, phrases, written))

"""Ancestral sampling."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unabridged.search.prefixes import Space
from unabridged.search.scorer import Hypothesis, Search


@dataclass(frozen=True, kw_only=True)
class Sampler:
    eos: int
    random: np.random.Generator
    temperature: float = 1.0
    epsilon: float = 0.0
    """Tokens less probable than this are never drawn, unless nothing is more probable."""

    def draw(self, log_probs: NDArray[np.float32], count: int) -> NDArray[np.int64]:
        best = log_probs.max()
        least = min(np.log(self.epsilon), best) if self.epsilon else np.finfo(np.float32).min
        tokens = np.flatnonzero(log_probs >= least)
        totals = np.exp((log_probs[tokens] - best) / self.temperature).cumsum(dtype=np.float64)
        places = totals.searchsorted(self.random.random(count) * totals[-1], side="right")
        return np.take(tokens, np.asarray(places))


def sample(space: Space, sampler: Sampler, count: int) -> Search[list[Hypothesis]]:
    """Draw `count` independent outputs. Samples that agree so far share one row of the batch."""
    live = yield from space.start()
    groups = [np.arange(count)]
    drawn: dict[int, Hypothesis] = {}
    while groups:
        reply = yield live.request(full=True, avoid=space.avoid)
        assert reply.full is not None
        if live.length < space.min_length:
            reply.full[:, sampler.eos] = -np.inf
        rows, tokens, next_groups = [], [], []
        for row, members in enumerate(groups):
            if live.length < space.max_length:
                choices = sampler.draw(reply.full[row], len(members))
            else:
                choices = np.full(len(members), sampler.eos)
            for token in set(choices.tolist()):
                chose = members[choices == token]
                if token == sampler.eos:
                    drawn |= dict.fromkeys(chose.tolist(), space.finish(live, reply, row))
                else:
                    rows.append(row)
                    tokens.append(token)
                    next_groups.append(chose)
        at = np.array(rows, np.int64), np.array(tokens, np.int64)
        live, groups = live.extend(reply, *at, reply.full[at].astype(np.float64)), next_groups
    return [drawn[number] for number in range(count)]

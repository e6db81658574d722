"""Rules that rank finished outputs, and the bounds that let search stop without loss.

Each rule is `scale[l] * S + bonus[l]` for an output of l tokens with log-probability S. S only
falls as a prefix grows, so one formula gives every rule its optimal stopping (Huang, Zhao & Ma
2017): a prefix is worth keeping only while S could still reach the best score at some length.
Below, `size` is l + 1, as the papers count the EoS.
"""

import math
from typing import Literal

import numpy as np

from unabridged.search.scorer import Floats

Rule = Literal["none", "length", "gnmt", "reward", "bounded", "adaptive", "bp"]

_LEAST_COVERAGE = 1e-9


class Ranking:
    """One rule, for one sentence.

    none      S
    length    S / size^alpha                       Jean et al. (2015)
    gnmt      S / ((5 + size) / 6)^alpha + cp      Wu et al. (2016)
    reward    S + reward * size                    He et al. (2016)
    bounded   S + reward * min(size, expected)     Huang, Zhao & Ma (2017)
    adaptive  as bounded, rewarding each step by its mean cost across the beam
    bp        S / size + min(0, 1 - expected / size)      both Yang, Huang & Ma (2018)
    """

    def __init__(
        self,
        rule: Rule,
        max_length: int,
        *,
        expected: int = 1,
        alpha: float = 1.0,
        reward: float = 0.0,
        coverage: float = 0.0,
    ) -> None:
        size = np.arange(1.0, max_length + 2)
        self.scale: Floats = np.ones_like(size)
        self.bonus: Floats = np.zeros_like(size)
        self.coverage = coverage if rule == "gnmt" else 0.0
        self._unseen_rewards = min(expected, max_length + 1) if rule == "adaptive" else 0
        if rule == "length":
            self.scale = size**-alpha
        elif rule == "gnmt":
            self.scale = ((5 + size) / 6) ** -alpha
        elif rule == "reward":
            self.bonus = reward * size
        elif rule == "bounded":
            self.bonus = reward * np.minimum(size, expected)
        elif rule == "bp":
            self.scale, self.bonus = 1 / size, np.minimum(0, 1 - expected / size)

    def observe(self, length: int, log_probs: Floats) -> None:
        """Note the tokens that the beam chose after `length` others. Only `adaptive` cares."""
        if length < self._unseen_rewards and len(log_probs):
            self.bonus[length:] -= log_probs.mean()
        if length + 1 >= self._unseen_rewards:
            self._unseen_rewards = 0

    def score(self, log_probs: Floats, length: int, coverage: Floats | None = None) -> Floats:
        scores: Floats = self.scale[length] * log_probs + self.bonus[length]
        if coverage is not None:
            scores += self.coverage * np.log(coverage.clip(_LEAST_COVERAGE, 1)).sum(axis=-1)
        return scores

    def needed(self, score: float) -> Floats:
        """For each length, the log-probability that an output must exceed to beat `score`."""
        if self._unseen_rewards:
            score = -math.inf
        return (score - self.bonus) / self.scale


def floors(needed: Floats) -> Floats:
    """For each prefix length, the log-probability at or under which a prefix is hopeless.

    One more entry stands for the length past the limit, where every prefix is.
    """
    return np.append(np.minimum.accumulate(needed[::-1])[::-1], math.inf)

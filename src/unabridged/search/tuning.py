"""Tuning the word reward so that outputs are as long as references (Murray & Chiang 2018)."""

from collections.abc import Callable
from typing import NamedTuple

_RATE = 0.2
_LARGEST_UPDATE = 0.5
_SMALLEST_UPDATE = 0.03


class Trial(NamedTuple):
    reward: float
    shortfall: float
    """Mean reference length minus mean output length, in subwords."""


def tune_reward(
    shortfall: Callable[[float], float], start: float = 0.2, rounds: int = 25
) -> list[Trial]:
    """Perceptron updates of the reward. Returns every trial, the best first.

    Length is a step function of the reward, so the updates can swing. Unlike the paper, we halve
    the rate, and the largest update, each time they change direction.
    """
    trials: list[Trial] = []
    reward, damping = start, 1.0
    for _ in range(rounds):
        trials.append(Trial(reward, shortfall(reward)))
        if len(trials) > 1 and trials[-1].shortfall * trials[-2].shortfall < 0:
            damping /= 2
        update = damping * max(-_LARGEST_UPDATE, min(_LARGEST_UPDATE, _RATE * trials[-1].shortfall))
        if abs(update) < _SMALLEST_UPDATE:
            break
        reward += update
    return sorted(trials, key=lambda trial: abs(trial.shortfall))

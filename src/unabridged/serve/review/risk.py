"""Which segments a reviewer should read first."""

import math
from collections.abc import Sequence

from unabridged.text.words import words

# Most flags mark a fault that the estimate feels too, so they add little.
_FLAG_SHARE = 0.1


def risk(source: str, translation: str, doubt: float, flags: Sequence[str]) -> float:
    """Grows with the number of words that need changing: the share in doubt, times the length.

    Both sides count in the length, as a translation that dropped a clause is short and needs much.
    """
    length = (len(words(source)) + len(words(translation))) / 2
    return (doubt + _FLAG_SHARE * bool(flags)) * length


def doubt_of_quality(quality: float) -> float:
    return 1 - quality / 100


def doubt_of_model(log_prob: float | None, translation: str) -> float:
    """Stands in where there is no estimate: one less the probability of an average word."""
    return 1 - math.exp(min(log_prob or 0, 0) / max(1, len(words(translation))))

"""What every metric shares: statistics for each line, and a score from their sum.

Resampling, and the breakdowns by length and domain, only add up other sets of lines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Metric:
    """How summed statistics become a score."""

    name: str
    label: str
    signature: str
    score: Callable[[Numbers], float]
    # 1 if more is better, -1 if less is, 0 if neither.
    direction: int = 1
    digits: int = 1
    # For an estimate: a difference counts only beyond this, which its bias could explain.
    margin: float | None = None


@dataclass(frozen=True, kw_only=True)
class ReferenceMetric(Metric):
    """A metric whose statistics come from a translation and its references."""

    statistics: Callable[[str, Sequence[str]], Sequence[float]]


def ratio(totals: Numbers) -> float:
    """The first total over the second; with ones in the second column, that is a mean."""
    return float(totals[0] / totals[1]) if totals[1] else 0.0


def ngrams(tokens: Sequence[str], order: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(order)), strict=False))

"""Confidence intervals and paired significance, by resampling lines (Koehn 2004)."""

from collections.abc import Sequence

import numpy as np

from unabridged.metrics.base import Metric, Numbers


def resample(metric: Metric, systems: Sequence[Numbers], resamples: int, seed: int) -> Numbers:
    """Scores [systems, resamples]. Every system gets the same draws, so they are paired."""
    random = np.random.default_rng(seed)
    statistics = np.stack(systems)  # [systems, lines, columns]
    lines = statistics.shape[1]
    scores = np.empty((len(systems), resamples))
    for draw in range(resamples):
        times = np.bincount(random.integers(lines, size=lines), minlength=lines)
        scores[:, draw] = [metric.score(totals) for totals in times.astype(float) @ statistics]
    return scores


def interval(scores: Numbers) -> tuple[float, float]:
    """The range that holds 95% of one system's resampled scores."""
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)


def p_value(difference: float, resampled_differences: Numbers, margin: float = 0) -> float:
    """The chance of a difference this large, either way, between systems within the margin."""
    noise = np.abs(resampled_differences - resampled_differences.mean())
    return float((1 + np.sum(noise >= abs(difference) - margin - 1e-9)) / (1 + len(noise)))

"""The parts of a test set on which systems are compared: by length, by domain, by disagreement."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from unabridged.metrics.comparison import Scores
from unabridged.text.words import words

Groups = dict[str, list[int]]

MAX_DOMAINS = 20
_LENGTH_STEPS = (10, 20, 30, 50)


def by_length(texts: Sequence[str]) -> Groups:
    """Line indices under labels such as `11-20`, in words; shortest first."""
    starts = [0, *(step + 1 for step in _LENGTH_STEPS)]
    labels = [f"{start}-{end}" for start, end in zip(starts, _LENGTH_STEPS, strict=False)]
    groups: Groups = {label: [] for label in [*labels, f"{starts[-1]}+"]}
    for index, text in enumerate(texts):
        step = int(np.searchsorted(_LENGTH_STEPS, len(words(text))))
        list(groups.values())[step].append(index)
    return {label: lines for label, lines in groups.items() if lines}


def by_domain(labels: Sequence[str]) -> Groups:
    """Line indices for each of the largest domains, and for all the others together."""
    names = [label.strip().casefold() or "(none)" for label in labels]
    largest = [name for name, _ in Counter(names).most_common(MAX_DOMAINS)]
    groups: Groups = defaultdict(list, {name: [] for name in largest})
    for index, name in enumerate(names):
        groups[name if name in largest else "(others)"].append(index)
    return dict(groups)


def most_different(scores: Scores, limit: int) -> list[tuple[int, list[float]]]:
    """The lines on which the systems' scores spread widest, with those scores.

    With one system, they are its worst lines.
    """
    lines = np.array([[*map(scores.metric.score, rows)] for rows in scores.statistics]).T
    alone = lines.shape[1] == 1
    interest = -scores.metric.direction * lines[:, 0] if alone else np.ptp(lines, axis=1)
    chosen = np.argsort(-interest, kind="stable")[:limit]
    return [(int(line), lines[line].tolist()) for line in chosen if alone or interest[line] > 0]

"""Fitting the length prior of a MultiEoS ending to the training text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from unabridged.corpus.store import Store, read_counts

_SAMPLED_PAIRS = 100_000
# A few pairs, or text that is copied, would otherwise allow only one length.
_LEAST_SPREAD = 0.3


def fit_length_prior(corpora: Sequence[Path]) -> torch.Tensor:
    """The ratio of target to source length, and the spread about it for each √ of source length."""
    sampled = []
    for folder in corpora:
        pairs = read_counts(folder).pairs
        sampled.append(Store(folder).lengths(np.arange(0, pairs, 1 + pairs // _SAMPLED_PAIRS)))
    sources, targets = np.concatenate(sampled, axis=1)
    ratio = targets.sum() / sources.sum()
    spread = ((targets - ratio * sources) / np.sqrt(sources)).std()
    return torch.tensor([ratio, max(spread, _LEAST_SPREAD)], dtype=torch.float32)

"""Fitting heads with scikit-learn. Standardisation is folded in, so a head reads raw signals."""

from typing import Any

import numpy as np

from unabridged.errors import require
from unabridged.quality.encoder import Floats
from unabridged.quality.weights import Head

# The pooled vectors have thousands of columns, so each is held back more than a scalar is.
_POOLED_WEIGHT = 0.1


class Scaling:
    """Centres and scales signals, of which the last `pooled` columns are pooled vectors."""

    def __init__(self, signals: Floats, pooled: int = 0) -> None:
        self.centre, spread = signals.mean(axis=0), signals.std(axis=0)
        self.factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
        self.factor[len(spread) - pooled :] *= _POOLED_WEIGHT

    def __call__(self, signals: Floats) -> Floats:
        return np.asarray((signals - self.centre) * self.factor)

    def head(self, weights: Any, bias: Any, *later: Any) -> Head:
        """The head whose first layer, on scaled signals, has these weights [outputs, inputs]."""
        weights = np.atleast_2d(weights).astype(float) * self.factor
        return Head.of(np.column_stack([weights, bias - weights @ self.centre]), *later)


def linear_models() -> Any:
    return require("sklearn.linear_model", "quality")

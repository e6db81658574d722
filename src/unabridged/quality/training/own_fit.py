"""Fitting `quality` to a user's own ratings or post-edits, by ridge regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unabridged.errors import InputError
from unabridged.quality.estimator import Estimator
from unabridged.quality.matching import match_pairs
from unabridged.quality.signals import Subwords
from unabridged.quality.training.labels import MIN_ROWS, Labelled
from unabridged.quality.training.regression import Scaling, linear_models
from unabridged.quality.weights import OwnFit

# The shipped score is held back far less than the other signals, so that a small table only
# rescales it, and a large one can improve on it.
_SHIPPED_WEIGHT = 30
_PENALTIES = np.logspace(1.5, 4, 6)


@dataclass(frozen=True)
class Fitted:
    fit: OwnFit
    rows: int
    pearson: float
    """With the labels, each row predicted by a fit that left it out."""
    shipped_pearson: float


def fit_own(
    estimator: Estimator, labelled: Labelled, advance: Callable[[float], None] = lambda _: None
) -> Fitted:
    ridge = linear_models().RidgeCV(_PENALTIES, store_cv_results=True, scoring="r2")
    weights, rows, values = estimator.weights, [], []
    matches = match_pairs(estimator.encoder, labelled.pairs)
    for match, value in zip(matches, labelled.values, strict=True):
        if match:
            subwords = Subwords.of(match, weights.unmatched, weights.edited)
            rows.append(estimator.features(match, subwords))
            values.append(value)
            pooled = len(match.pooled)
        advance(1)
    if len(rows) < MIN_ROWS or len(set(values)) < 2 or len({row[0] for row in rows}) < 2:
        raise InputError(f"fewer than {MIN_ROWS} differing rows have words on both sides; add more")
    features = np.stack(rows)
    scaling = Scaling(features, pooled)
    scaling.factor[0] *= _SHIPPED_WEIGHT
    ridge.fit(scaling(features).astype(float), values)
    left_out = ridge.cv_results_[:, list(_PENALTIES).index(ridge.alpha_)]
    shipped = float(np.corrcoef(features[:, 0], values)[0, 1])
    worst, best = (1, 0) if labelled.predicts == "hter" else _scale(values, shipped)
    head = scaling.head(ridge.coef_, ridge.intercept_)
    fit = OwnFit(
        encoder=weights.encoder, predicts=labelled.predicts, worst=worst, best=best, head=head
    )
    pearson = float(np.corrcoef(left_out, values)[0, 1])
    return Fitted(fit, len(rows), pearson, shipped if best > worst else -shipped)


def _scale(values: list[float], correlation: float) -> tuple[float, float]:
    """The worst and the best rating. Ratings that clearly fall as quality rises are penalties."""
    penalties = correlation < -2 / len(values) ** 0.5
    return (max(values), min(values)) if penalties else (min(values), max(values))

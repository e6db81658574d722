"""How each of the estimator's heads is fitted."""

import warnings
from collections.abc import Iterable

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sets import Deleted, Rated
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.neural_network import MLPClassifier

from unabridged.quality import signals
from unabridged.quality.matching import MatchedPair, MatchedText
from unabridged.quality.names import Change
from unabridged.quality.training.regression import Scaling
from unabridged.quality.weights import Head
from unabridged.text.words import Span

# These two were chosen on a fifth of the training rows, held out.
SHARED_PENALTY = 600
PAIR_PENALTY = 400
# Against a line that people labelled.
MADE_UP_WEIGHT = 0.05
_UNRELATED_EVERY = 6


def unmatched(deleted: list[Deleted]) -> Head:
    """Subwords of deleted clauses and of unrelated lines, against those of whole translations."""
    rows, labels = [], []
    for one in filter(_clauses_correspond, deleted):
        rows += [one.shortened.source.signals, one.whole.source.signals, one.whole.target.signals]
        labels.append(_inside(one.shortened.source, one.deletion.source_clause))
        labels += [np.zeros(len(side), dtype=bool) for side in rows[-2:]]
    for one in deleted[::_UNRELATED_EVERY]:
        rows += [one.unrelated.source.signals, one.unrelated.target.signals]
        labels += [np.ones(len(side), dtype=bool) for side in rows[-2:]]
    return _network(np.vstack(rows), np.concatenate(labels), width=24)


def edited(tagged: list[tuple[MatchedPair, np.ndarray]]) -> tuple[Head, float]:
    """The head, and the threshold that agrees best with the tags."""
    rows = np.vstack([signals.for_edits(match) for match, _ in tagged])
    labels = np.concatenate([tags for _, tags in tagged])
    head = _network(rows, labels, width=32)
    chances = head.chance(rows)
    threshold = max(
        np.arange(20, 61, 5) / 100, key=lambda t: matthews_corrcoef(labels, chances > t)
    )
    return head, float(threshold)


def detector(fault: str, rows: np.ndarray, labels: np.ndarray, deleted: list[Deleted]) -> Head:
    """The labelled lines are all German to English. Made-up faults show it other languages."""
    faulty = [one.shortened if fault == "omission" else one.unrelated for one in deleted]
    made_up = [*faulty, *(one.whole for one in deleted)]
    weights = np.concatenate([np.ones(len(rows)), np.full(len(made_up), MADE_UP_WEIGHT)])
    rows = np.vstack([rows, *map(signals.for_detectors, made_up)])
    labels = np.concatenate([labels, np.arange(len(made_up)) < len(faulty)])
    scaling = Scaling(rows)
    model = LogisticRegression(max_iter=1000).fit(scaling(rows), labels, sample_weight=weights)
    return scaling.head(model.coef_, model.intercept_)


def ratings(rated: Rated) -> np.ndarray:
    """The standardised ratings, put back on the scale from 0 to 100."""
    scores = rated.standardised
    return rated.raw.mean() + (scores - scores.mean()) / scores.std() * rated.raw.std()


class Ridge:
    """Ridge regression on any choice of pairs, from sums that are made once for each."""

    def __init__(self, rows: dict[str, np.ndarray], values: dict[str, np.ndarray], pooled: int):
        self._scaling = Scaling(np.vstack([own[::5] for own in rows.values()]), pooled)
        self._rows, self._values, self._sums = rows, values, {}
        for pair, own in rows.items():
            scaled = np.column_stack([self._scaling(own), np.ones(len(own), np.float32)])
            self._sums[pair] = scaled.T @ scaled

    def fit(self, pairs: Iterable[str], penalty: float, after: Head | None = None) -> Head:
        """The head that predicts the values, or what `after` leaves of them."""
        table, wanted = 0, 0
        for pair in pairs:
            rows = self._rows[pair]
            values = (self._values[pair] - (after(rows) if after else 0)).astype(np.float32)
            table = table + self._sums[pair]
            wanted = wanted + np.append(values @ self._scaling(rows), values.sum())
        # The bias comes last, and is not held back.
        table[np.diag_indices(len(table) - 1)] += penalty
        solved = cho_solve(cho_factor(table, overwrite_a=True), wanted)
        return self._scaling.head(solved[:-1], solved[-1])


def change_threshold(changes: list[list[Change]], false_alarms: float) -> float:
    """The similarity under which only this share of sound translations is flagged."""
    lowest = [min((change.support for change in line), default=1) for line in changes]
    return round(float(np.quantile(lowest, false_alarms)), 3)


def _network(rows: np.ndarray, labels: np.ndarray, width: int) -> Head:
    scaling = Scaling(rows)
    model = MLPClassifier(
        (width,), alpha=0.05, learning_rate_init=2e-3, max_iter=12, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaling(rows), labels)
    (first, second), biases = model.coefs_, model.intercepts_
    return scaling.head(first.T, biases[0], np.append(second, biases[1]))


def _clauses_correspond(one: Deleted) -> bool:
    """Punctuation can mislead, where a translator has turned the clauses round."""
    source, target = one.whole.source, one.whole.target
    ours = _inside(source, one.deletion.source_clause)
    theirs = _inside(target, one.deletion.target_clause)[source.partners]
    sure = (source.outbid < 1e-5) & (source.in_word > 0)
    return bool((ours != theirs)[sure].sum() < 0.25 * ours[sure].sum())


def _inside(side: MatchedText, span: Span) -> np.ndarray:
    return (side.spans[:, 0] >= span[0]) & (side.spans[:, 0] < span[1])

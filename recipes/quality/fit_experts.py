"""Fit LaBSE's heads to experts' MQM ratings, and measure them on the dev documents.

    python recipes/quality/fit_experts.py DATA [--cache FOLDER]

Run it after fit.py. Of NTREX it reads only the first 400 lines. The result goes into
src/unabridged/quality/fitted/labse.json.
"""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import sets
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import LogisticRegression

from unabridged.quality import signals
from unabridged.quality.encoder import Encoder
from unabridged.quality.estimator import Estimator
from unabridged.quality.matching import MatchedPair, match_pairs
from unabridged.quality.training.regression import Scaling
from unabridged.quality.training.synthetic_faults import drop_any_clause
from unabridged.quality.weights import SHIPPED, ClauseDetector, Head, Weights, sigmoid
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel

PAIRS = ("en-de", "zh-en")
FOLDS = 5
# Points of quality for each unit of log(1 + penalty), and the share of the old score that they
# replace where two translations of one source differ.
POINTS, REPLACED = 15, 0.6
# On the weights, and on what the head adds to any line, so that MLQE-PE's scores change little.
PENALTY, CHANGE_PENALTY = 300, 0.02
# Into each language, every Nth line as it is. About 130 of them lose a clause.
NTREX = {"de": 1, "ru": 1, "zh": 1, "ja": 3, "ar": 3, "tr": 3, "th": 3}
MADE_UP_WEIGHT = 0.15
# Of lines where no expert marked an omission. People's freer translations into German need room.
FALSE_ALARMS = {"en-de": 0.015, "zh-en": 0.05}
# For every other pair. It flags about as many of people's lines as a run of subwords alone does.
OTHER_PAIRS_ODDS = 0.3


@dataclass
class Ratings:
    rows: list[dict[str, str]]
    matches: list[MatchedPair]

    @classmethod
    def read(cls, data: Path, encoder: Encoder, name: str) -> "Ratings":
        columns = "doc", "source", "translation", "mqm", "omission"
        rows = sets.table(data / f"mqm/{name}.tsv.gz", *columns)
        pairs = [(row["source"], row["translation"]) for row in rows]
        distinct = sorted(set(pairs))
        found = dict(zip(distinct, match_pairs(encoder, distinct), strict=True))
        kept = [(row, found[pair]) for row, pair in zip(rows, pairs, strict=True) if found[pair]]
        return cls([row for row, _ in kept], [match for _, match in kept])

    def numbers(self, column: str) -> np.ndarray:
        return np.array([row[column] for row in self.rows], np.float32)

    def groups(self, column: str) -> np.ndarray:
        return np.unique([row[column] for row in self.rows], return_inverse=True)[1]

    @cached_property
    def sources(self) -> np.ndarray:
        return self.groups("source")

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less the mean of the same source's translations, so that its difficulty is no matter."""
        means = [values[self.sources == one].mean(0) for one in range(self.sources.max() + 1)]
        return values - np.stack(means)[self.sources]


def for_pair(estimator: Estimator, pair: str) -> Estimator:
    source, target = map(Language, pair.split("-"))
    return replace(estimator, source=source, target=target)


def expert_heads(train: dict[str, Ratings], weights: Weights) -> dict[str, Head]:
    """One ridge regression on both pairs. Each pair's head adds nothing on average."""
    features = {}
    for pair, own in train.items():
        made = {}
        for match in {id(match): match for match in own.matches}.values():
            subwords = signals.Subwords.of(match, weights.unmatched, weights.edited)
            made[id(match)] = signals.for_quality(match, subwords)
        features[pair] = np.stack([made[id(match)] for match in own.matches])
    pooled = len(train[PAIRS[0]].matches[0].pooled)
    scaling = Scaling(np.vstack([*features.values()]), pooled)
    table, wanted, means = PENALTY * np.eye(len(scaling.centre), dtype=np.float32), 0, {}
    for pair, own in train.items():
        rows = scaling(features[pair])
        counts = np.array([signals.sentences_worth(match) for match in own.matches], np.float32)
        heads = filter(None, [weights.quality, weights.corrections.get(pair)])
        ratings = sum(head(features[pair]) for head in heads)
        values = -POINTS * np.log1p(own.numbers("mqm") / counts) - REPLACED * ratings
        apart, means[pair] = own.centred(rows), rows.mean(0)
        table += apart.T @ apart + CHANGE_PENALTY * (rows.T @ rows)
        wanted = wanted + apart.T @ values
    solved = cho_solve(cho_factor(table, overwrite_a=True), wanted)
    return {pair: scaling.head(solved, -solved @ means[pair]) for pair in train}


def made_up(data: Path, encoder: Encoder) -> list[tuple[MatchedPair, bool]]:
    found = []
    for code, step in NTREX.items():
        files = [data / f"ntrex/test.{one}.gz" for one in ("en", code)]
        pairs, chance = list(read_parallel(files))[:400:step], random.Random(0)
        less = [(one, drop_any_clause(whole, chance)) for one, whole in pairs[:: 3 // step]]
        for label, own in enumerate((pairs, [pair for pair in less if pair[1]])):
            found += [(match, bool(label)) for match in match_pairs(encoder, own) if match]
    return found


def clause_detector(
    dev: dict[str, Ratings], others: list[tuple[MatchedPair, bool]], weights: Weights
) -> ClauseDetector:
    """Only dev has omissions that several experts agree on, so it is cross-validated."""
    lines = [(match, label, "any", -1) for match, label in others]
    for pair, own in dev.items():
        rated = zip(own.matches, own.numbers("omission"), own.groups("doc") % FOLDS, strict=True)
        lines += [(match, votes > 1, pair, fold) for match, votes, fold in rated if votes != 1]
    matches, *columns = zip(*lines, strict=True)
    labels, pairs, folds = map(np.array, columns)

    def row(match: MatchedPair) -> np.ndarray:
        odds, _, whole = signals.for_clause_subwords(match, weights.unmatched)
        return np.append(
            signals.for_clause_line(sigmoid(odds), whole), signals.for_detectors(match)
        )

    rows = np.stack([*map(row, matches)])
    scaling, shares = Scaling(rows), np.where(pairs == "any", MADE_UP_WEIGHT, 1)

    def fitted(seen: np.ndarray) -> Head:
        model = LogisticRegression(C=0.3, max_iter=1000)
        model.fit(scaling(rows[seen]), labels[seen], shares[seen])
        return scaling.head(model.coef_, model.intercept_)

    held_out, thresholds = np.zeros(len(rows)), {"any": OTHER_PAIRS_ODDS}
    for fold in range(FOLDS):
        held_out[folds == fold] = fitted(folds != fold)(rows[folds == fold])
    for pair, alarms in FALSE_ALARMS.items():
        sound, faulty = (held_out[(pairs == pair) & (labels == one)] for one in (False, True))
        least = thresholds[pair] = round(float(np.quantile(sound, 1 - alarms)), 2)
        print(
            f"{pair}: flags {np.mean(faulty > least):.1%} of {len(faulty)} agreed omissions, and "
            f"{np.mean(sound > least):.1%} of {len(sound)} lines with none"
        )
    [[layer]], last = fitted(folds < FOLDS).layers, len(signals.for_detectors(matches[0])) + 1
    line, whole = Head.of([*layer[:-last], 0]), Head.of(layer[-last:])
    return ClauseDetector(line=line, whole=whole, omission=thresholds)


def main() -> None:
    arguments = sets.parser(__doc__).parse_args()
    data, encoder = arguments.data, sets.encoder(arguments)
    weights = Weights.shipped(encoder.kind.name)
    train, dev = (
        {pair: Ratings.read(data, encoder, f"{split}.{pair}") for pair in PAIRS}
        for split in ("train", "dev")
    )
    experts = expert_heads(train, weights)
    clauses = clause_detector(dev, made_up(data, encoder), weights)
    weights = weights.model_copy(update={"experts": experts, "clauses": clauses})
    weights.write(SHIPPED / f"{encoder.kind.name}.json")
    for pair, own in dev.items():
        judge, penalties = for_pair(Estimator(encoder, weights), pair), own.numbers("mqm")
        scores = np.array([judge.estimate_matched(match).quality for match in own.matches])
        lengths = [len(match.source.text) for match in own.matches]
        print(
            f"{pair}: Pearson {sets.pearson(-scores, penalties):.3f}; among one source's "
            f"translations {sets.pearson(own.centred(-scores), own.centred(penalties)):.3f}; "
            f"the source's length alone {sets.pearson(lengths, penalties):.3f}"
        )


if __name__ == "__main__":
    main()

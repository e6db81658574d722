"""Fit the numbers that `estimate` ships with, and measure what takes refitting to measure.

    python recipes/quality/fit.py DATA [--encoder labse|small] [--rows 4000] [--cache FOLDER]

docs/measurements/data.md says what DATA holds. The result replaces a file in
src/unabridged/quality/fitted.
Afterwards run fit_experts.py for LaBSE, or fit_clauses.py for the small encoder.
"""

from pathlib import Path

import heads
import numpy as np
import sets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from unabridged.quality import names, signals
from unabridged.quality.encoder import Encoder
from unabridged.quality.estimator import Estimator
from unabridged.quality.weights import SHIPPED, Head, Thresholds, Weights


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=4000, help="training rows of each pair")
    arguments = parser.parse_args()
    data, encoder = arguments.data, sets.encoder(arguments)
    train = {p: sets.rated(data, encoder, "train", p, arguments.rows) for p in sets.RATED_PAIRS}
    deleted = sets.deletions(data, encoder)

    unmatched = heads.unmatched(deleted)
    tagged = [one for p in sets.POST_EDITED_PAIRS for one in sets.edits(data, p, train[p].matches)]
    edited, suspect = heads.edited(tagged)
    detectors = fit_detectors(data, encoder, deleted)
    rows = {pair: quality_rows(rated, unmatched, edited) for pair, rated in train.items()}
    values = {pair: heads.ratings(rated) for pair, rated in train.items()}
    ridge = heads.Ridge(rows, values, pooled=len(deleted[0].whole.pooled))
    quality = ridge.fit(train, heads.SHARED_PENALTY)
    changes = [names.names(one.whole, *one.languages, encoder.is_name) for one in deleted]
    weights = Weights(
        encoder=encoder.kind.name,
        thresholds=Thresholds(
            suspect=suspect,
            name=heads.change_threshold(changes, false_alarms=0.015),
        ),
        unmatched=unmatched,
        edited=edited,
        quality=quality,
        corrections={pair: ridge.fit([pair], heads.PAIR_PENALTY, after=quality) for pair in train},
        **detectors,
    )
    weights.write(SHIPPED / f"{encoder.kind.name}.json")

    print("Pearson on dev, with the pair left out of the fit of quality:")
    for pair in train:
        without = ridge.fit([other for other in train if other != pair], heads.SHARED_PENALTY)
        dev = sets.rated(data, encoder, "dev", pair, 1000)
        estimator = Estimator(encoder, weights.model_copy(update={"quality": without}))
        scores = [estimator.estimate_matched(match).quality for match in dev.matches]
        print(f"  {pair} {sets.pearson(scores, dev.standardised):.3f}", flush=True)


def quality_rows(rated: sets.Rated, unmatched: Head, edited: Head) -> np.ndarray:
    return np.stack(
        [signals.for_quality(m, signals.Subwords.of(m, unmatched, edited)) for m in rated.matches]
    )


def fit_detectors(data: Path, encoder: Encoder, deleted: list[sets.Deleted]) -> dict[str, Head]:
    matches, labels = sets.pathologies(data, encoder)
    rows = np.stack([signals.for_detectors(match) for match in matches])
    shortness = [len(match.source.text) / len(match.target.text) for match in matches]
    fitted = {}
    for fault, truth in labels.items():
        scores = np.zeros(len(rows))
        for seen, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(rows, truth):
            scores[unseen] = heads.detector(fault, rows[seen], truth[seen], deleted)(rows[unseen])
        print(
            f"{fault}: AUROC {roc_auc_score(truth, scores):.3f} in five folds; "
            f"length ratio alone {roc_auc_score(truth, shortness):.3f}"
        )
        fitted[fault] = heads.detector(fault, rows, truth, deleted)
    return fitted


if __name__ == "__main__":
    main()

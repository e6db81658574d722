"""How well BLEU, chrF, MEWR and quality agree with the experts who rated WMT21 English to German.

python recipes/quality/agreement.py DATA [--encoder labse|small] [--cache FOLDER] [--mewr]

With --tune it prints instead how the weight of fluency in MEWR does on MLQE-PE's training rows.
"""

from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import sets
from sacrebleu import BLEU, CHRF
from scipy.stats import kendalltau

from unabridged import Translator
from unabridged.evaluation.systems import TestSet
from unabridged.metrics.options import MetricOptions
from unabridged.quality.encoder import Encoder
from unabridged.quality.estimator import Estimator
from unabridged.quality.fluency import LanguageModel, mewr
from unabridged.quality.weights import Weights
from unabridged.text.languages import Language
from unabridged.text.lines import read_lines

_TUNING_ROWS = 200
_WEIGHTS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 1)


def agreement(data: Path, encoder: Encoder, with_mewr: bool) -> None:
    folder = data / "wmt21-en-de"
    mqm: dict[str, dict[int, float]] = defaultdict(dict)
    for row in sets.table(folder / "human_segments.tsv.gz", "system", "line", "mqm"):
        if not row["system"].startswith("ref"):
            mqm[row["system"]][int(row["line"]) - 1] = float(row["mqm"])
    lines = sorted(set.intersection(*map(set, mqm.values())))

    def rated(name: str) -> list[str]:
        everything = list(read_lines(folder / f"{name}.gz"))
        return [everything[line] for line in lines]

    sources, references = rated("test.en"), rated("test.de")
    outputs = [rated(f"systems/{system}.de") for system in mqm]
    human = np.array([[scores[line] for line in lines] for scores in mqm.values()])
    print(f"{len(mqm)} systems, {len(lines)} lines, reference A")
    print("| Score | Lines, Pearson | Lines, Kendall | Systems, Pearson | System pairs in order |")
    for name, metric in (("BLEU", BLEU(effective_order=True)), ("chrF", CHRF())):
        each = [
            [metric.sentence_score(a, [b]).score for a, b in zip(own, references, strict=True)]
            for own in outputs
        ]
        whole = [metric.corpus_score(own, [references]).score for own in outputs]
        _print_row(name, np.array(each), np.array(whole), human)

    english, german = Language("en"), Language("de")
    fluency = LanguageModel.load(None, german) if with_mewr else None
    weights = Weights.shipped(encoder.kind.name)
    estimator = Estimator(encoder, weights, english, german, language_model=fluency)
    weak = Translator.load("google-t5/t5-small", "en", "de").translate(sources, checks="form")
    systems = dict(zip(mqm, outputs, strict=True))
    systems |= {"t5-small": [one.text for one in weak], "a person": rated("test_refC.de")}
    test = TestSet.read(systems, (), (), sources, None, "utf-8")
    comparison = test.comparison(german, MetricOptions())
    test.add_estimates(comparison, estimator, lambda _: None)
    for name, scores in comparison.scores.items():
        each = np.array(scores.statistics)[: len(mqm), :, 0]
        _print_row(name, each, each.mean(axis=1), human)
    means, rated_systems = human.mean(axis=1), range(len(mqm))
    told = [
        means[better] > means[worse]
        for worse in rated_systems
        for better in comparison.beaten_by(worse)
        if better in rated_systems
    ]
    print(f"evaluate tells {len(told)} pairs apart, {sum(told)} of them in the experts' order")
    for number, name in list(enumerate(systems))[len(mqm) :]:
        beaten = len({*comparison.beaten_by(number)} & {*rated_systems})
        print(f"{name} is beaten by {beaten} systems, and ranks {comparison.rank(number)}")


def tune(data: Path, encoder: Encoder) -> None:
    print("Pearson of MEWR with the ratings, for fluency weights of", *_WEIGHTS)
    table = []
    for pair in ("en-de", "en-zh", "et-en", "ro-en"):
        train = sets.rated(data, encoder, "train", pair, _TUNING_ROWS)
        model = LanguageModel.load(None, Language(pair[3:]))
        fluencies = model.fluency([match.target.text for match in train.matches])
        parts = list(zip([max(one.cosine, 0) for one in train.matches], fluencies, strict=True))
        scores = [[mewr(*part, weight) for part in parts] for weight in _WEIGHTS]
        table.append([sets.pearson(one, train.standardised) for one in scores])
        print(pair, np.round(table[-1], 3), flush=True)
    print("mean ", np.round(np.mean(table, axis=0), 3))


def _print_row(name: str, each: np.ndarray, whole: np.ndarray, human: np.ndarray) -> None:
    """`each` and `human` are [systems, lines]."""
    means = human.mean(axis=1)
    pairs = list(combinations(range(len(means)), 2))
    right = sum((whole[a] - whole[b]) * (means[a] - means[b]) > 0 for a, b in pairs)
    print(
        f"| {name} | {sets.pearson(each.ravel(), human.ravel()):.3f} "
        f"| {kendalltau(each.ravel(), human.ravel()).statistic:.3f} "
        f"| {sets.pearson(whole, means):.3f} | {right} of {len(pairs)} |",
        flush=True,
    )


if __name__ == "__main__":
    parser = sets.parser(__doc__)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--mewr", action="store_true", help="which takes five times as long")
    arguments = parser.parse_args()
    if arguments.tune:
        tune(arguments.data, sets.encoder(arguments))
    else:
        agreement(arguments.data, sets.encoder(arguments), arguments.mewr)

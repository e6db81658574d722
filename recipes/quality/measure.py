"""Measure the shipped estimator on data that it was not fitted to.

python recipes/quality/measure.py DATA [PART ...] [--encoder labse|small] [--cache FOLDER]
"""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import regex
import sets
from sklearn.metrics import matthews_corrcoef

from unabridged.model.folder import load_model
from unabridged.quality.cleaning import LEAST_FIDELITY
from unabridged.quality.estimator import Estimator
from unabridged.quality.glassbox import look_inside
from unabridged.quality.training.labels import read_labelled
from unabridged.quality.training.own_fit import fit_own
from unabridged.quality.training.synthetic_faults import delete_clause
from unabridged.quality.weights import Weights
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel
from unabridged.text.words import Span

LINES = 200
SLOW_LINES = 25
OWN_ROWS = (100, 1000)
# A name inside a sentence, after a word that is no name.
_NAME = regex.compile(r"(?<=\b\p{Ll}+ )\p{Lu}\p{Ll}{3,}\b")


def ratings(data: Path, estimator: Estimator) -> None:
    """Pearson of quality with the standardised ratings of MLQE-PE dev."""
    found = []
    for pair in sets.RATED_PAIRS:
        dev = sets.rated(data, estimator.encoder, "dev", pair, 1000)
        scores = [one.quality for one in map(_for(estimator, pair).estimate_matched, dev.matches)]
        cosines = [match.cosine for match in dev.matches]
        found.append([sets.pearson(one, dev.standardised) for one in (scores, cosines)])
        print(f"  {pair}: quality {found[-1][0]:.3f}, fidelity alone {found[-1][1]:.3f}")
    print("  mean: quality {:.3f}, fidelity alone {:.3f}".format(*np.mean(found, axis=0)))


def words(data: Path, estimator: Estimator) -> None:
    """Matthews correlation of the suspect words with the BAD tags of MLQE-PE dev."""
    for pair in sets.POST_EDITED_PAIRS:
        rows = sets.table(data / f"mlqe-pe/dev.{pair}.tsv.gz", "src", "mt", "word_tags")
        estimates = _for(estimator, pair).stream((row["src"], row["mt"]) for row in rows)
        marked = [
            _overlaps(estimate.suspect, word.span())
            for row, estimate in zip(rows, estimates, strict=True)
            for word in regex.finditer(r"\S+", row["mt"])
        ]
        bad = [tag == "BAD" for row in rows for tag in row["word_tags"].split()]
        print(f"  {pair}: {matthews_corrcoef(bad, marked):.3f}")


def clauses(data: Path, estimator: Estimator) -> None:
    """NTREX references with a clause deleted, and the same ones whole."""
    for target in ("de", "fr", "ro", "zh"):
        chance, judge = random.Random(0), _for(estimator, f"en-{target}")
        made = [one for pair in _news(data, target) if (one := delete_clause(*pair, chance))][
            :LINES
        ]
        whole = [one.omitted for one in judge.stream((one.source, one.whole) for one in made)]
        short = [one.omitted for one in judge.stream((one.source, one.shortened) for one in made)]
        hits = [_overlaps(spans, one.source_clause) for spans, one in zip(short, made, strict=True)]
        print(f"  en-{target}: hits {_share(hits)}; false alarms {_share(map(bool, whole))}")


def meaning(data: Path, estimator: Estimator) -> None:
    """NTREX German references that lose their only negation, or have a name replaced."""
    judge, pairs, chance = _for(estimator, "en-de"), _news(data, "de"), random.Random(0)
    denied = [(ours, theirs) for ours, theirs in pairs if theirs.count(" nicht ") == 1]
    shared = [[name for name in _NAME.findall(ours) if name in theirs] for ours, theirs in pairs]
    known = sorted({name for names in shared for name in names})
    spoiled = {
        "negation_changed": [(ours, theirs.replace(" nicht ", " ")) for ours, theirs in denied],
        "name_changed": [
            (ours, theirs.replace(names[0], chance.choice(known)))
            for (ours, theirs), names in zip(pairs, shared, strict=True)
            if names
        ],
        "wrong_language": _news(data, "fr"),
    }
    sound = [one.flags for one in judge.stream(pairs[: 2 * LINES])]
    for flag, changed in spoiled.items():
        found = [flag in one.flags for one in judge.stream(changed[: LINES // 2])]
        print(f"  {flag}: finds {_share(found)}; false alarms {_share(flag in f for f in sound)}")
    print(f"  any flag on a sound reference: {_share(map(bool, sound))}")


def misaligned(data: Path, estimator: Estimator) -> None:
    """NTREX German references beside their own source, and beside the next line's."""
    pairs = list(read_parallel([data / "ntrex/test.en.gz", data / "ntrex/test.de.gz"]))[:LINES]
    sources, targets = zip(*pairs, strict=True)
    for name, shift in (("aligned", 0), ("one line out", 1)):
        estimates = estimator.stream(zip(sources[shift:], targets, strict=False))
        print(f"  {name}: dropped {_share(one.fidelity < LEAST_FIDELITY for one in estimates)}")


def own(data: Path, estimator: Estimator) -> None:
    """A user's fit to the HTER of ro-en, with no languages given: Pearson on MLQE-PE dev."""
    train, dev = (
        read_labelled(data / f"mlqe-pe/{split}.ro-en.tsv.gz", Language("en"))
        for split in ("train", "dev")
    )
    shipped = [-one.quality for one in estimator.stream(dev.pairs)]
    print(f"  shipped quality: {sets.pearson(shipped, dev.values):.3f}")
    for count in OWN_ROWS:
        chosen = sets.sample(len(train.pairs), count)
        pairs, values = ([column[n] for n in chosen] for column in (train.pairs, train.values))
        fit = fit_own(estimator, replace(train, pairs=pairs, values=values)).fit
        predicted = np.array([one.hter for one in replace(estimator, own=fit).stream(dev.pairs)])
        error = np.abs(predicted - dev.values).mean()
        print(f"  {count} rows: {sets.pearson(predicted, dev.values):.3f}, mean error {error:.3f}")


def contrastive(data: Path, _estimator: Estimator) -> None:
    """Contrastive conditioning with t5-small, on a few of the German references above."""
    model, chance = load_model("google-t5/t5-small", "en", "de"), random.Random(0)
    made = [one for pair in _news(data, "de") if (one := delete_clause(*pair, chance))]
    hits, alarms = [], []
    for one in [one for one in made if len(one.source) < 120][:SLOW_LINES]:
        whole, short = (look_inside(model, one.source, text) for text in (one.whole, one.shortened))
        hits.append(_overlaps(short.contrastive_omitted, one.source_clause))
        alarms.append(bool(whole.contrastive_omitted))
    print(f"  hits {_share(hits)}; false alarms {_share(alarms)}")


def _for(estimator: Estimator, pair: str) -> Estimator:
    source, target = map(Language, pair.split("-"))
    return replace(estimator, source=source, target=target)


def _news(data: Path, target: str) -> list[tuple[str, ...]]:
    pairs = list(read_parallel([data / f"ntrex/test.{code}.gz" for code in ("en", target)]))
    return [pairs[index] for index in sets.sample(len(pairs), len(pairs))]


def _overlaps(spans: list[Span], other: Span) -> bool:
    return any(start < other[1] and other[0] < end for start, end in spans)


def _share(cases: Iterable[bool]) -> str:
    cases = list(cases)
    return f"{np.mean(cases):.1%} of {len(cases)}"


def main() -> None:
    parts = {
        part.__name__: part
        for part in (ratings, words, clauses, meaning, misaligned, own, contrastive)
    }
    parser = sets.parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    arguments = parser.parse_args()
    encoder = sets.encoder(arguments)
    estimator = Estimator(encoder, Weights.shipped(encoder.kind.name))
    for name in arguments.parts or parts:
        print(parts[name].__doc__, flush=True)
        parts[name](arguments.data, estimator)


if __name__ == "__main__":
    main()

"""A word-to-word model from two texts that are not parallel (Lample et al. 2018)."""

from collections.abc import Sequence

import numpy as np

from unabridged.errors import InputError
from unabridged.phrase.arrays import Array, Rows
from unabridged.phrase.decode import features
from unabridged.phrase.learn import vectors
from unabridged.phrase.lm import kneser_ney
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.options import PhraseOptions
from unabridged.phrase.table import PhraseTable
from unabridged.phrase.words.side import Side
from unabridged.text.languages import Language

# Every pair of these is compared, so memory grows with the square. Rarer words are copied.
MOST_WORDS = 8000
_LEAST_COUNT = 2
_LEAST_WORDS = 10
_CHOICES = 12
_SHARPNESS = 20.0
# With no phrases to hold words together, the language model would scramble them.
_WEIGHTS = {"distortion": 0.6}


def induce(
    texts: tuple[Sequence[str], Sequence[str]],
    languages: tuple[Language, Language],
    options: PhraseOptions,
) -> PhraseModel:
    source, sources = Side.learn(languages[0], texts[0], splits=True)
    target, targets = Side.learn(languages[1], texts[1], splits=False)
    shares = _frequencies(sources, languages[0]), _frequencies(targets, languages[1])
    alike = vectors.spelled_alike(source.words[: len(shares[0])], target.words[: len(shares[1])])
    if not alike.any():
        raise InputError(
            "the two --mono texts have no name, number or sign in common to start from; "
            "add more text, or give some parallel text with --train"
        )
    ours = vectors.Vectors.of(sources, len(shares[0]))
    theirs = vectors.Vectors.of(targets, len(shares[1]))
    scores = _SHARPNESS * vectors.match(ours, theirs, alike, shares)
    rows = ([target.words[word] for word in targets.row(n).tolist()] for n in range(targets.size))
    return PhraseModel(
        source=source,
        target=target,
        table=_table(scores, len(source.words)),
        language_model=kneser_ney.estimate(filter(None, rows), options.lm_order),
        weights=features.FIRST_WEIGHTS | _WEIGHTS,
        distortion_limit=options.distortion_limit,
    )


def _frequencies(text: Rows, language: Language) -> Array:
    counts = np.bincount(text.values)[:MOST_WORDS]
    counts = counts[counts >= _LEAST_COUNT]
    if len(counts) < _LEAST_WORDS:
        raise InputError(f"the {language.name} --mono text repeats too few words; add much more")
    shares: Array = counts / len(text.values)
    return shares


def _table(scores: Array, vocabulary: int) -> PhraseTable:
    count = min(_CHOICES, scores.shape[1])
    columns = np.argpartition(scores, -count, axis=1)[:, -count:].ravel()
    rows = np.repeat(np.arange(len(scores)), count)
    odds, chosen = np.exp(scores - scores.max()), scores[rows, columns] - scores.max()
    forward, reverse = chosen - np.log(odds.sum(1))[rows], chosen - np.log(odds.sum(0))[columns]
    sides = (Rows(words.astype(np.int32), np.arange(len(words) + 1)) for words in (rows, columns))
    return PhraseTable.of(
        next(sides), next(sides), np.c_[forward, reverse, forward, reverse], vocabulary
    )

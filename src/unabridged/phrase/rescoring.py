"""Rescoring another model's n-best lists with statistical features, after He et al. (2016).

They add a word translation table, a language model and a word reward to the network's score inside
its beam. Here the finished outputs are rescored, so that the two models need no common vocabulary.
The features are divided by the source's length, as the search's own score is one per token.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unabridged.errors import ConfigError, ModelError
from unabridged.phrase.arrays import Array, Rows
from unabridged.phrase.learn import mert
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.options import RESCORING_FEATURES, RESCORING_WEIGHTS


@dataclass(frozen=True)
class Rescorer:
    model: PhraseModel
    weights: Sequence[float] = RESCORING_WEIGHTS

    def __post_init__(self) -> None:
        if self.model.lexicon is None:
            raise ModelError(f"model {self.model.name} has no lexical table; use another")
        if len(self.weights) != len(RESCORING_FEATURES) or not np.isfinite(self.weights).all():
            raise ConfigError(f"rescoring takes four weights: {', '.join(RESCORING_FEATURES)}")

    def features(self, source: str, texts: Sequence[str]) -> Array:
        """[texts, RESCORING_FEATURES]"""
        model = self.model
        assert model.lexicon
        given = model.source.nearest(model.source.read(source))
        outputs = [model.target.read(text) for text in texts]
        lexical = [model.lexicon.word_log_probs(given, model.target.nearest(o)) for o in outputs]
        rows = Rows.of([model.language_model.numbers(words).tolist() for words in outputs])
        columns = np.reshape(lexical, (-1, 2)), model.language_model.log_probs(rows), rows.lengths
        values: Array = np.column_stack(columns) / max(len(given), 1)
        return values

    def bonuses(self, source: str, texts: Sequence[str]) -> list[float]:
        """What to add to each translation's score."""
        return [float(bonus) for bonus in self.features(source, texts) @ np.array(self.weights)]

    def tuned(
        self, lists: Sequence[tuple[str, str, Sequence[str], Sequence[float]]], seed: int = 1
    ) -> "Rescorer":
        """With weights from MERT. A list is a source, its reference, outputs and their scores."""
        forms, read = mert.Forms(()), self.model.target.read
        values, statistics = [], []
        for source, reference, texts, scores in lists:
            values.append(np.column_stack([scores, self.features(source, texts)]))
            outputs = Rows.of([forms.number(read(text)).tolist() for text in texts])
            statistics.append(mert.bleu_statistics(outputs, forms.number(read(reference))))
        start, random = np.array([1.0, *self.weights]), np.random.default_rng(seed)
        found = mert.optimise(mert.Lists.of(values, statistics), start, start, random, fixed=1)
        return Rescorer(self.model, np.round(found[1:], 4).tolist())

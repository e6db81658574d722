"""A phrase-based model: text in, ranked translations out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from unabridged.phrase.align.lexicon import Lexicon
from unabridged.phrase.arrays import Array
from unabridged.phrase.decode import features
from unabridged.phrase.decode.decoder import STACK_SIZE, Candidates, Decoder
from unabridged.phrase.lm.ngrams import LanguageModel
from unabridged.phrase.table import PhraseTable
from unabridged.phrase.words.side import UNKNOWN, Side

LONGEST_SOURCE = 400
"""Words. The search's memory grows with length times stack size."""


class Output(NamedTuple):
    text: str
    words: tuple[str, ...]
    score: float
    """The weighted sum of the features."""
    log_prob: float
    """Of its phrases given their sources, plus the language model's."""
    unknown: tuple[str, ...] = ()
    """The words that were copied, and that the target side of the corpus lacks too."""


class Sentence(NamedTuple):
    """A source sentence as the decoder takes it."""

    text: str
    numbers: Array
    copies: Array
    new_words: Sequence[str]
    """Copies that the target vocabulary lacks. Their numbers follow on from its last."""


@dataclass(frozen=True, kw_only=True)
class PhraseModel:
    source: Side
    target: Side
    table: PhraseTable
    language_model: LanguageModel
    lexicon: Lexicon | None = None
    """Only a model that was trained on parallel text has one."""
    weights: Mapping[str, float] = field(default_factory=features.FIRST_WEIGHTS.copy)
    distortion_limit: int = 6
    name: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """How the model was made, as plain JSON. Nothing depends on it."""

    @cached_property
    def decoder(self) -> Decoder:
        numbers = self.language_model.numbers(self.target.words)
        weights = np.array([self.weights[name] for name in features.NAMES], np.float64)
        return Decoder(self.table, self.language_model, numbers, weights, self.distortion_limit)

    def weighted(self, weights: Array) -> "PhraseModel":
        return replace(self, weights=dict(zip(features.NAMES, weights.tolist(), strict=True)))

    def read(self, text: str) -> Sentence:
        words = self.source.read(text)
        copies = self.target.numbers(words)
        new: dict[str, int] = {}
        for place in np.flatnonzero(copies == UNKNOWN):
            copies[place] = len(self.target.words) + new.setdefault(words[place], len(new))
        return Sentence(text, self.source.nearest(words), copies, list(new))

    def translate(self, text: str, nbest: int = 1, stack: int = STACK_SIZE) -> list[Output]:
        """The best translations of one sentence, of up to `LONGEST_SOURCE` words."""
        sentence = self.read(text)
        if not len(sentence.numbers):
            return [Output("", (), 0.0, 0.0)]
        # Some differ only in marks or in a first letter, and come out as the same text.
        wanted = 2 * nbest - 1
        found = self.decoder.decode(sentence.numbers, sentence.copies, wanted, stack)
        outputs: dict[str, Output] = {}
        for number in range(len(found.scores)):
            output = self.output(sentence, found, number)
            outputs.setdefault(output.text, output)
        return list(outputs.values())[:nbest]

    def output(self, sentence: Sentence, found: Candidates, number: int) -> Output:
        known, values = self.target.words, found.features[number]
        words = tuple(
            known[word] if word < len(known) else sentence.new_words[word - len(known)]
            for word in found.words.row(number).tolist()
        )
        log_prob = float(values[features.FORWARD] + values[features.LANGUAGE_MODEL])
        text = self.target.write(words, sentence.text)
        unknown = tuple(word for word in words if word in sentence.new_words)
        return Output(text, words, float(found.scores[number]), log_prob, unknown)

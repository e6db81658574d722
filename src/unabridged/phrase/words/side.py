"""One language of a model: its way from text to words and back, and its numbered words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unabridged.phrase.arrays import Array, Rows, index, number_words
from unabridged.phrase.words.casing import Truecaser, first_word
from unabridged.phrase.words.compounds import Splitter
from unabridged.phrase.words.tokens import Tokeniser, bare
from unabridged.text.languages import Language

UNKNOWN = -1

_PLAINER = str.maketrans("“”„«»‘’‚–—", '"""""\'\'\'--')
_SHORTEST_STEM = 5
_LONGEST_ENDING = 2


@dataclass(frozen=True)
class Side:
    tokeniser: Tokeniser
    caser: Truecaser
    splits: bool
    """Whether compounds are split. Only a source's are, as nothing joins them again."""
    words: Sequence[str]
    """By number, the commonest first."""

    @staticmethod
    def learn(language: Language, lines: Sequence[str], splits: bool) -> tuple["Side", Rows]:
        """The side, and the lines as its numbers."""
        tokeniser = Tokeniser.learn(language, lines)
        sentences = [tokeniser.split(line) for line in lines]
        reader = Side(tokeniser, Truecaser.learn(sentences), splits, ())
        rows, words = number_words(map(reader._normalise, sentences))
        order = np.argsort(-np.bincount(rows.values, minlength=len(words)), kind="stable")
        side = Side(tokeniser, reader.caser, splits, [words[number] for number in order])
        return side, rows.renumbered(np.argsort(order).astype(np.int32))

    @property
    def language(self) -> Language:
        return self.tokeniser.language

    def read(self, text: str) -> list[str]:
        return self._normalise(self.tokeniser.split(text))

    def write(self, words: Sequence[str], source: str = "") -> str:
        """Words as text. It starts with a capital unless `source` starts with a small letter."""
        first = first_word(source)
        small = first is not None and source[first].islower()
        return self.tokeniser.join(words if small else self.caser.recase(words))

    def numbers(self, words: Sequence[str]) -> Array:
        return np.array([self._numbers.get(word, UNKNOWN) for word in words], np.int32)

    def nearest(self, words: Sequence[str]) -> Array:
        """As `numbers`, but an unknown word stands as a known form of itself, if there is one."""
        return np.array([self._nearest(word) for word in words], np.int32)

    def _normalise(self, tokens: Sequence[str]) -> list[str]:
        cased = self.caser.truecase(tokens)
        return self._splitter.split(cased) if self.splits else cased

    def _nearest(self, word: str) -> int:
        number = self._numbers.get(word, UNKNOWN)
        if number == UNKNOWN:
            number = self._folded.get(_fold(word), UNKNOWN)
        if number == UNKNOWN:
            found = (self._stems[stem] for stem in _stems(word) if stem in self._stems)
            number = next(found, UNKNOWN)
        return number

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self.language, self.caser)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(index(self.words))

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {_fold(word): number for word, number in reversed(self._numbers.items())}

    @cached_property
    def _stems(self) -> dict[str, int]:
        rarest_first = reversed(self._numbers.items())
        return {stem: number for word, number in rarest_first for stem in _stems(word)}


def _fold(word: str) -> str:
    """Without case, spacing or typography. A code such as X1 keeps its case."""
    plain = bare(word).translate(_PLAINER)
    return plain.casefold() if plain.isalpha() else plain


def _stems(word: str) -> list[str]:
    """A word with a capital has none: it may be a name, and Martina is not Martin."""
    if not (word.isalpha() and word.islower()):
        return []
    shortest = max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)
    return [word[:end] for end in range(len(word), shortest - 1, -1)]

"""Turning output tokens into text when the model lacked a letter that it wanted.

t5-small has ö but no Ö, and writes <unk>sterreich. Of the capitals that a model lacks, we take
the one whose small letter the model liked at that place, and that makes the most familiar word.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import regex

from unabridged.model.vocabulary import UNKNOWN_PIECE, Vocabulary
from unabridged.search.constrained import Joiners
from unabridged.search.driver import Job, Task
from unabridged.search.forced import choices_at
from unabridged.search.scorer import Tokens

_WORD_START = regex.compile(rf"(?<!\p{{L}}){UNKNOWN_PIECE}(\p{{Ll}}+)")
# Latin, Greek and Cyrillic
_CASED_LETTERS = range(0xE0, 0x530)
_NATS_A_SUBWORD = 3.0
_CLEAR_LEAD = 1.0
_LONGEST_RUN = 8

Likings = Sequence[Mapping[str, float]]
"""For each unknown token, the log-probability that each small letter had in its place."""


class Speller:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def spell(self, tokens: Tokens, likings: Likings = ()) -> tuple[str, bool]:
        """The text without unknown tokens, and whether any had to be left out."""
        text = self._vocabulary.decode(tokens)
        if self._vocabulary.unknown not in tokens:
            return text, False
        places = (found.start() for found in regex.finditer(UNKNOWN_PIECE, text))
        liked = dict(zip(places, likings, strict=False))
        text = _WORD_START.sub(lambda word: self._mend(word, liked.get(word.start(), {})), text)
        return " ".join(text.replace(UNKNOWN_PIECE, "").split()), UNKNOWN_PIECE in text

    def likings(self, source: Tokens, tokens: Tokens) -> Task[Likings]:
        places = [n for n, token in enumerate(tokens) if token == self._vocabulary.unknown]
        if not places or not self._small_letters:
            return []
        scores = yield Job(source, choices_at(tokens, places, [*self._small_letters.values()]))
        return [dict(zip(self._small_letters, row, strict=True)) for row in scores]

    def _mend(self, word: regex.Match, liked: Mapping[str, float]) -> str:
        merit = {letter: liked[letter] + self._familiarity(letter + word[1]) for letter in liked}
        best = sorted(merit, key=lambda letter: -merit[letter])
        if best and all(merit[best[0]] - merit[other] >= _CLEAR_LEAD for other in best[1:]):
            return str(best[0].upper() + word[1])
        return str(word[0])

    def _familiarity(self, word: str) -> float:
        """In nats: one for each first letter seen together in a subword, less for each subword."""
        known = sum(word[:size] in self._runs for size in range(1, len(word) + 1))
        vocabulary = self._vocabulary
        written = vocabulary.encode_target(word[0].upper() + word[1:])
        pairs = itertools.pairwise(written)
        following = next((after for one, after in pairs if one == vocabulary.unknown), written[-1])
        # The model wrote "pfel". That "öpfe" is a subword, of Köpfe, does not speak for Öpfel.
        if known <= min(len(vocabulary.target_subwords.piece(following) or ""), _LONGEST_RUN - 1):
            known = 1
        return known - _NATS_A_SUBWORD * len(vocabulary.encode_target(word))

    @cached_property
    def joiners(self) -> Joiners | None:
        if not self._vocabulary.target.spaced:
            return None
        pieces = map(self._vocabulary.target_subwords.piece, itertools.count())
        known = map(str, itertools.takewhile(bool, pieces))
        return np.array([len(piece) * piece[0].isalnum() for piece in known])

    @cached_property
    def _runs(self) -> set[str]:
        """The runs of letters in subwords that begin with one of the small letters."""
        pieces = map(self._vocabulary.target_subwords.piece, itertools.count())
        text = " ".join(map(str, itertools.takewhile(bool, pieces)))
        runs = regex.findall(
            rf"[{''.join(self._small_letters)}]\p{{L}}{{0,{_LONGEST_RUN - 1}}}",
            text,
            overlapped=True,
        )
        return {run[:size] for run in runs for size in range(1, len(run) + 1)}

    @cached_property
    def _small_letters(self) -> dict[str, int]:
        """The token of each letter that the model has, but has no capital for."""
        encode, unknown = self._vocabulary.encode_target, self._vocabulary.unknown
        letters = (chr(code) for code in _CASED_LETTERS if chr(code).islower())
        return {
            letter: encode("0" + letter)[-1]
            for letter in letters
            if unknown not in encode(letter) and unknown in encode(letter.upper())
        }

"""Turning output tokens into text when the model lacked a letter that it wanted."""

from functools import cached_property

import regex

from unabridged.model.vocabulary import UNKNOWN_PIECE, Vocabulary
from unabridged.search.scorer import Tokens

_MISSING_CAPITAL = regex.compile(rf"(?<!\p{{L}}){UNKNOWN_PIECE}(\p{{Ll}}+)")
# Latin, Greek and Cyrillic
_CASED_LETTERS = range(0xE0, 0x530)


class Speller:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def spell(self, tokens: Tokens, recover: bool) -> tuple[str, bool]:
        """The text without unknown tokens, and whether any had to be left out."""
        text = self._vocabulary.decode(tokens)
        if self._vocabulary.unknown not in tokens:
            return text, False
        if recover:
            text = _MISSING_CAPITAL.sub(self._capital, text)
        return " ".join(text.replace(UNKNOWN_PIECE, "").split()), UNKNOWN_PIECE in text

    def _capital(self, found: regex.Match) -> str:
        """t5-small has ö but no Ö, and writes <unk>sterreich. Of the capitals that the model
        lacks, we take the one whose small letter clearly makes the most familiar word."""
        costs = sorted(
            (len(self._vocabulary.encode_target(letter + found[1])), letter)
            for letter in self._lacking_capitals
        )
        apart = len(self._vocabulary.encode_target("0" + found[1]))
        if costs and costs[0][0] <= apart and (len(costs) == 1 or costs[0][0] < costs[1][0]):
            return str(costs[0][1].upper() + found[1])
        return str(found[0])

    @cached_property
    def _lacking_capitals(self) -> list[str]:
        def known(letter: str) -> bool:
            return self._vocabulary.unknown not in self._vocabulary.encode_target(letter)

        letters = (chr(code) for code in _CASED_LETTERS if chr(code).islower())
        return [letter for letter in letters if known(letter) and not known(letter.upper())]

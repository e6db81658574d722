"""Cutting text into tokens, and joining tokens into text.

A token that touched its neighbour carries a mark on that side, so `(t-shirt)` becomes
`(￭ t ￭-￭ shirt ￭)`. The model thus learns a language's spacing from its corpus, and joining needs
no rules. Scripts without spaces are cut into words by a unigram model learned from the corpus.
"""

import io
import itertools
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex
import sentencepiece

from unabridged.text.languages import Language

JOINER = "￭"
# No text is cut into this token, as its signs would each stand alone.
_ESCAPED = "&#xFFED;"

_DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WIDE = rf"[{_DENSE}\u3001-\u303f\u30fb\uff01-\uff65]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_DENSE}]]"
_RUN = regex.compile(rf"[{_DENSE}][{_DENSE}\p{{M}}]*+")
_IS_WIDE = regex.compile(_WIDE)
_ENDS_A_WORD = regex.compile(r"(?r)[\p{L}\p{N}]\p{M}*$")
_SPACE_BY_WIDE = regex.compile(rf"(?<={_WIDE}) | (?={_WIDE})")
_ELISION = r"\p{L}{1,6}+['’](?=\p{L})"  # l'eau
_CLITIC = r"(?<=\p{L})['’]\p{L}{1,2}+\b"  # it's
# A-12 and 55-0192-773 are copied or learned whole.
_CODE = rf"[\p{{Lu}}\d]{{1,12}}+(?:[-/][\p{{Lu}}\d]{{1,12}}+){{1,8}}+(?!{_LETTER}|[.,:]\d)"
_WORD = rf"{_LETTER}++(?:(?<=\d)[.,:](?=\d){_LETTER}++)*+"
_ELIDING = {"fr", "it", "ca"}

_LONGEST_WORD = 6
_LONGEST_RUN = 200
_MOST_WORDS = 16_000
_CHARACTERS_FOR_A_WORD = 200


class Tokeniser:
    def __init__(self, language: Language, segmenter: bytes = b"") -> None:
        """`segmenter` is a SentencePiece model. Without one, each dense character is a word."""
        self.language = language
        self.segmenter = segmenter
        self._pieces = (
            sentencepiece.SentencePieceProcessor(model_proto=segmenter) if segmenter else None
        )
        apostrophe = _ELISION if language.code in _ELIDING else _CLITIC
        kinds = _RUN.pattern, apostrophe, _CODE, _WORD, r"\.{2,}+", JOINER, r"\X"
        self._pattern = regex.compile("|".join(kinds), regex.VERSION1)
        self._cut = lru_cache(maxsize=1 << 17)(self._cut_chunk)

    @staticmethod
    def learn(language: Language, lines: Iterable[str]) -> "Tokeniser":
        if language.spaced:
            return Tokeniser(language)
        runs = [run[:_LONGEST_RUN] for line in lines for run in _RUN.findall(_closed_up(line))]
        words = min(sum(map(len, runs)) // _CHARACTERS_FOR_A_WORD, _MOST_WORDS)
        if not words:
            return Tokeniser(language)
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(runs),
            model_writer=model,
            vocab_size=len(set(itertools.chain.from_iterable(runs))) + words + 3,
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=_LONGEST_WORD,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            num_threads=1,
            minloglevel=2,
        )
        return Tokeniser(language, model.getvalue())

    def split(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text) if self.language.spaced else _closed_up(text)
        return [token for chunk in text.split() for token in self._cut(chunk)]

    def join(self, tokens: Sequence[str]) -> str:
        parts = [bare(token) for token in tokens[:1]]
        for left, right in itertools.pairwise(tokens):
            touch = left.endswith(JOINER) or right.startswith(JOINER) or self._close(left, right)
            parts.append(bare(right) if touch else " " + bare(right))
        return "".join(parts)

    def _close(self, left: str, right: str) -> bool:
        """Whether the script alone says that no space comes between the two."""
        if self.language.spaced:
            return False
        return bool(_IS_WIDE.match(left[-1]) or _IS_WIDE.match(right[0]))

    def _cut_chunk(self, chunk: str) -> tuple[str, ...]:
        """Cut text that has no spaces. The mark goes on the sign, so that words keep one form."""
        plain = [word for found in self._pattern.findall(chunk) for word in self._segment(found)]
        tokens = [token.replace(JOINER, _ESCAPED) for token in plain]
        opening = True
        for place, (left, right) in enumerate(itertools.pairwise(plain)):
            after_a_word = bool(_ENDS_A_WORD.match(left))
            opening = opening and not after_a_word
            if self._close(left, right):
                continue
            if opening or (right[0].isalnum() and not after_a_word):
                tokens[place] += JOINER
            else:
                tokens[place + 1] = JOINER + tokens[place + 1]
        return tuple(tokens)

    def _segment(self, token: str) -> list[str]:
        if self.language.spaced or not _RUN.fullmatch(token):
            return [token]
        return list(self._pieces.encode(token, out_type=str) if self._pieces else token)


def bare(token: str) -> str:
    """The token's own text, without marks."""
    return token.strip(JOINER).replace(_ESCAPED, JOINER)


def _closed_up(text: str) -> str:
    """Text that somebody has already cut into words must be read like any other."""
    return str(_SPACE_BY_WIDE.sub("", " ".join(unicodedata.normalize("NFC", text).split())))

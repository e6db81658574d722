"""A model's view of one language pair: its subwords, and the tokens it wants around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unabridged.corpus.documents import Past
from unabridged.model.subwords import WORD_START, Subwords
from unabridged.text.languages import Language

UNKNOWN_PIECE = "<unk>"
MASK_PIECE = "<mask>"
SYNTHETIC_PIECE = "<synthetic>"
MADLAD_TAG = re.compile(r"<2([a-z]{2,}\w*)>")
_CONTROL = ("<s>", "</s>", "<pad>", MASK_PIECE, SYNTHETIC_PIECE)


@dataclass(frozen=True, kw_only=True)
class Frame:
    """The tokens around a sentence. They count in no length and in no score."""

    before: tuple[int, ...] = ()
    """Before the source: a task prefix or a language tag."""
    after: tuple[int, ...]
    """After the source: its EoS, and for some models a language tag."""
    start: tuple[int, ...]
    """What the decoder reads before the first target word."""
    banned: tuple[int, ...] = ()
    """Control tokens and filler rows. They stay in the softmax, but are never output."""

    def around(self, source: Sequence[int]) -> list[int]:
        return [*self.before, *source, *self.after]

    def earlier(self, past: Past) -> list[int]:
        """What a context encoder reads of the sentences before one."""
        return [token for source, _ in past for token in source] + list(self.after)


@dataclass(frozen=True)
class Vocabulary:
    source: Language
    target: Language
    source_subwords: Subwords
    target_subwords: Subwords
    frame: Frame
    folder: Path
    """Holds the tokenizer's files, and the `config.json` that names the family."""

    def encode_source(self, text: str) -> list[int]:
        return _encode_as_text(self.source_subwords, text)

    def encode_target(self, text: str) -> list[int]:
        return _encode_as_text(self.target_subwords, text)

    def encode_term(self, text: str) -> list[int]:
        """Words of the target language, as they would be cut in the middle of a sentence."""
        return self.encode_target(text)

    def lengths(self, source: str, target: str) -> tuple[int, int]:
        return len(self.encode_source(source)), len(self.encode_target(target))

    def decode(self, tokens: Sequence[int]) -> str:
        """Target tokens to text. An unknown token shows as `<unk>`."""
        return self.target_subwords.decode(tokens)

    @property
    def unknown(self) -> int | None:
        """The target side's unknown token."""
        return self.target_subwords.token(UNKNOWN_PIECE)

    def reads(self, text: str) -> bool:
        """Whether the model has every character of this source text."""
        return self.source_subwords.token(UNKNOWN_PIECE) not in self.encode_source(text)


def is_control(piece: str) -> bool:
    """Whether a piece steers the model rather than spelling text."""
    if "<" not in piece:
        return False
    piece = piece.lstrip(WORD_START)
    named = piece.startswith(("<extra_id_", "<madeupword", "<from "))
    return named or piece in _CONTROL or bool(MADLAD_TAG.fullmatch(piece))


def _encode_as_text(subwords: Subwords, text: str) -> list[int]:
    """Encode, spelling out whatever in the text happens to look like a control token."""
    tokens = subwords.encode(text)
    if "<" not in text and "\uff1c" not in text:
        return tokens
    unknown = subwords.token(UNKNOWN_PIECE)
    spelled = []
    for token in tokens:
        piece = subwords.piece(token) or ""
        if is_control(piece):
            letters = (subwords.token(character) or unknown for character in piece)
            spelled += [letter for letter in letters if letter is not None]
        else:
            spelled.append(token)
    return spelled

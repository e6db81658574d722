"""Text to subword ids and back, for the two kinds of tokenizer file that checkpoints carry."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

WORD_START = "\u2581"


class Subwords(Protocol):
    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def piece(self, token: int) -> str | None:
        """None for the filler rows that pad some output layers."""

    def token(self, piece: str) -> int | None: ...


class TokenizerSubwords:
    """A `tokenizer.json`: T5, NLLB, mBART and the pretrained encoders."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=False)).strip()

    def piece(self, token: int) -> str | None:
        piece: str | None = self._tokenizer.id_to_token(token)
        return piece

    def token(self, piece: str) -> int | None:
        token: int | None = self._tokenizer.token_to_id(piece)
        # BERT has its own name for the unknown token.
        return self.token("[UNK]") if token is None and piece == "<unk>" else token


class MappedSubwords:
    """SentencePiece cuts the text and a separate table numbers the pieces: Marian and M2M-100."""

    def __init__(self, model: Path, tokens: Mapping[str, int]) -> None:
        self._cutter = SentencePieceProcessor(model_file=str(model))
        self._tokens = tokens
        self._pieces = {token: piece for piece, token in tokens.items()}
        self._unknown = tokens["<unk>"]

    @property
    def coverage(self) -> float:
        """The share of SentencePiece's pieces that the table has."""
        pieces = self._cutter.id_to_piece(list(range(self._cutter.get_piece_size())))
        return sum(piece in self._tokens for piece in pieces) / len(pieces)

    def encode(self, text: str) -> list[int]:
        pieces = self._cutter.encode(text, out_type=str)
        return [self._tokens.get(piece, self._unknown) for piece in pieces]

    def decode(self, tokens: Sequence[int]) -> str:
        # SentencePiece turns byte pieces back into text, and leaves pieces it lacks as they are.
        text = self._cutter.decode_pieces([self._pieces.get(token, "") for token in tokens])
        return str(text).replace(" \u2047 ", "<unk>").replace("\u2581", " ").strip()

    def piece(self, token: int) -> str | None:
        return self._pieces.get(token)

    def token(self, piece: str) -> int | None:
        return self._tokens.get(piece)

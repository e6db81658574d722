"""Soft decoupled encoding (Wang, Pham, Arthur & Neubig 2019): a word's vector from its spelling.

Related languages share character n-grams even where their subwords differ. The paper gives a word
one position. Here each of its subwords keeps its own, and the word's vector is added to theirs, so
that lengths, copying and alignment work as in any other model.
"""

import itertools
import zlib
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import SpellingConfig
from unabridged.model.stack import table
from unabridged.model.subwords import WORD_START

_LONGEST_PIECE = 16
_LONGEST_GRAM = 4


class SoftDecoupled(nn.Module):
    spellings: Tensor
    """[vocabulary, longest piece]: code points, or zeros for a control token."""

    def __init__(self, config: SpellingConfig, vocabulary: int, width: int) -> None:
        super().__init__()
        self.config = config
        self.grams = table(config.grams, width)
        self.languages = table(max(1, len(config.languages)), width, width)
        self.meanings = table(config.meanings, width)
        self.register_buffer("spellings", torch.zeros(vocabulary, _LONGEST_PIECE))
        self._pieces: list[str] = []
        # Read at once, since a network that is later cast to bfloat16 rounds the code points.
        self.register_load_state_dict_post_hook(SoftDecoupled._read_spellings)  # type: ignore[no-untyped-call]

    def spell(self, pieces: Sequence[str]) -> None:
        for row, piece in zip(self.spellings, pieces, strict=True):
            codes = [*map(ord, piece[:_LONGEST_PIECE])]
            row[: len(codes)] = torch.tensor(codes)
        self._read_spellings()

    def _read_spellings(self, *_: object) -> None:
        rows = self.spellings.long().tolist()
        self._pieces = ["".join(chr(code) for code in row if code) for row in rows]

    def forward(self, sources: Sequence[Sequence[int]]) -> Tensor:
        """Framed sources to [all their tokens, width]."""
        numbers: dict[tuple[int, str], int] = {}
        owners = [
            numbers.setdefault((language, word), len(numbers))
            for source in sources
            for language in [self._language(source)]
            for word in _words([self._pieces[token] for token in source])
        ]
        vectors = self.embed(list(numbers))
        return vectors.index_select(0, torch.tensor(owners, device=vectors.device))

    def embed(self, words: Sequence[tuple[int, str]]) -> Tensor:
        """[words, width], given each word's language by its number."""
        device, width = self.grams.device, self.grams.shape[1]
        bags = [_buckets(word, self.config.grams) for _, word in words]
        starts = torch.tensor([0, *itertools.accumulate(map(len, bags[:-1]))], device=device)
        grams = torch.tensor([gram for bag in bags for gram in bag], dtype=torch.long)
        spelled = functional.embedding_bag(grams.to(device), self.grams, starts, mode="sum").tanh()
        languages = torch.tensor([language for language, _ in words], device=device)
        own = torch.zeros_like(spelled)
        for language in languages.unique():
            rows = languages == language
            own[rows] = (spelled[rows] @ self.languages[language]).tanh().to(own.dtype)
        return own + torch.softmax(own @ self.meanings.T * width**-0.5, 1) @ self.meanings

    def _language(self, source: Sequence[int]) -> int:
        tags = self.config.languages
        return next((tags.index(token) for token in source if token in tags), 0)


def _words(pieces: list[str]) -> list[str]:
    """For each piece, the word that it is a part of. Signs stand alone."""
    groups: list[list[str]] = []
    for piece in pieces:
        if groups and piece[:1].isalnum() and groups[-1][-1][-1:].isalnum():
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return ["".join(group).lstrip(WORD_START) for group in groups for _ in group]


@lru_cache(maxsize=1 << 16)
def _buckets(word: str, count: int) -> tuple[int, ...]:
    marked = f" {word.lower()} " if word else ""
    return tuple(
        zlib.crc32(marked[start : start + size].encode()) % count
        for size in range(1, _LONGEST_GRAM + 1)
        for start in range(len(marked) - size + 1)
    )

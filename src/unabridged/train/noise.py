"""Changes that a pair undergoes each time that it is read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unabridged.corpus.documents import Pair
from unabridged.model.subwords import WORD_START, Subwords
from unabridged.model.vocabulary import MASK_PIECE

_REACH = 3
_DROPPED = 0.1
_BLANKED = 0.1
# Of a masked span's subwords, as in BERT. The rest stay as they are.
_MASKED, _REPLACED = 0.8, 0.1


@dataclass(frozen=True)
class Noise:
    starts: frozenset[int]
    """The subwords that begin a word."""
    mask: int | None

    @staticmethod
    def of(subwords: Subwords, size: int, spaced: bool) -> "Noise":
        """In a language without spaces, each subword counts as a word."""
        pieces = ((token, subwords.piece(token) or "") for token in range(size))
        starts = (token for token, piece in pieces if not spaced or piece.startswith(WORD_START))
        return Noise(frozenset(starts), subwords.token(MASK_PIECE))

    def garble(self, pair: Pair, random: np.random.Generator) -> Pair:
        """Shuffle, drop and blank whole words of the source (Lample et al. 2018)."""
        words: list[list[int]] = []
        for token in pair[0]:
            if token in self.starts or not words:
                words.append([])
            words[-1].append(token)
        order = np.argsort(np.arange(len(words)) + random.uniform(0, _REACH, len(words)))
        noisy: list[int] = []
        for place, draw in zip(order.tolist(), random.random(len(words)).tolist(), strict=True):
            if draw >= _DROPPED:
                blank = self.mask is not None and draw < _DROPPED + _BLANKED
                noisy += [self.mask or 0] if blank else words[place]
        return noisy or words[0], pair[1]

    def mask_span(self, pair: Pair, random: np.random.Generator) -> Pair:
        """MASS (Song et al. 2019): hide half of the sentence in one piece, and ask for that half.

        Unlike theirs, the decoder counts places from the span's start, and ends it with an EoS.
        """
        assert self.mask is not None
        tokens: Sequence[int] = pair[0]
        size = (len(tokens) + 1) // 2
        start = int(random.integers(len(tokens) - size + 1))
        span, draws = tokens[start : start + size], random.random(size)
        others = np.where(draws < _MASKED + _REPLACED, random.choice(tokens, size), span)
        hidden = np.where(draws < _MASKED, self.mask, others).tolist()
        return [*tokens[:start], *hidden, *tokens[start + size :]], span

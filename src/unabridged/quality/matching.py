"""How well each subword of a text is matched in its translation, and the pair as a whole.

Subwords are matched by the cosine of their vectors, as in BERTScore and SimAlign.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import regex
from numpy.typing import NDArray

from unabridged.quality.checks import is_copy
from unabridged.quality.encoder import Encoded, Encoder, Floats, Integers
from unabridged.text.sentence_alignment import align
from unabridged.text.sentence_costs import vector_cost
from unabridged.text.words import Span, size, words

# The share of a subword that goes to each rival falls by e for this much less similarity.
_TEMPERATURE = 0.05
# Among the encoder's layers: the one that aligns best, and the one that shows wording best.
_ALIGNING = 1
_WORDING = 0
# A linear head can bend at each of these sentence cosines.
_KNEES = (0.5, 0.6, 0.7, 0.8, 0.9)
# Enough pairs to sort into even batches, and few enough that their vectors take little memory.
_CHUNK_PAIRS = 256
_CHUNK_CHARACTERS = 40_000
_LETTERS_A_SUBWORD = 4.0
_STOP = regex.compile(r"\p{Sentence_Terminal}")


@dataclass(frozen=True)
class MatchedText:
    """One text of a pair. Each array has a row for each subword."""

    text: str
    spans: Integers
    partners: Integers
    """The most similar subword of the other text."""
    similarity: Floats
    top_similarity: Floats
    """To the most similar one in the encoder's top layer, which knows more of the context."""
    outbid: Floats
    """How much more similar that partner is to some other subword of this text."""
    in_word: Floats
    """1 for letters and digits, 0 for marks."""
    repeated: Floats
    """1 if the same subword came shortly before."""
    shared: Floats
    """1 if the other text has the same subword."""
    signals: Floats
    """All of that and more, for the subword and for its neighbours."""

    def inside(self, span: Span) -> slice:
        """The subwords that overlap the characters."""
        first = np.searchsorted(self.spans[:, 1], span[0], side="right")
        return slice(first, np.searchsorted(self.spans[:, 0], span[1]))

    def support(self, span: Span) -> float:
        """How well the other text matches these characters."""
        similarity = self.similarity[self.inside(span)]
        return float(similarity.mean()) if len(similarity) else 1.0


@dataclass(frozen=True)
class MatchedPair:
    source: MatchedText
    target: MatchedText
    cosine: float
    length_ratio: float
    """The logarithm of the target's size over the source's."""
    copied: bool
    signals: Floats
    summaries: Floats
    """Of each side's signals."""
    pooled: Floats
    """Means over the subwords: of their vectors, and of how those differ from their partners'."""

    def reversed(self) -> "MatchedPair":
        """With the texts' roles exchanged. The three arrays are not turned round."""
        return replace(
            self, source=self.target, target=self.source, length_ratio=-self.length_ratio
        )


def chunks(pairs: Iterable[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    chunk: list[tuple[str, str]] = []
    characters = 0
    for pair in pairs:
        chunk.append(pair)
        characters += sum(map(len, pair))
        if len(chunk) == _CHUNK_PAIRS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def match_pairs(encoder: Encoder, pairs: Iterable[tuple[str, str]]) -> Iterator[MatchedPair | None]:
    """A match for each pair, or None where either text has no words."""
    for chunk in chunks(pairs):
        texts = encoder.encode([text for pair in chunk for text in pair])
        for source, target in zip(texts[::2], texts[1::2], strict=True):
            worded = all(len(text.ids) and words(text.text) for text in (source, target))
            yield match(source, target) if worded else None


def match(source: Encoded, target: Encoded) -> MatchedPair:
    """Neither text may be empty."""
    paired = pair_pieces(source, target)
    forward, backward = _look_up(source, target, paired), _look_up(target, source, paired.T)
    source_side, source_summary = _side(source, target, forward, backward)
    target_side, target_summary = _side(target, source, backward, forward)
    cosine = float(source.vector @ target.vector)
    ratio = float(np.log((size(target.text) + 5) / (size(source.text) + 5)))
    copied = is_copy(source.text, target.text)
    whole = [
        cosine,
        *(max(knee - cosine, 0) for knee in _KNEES),
        ratio,
        abs(ratio),
        np.log(len(target.ids) / len(source.ids)),
        copied,
    ]
    signals = np.array(whole, np.float32), np.concatenate([source_summary, target_summary])
    pooled = _pool(source, target, source_side.partners, target_side.partners)
    return MatchedPair(source_side, target_side, cosine, ratio, copied, *signals, pooled)


def _pool(source: Encoded, target: Encoded, forward: Integers, backward: Integers) -> Floats:
    sources, targets = (text.states[_ALIGNING] for text in (source, target))
    partners = sources[backward]
    gaps = targets - partners
    rows = [text.states[_WORDING] for text in (source, target)]
    rows += [sources - targets[forward], gaps, np.abs(gaps), targets * partners]
    return np.concatenate([*(own.mean(axis=0) for own in rows), targets.std(axis=0)])


def pair_pieces(source: Encoded, target: Encoded) -> NDArray[np.bool_]:
    """Which pieces may match, or a word that one sentence dropped would find a partner in another.

    A piece with no partner is held against those on either side of its place.
    """
    paired = np.zeros((len(source.piece_vectors), len(target.piece_vectors)), dtype=np.bool_)
    if min(paired.shape) == 1:
        return ~paired
    ours, theirs = (
        np.bincount(text.pieces).astype(np.float64) * _LETTERS_A_SUBWORD
        for text in (source, target)
    )
    for link in align(vector_cost(source.piece_vectors, target.piece_vectors, ours, theirs)):
        rows, columns = (
            slice(own.start, own.stop) if own else slice(max(0, own.start - 1), own.start + 1)
            for own in link
        )
        paired[rows, columns] = True
    # The parts of a sentence that was too long share their partners, as words cross such a cut.
    for own, text in ((paired, source), (paired.T, target)):
        before = own.copy()
        for piece, last in enumerate(np.flatnonzero(np.diff(text.pieces)).tolist()):
            if not _STOP.search(text.text, *text.spans[[max(0, last - 1), last], [0, 1]]):
                own[piece : piece + 2] |= before[piece] | before[piece + 1]
    return paired


def around(values: Floats, reach: int) -> Floats:
    """Each row averaged with its neighbours up to `reach` away."""
    totals = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0, dtype=np.float64)])
    rows = np.arange(len(values))
    low, high = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values))
    return np.asarray(((totals[high] - totals[low]).T / (high - low)).T, dtype=np.float32)


@dataclass(frozen=True)
class _Lookup:
    best: Floats
    """[layers, our subwords]"""
    partners: Integers
    """[layers, our subwords]"""
    given: Floats
    """[layers, their subwords]: how many of our subwords each accounts for, softly."""


def _look_up(text: Encoded, other: Encoded, paired: NDArray[np.bool_]) -> _Lookup:
    found, given = [], np.zeros(other.states.shape[:2], np.float32)
    for piece, allowed in enumerate(paired):
        first, last = np.flatnonzero(allowed)[[0, -1]]
        start, end = np.searchsorted(other.pieces, [first, last + 1])
        rows = slice(*np.searchsorted(text.pieces, [piece, piece + 1]))
        similarity = text.states[:, rows] @ other.states[:, start:end].mT
        values = similarity.max(axis=2)
        found.append((values, similarity.argmax(axis=2) + start))
        shares = np.exp((similarity - values[..., None]) / _TEMPERATURE)
        given[:, start:end] += (shares / shares.sum(axis=2, keepdims=True)).sum(axis=1)
    best, partners = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
    return _Lookup(best, partners, given)


def _side(text: Encoded, other: Encoded, out: _Lookup, back: _Lookup) -> tuple[MatchedText, Floats]:
    """The side, and a summary of it whose size does not depend on its length."""
    layers = np.arange(len(out.best))[:, None]
    mutual = back.partners[layers, out.partners] == np.arange(len(text.ids))
    outbid = back.best[layers, out.partners] - out.best
    partners, similarity = out.partners[_ALIGNING], out.best[_ALIGNING]
    jump = np.minimum(np.log1p(np.abs(np.diff(partners, prepend=-1) - 1)), 3)
    support = np.vstack(
        [out.best, mutual, outbid, np.minimum(back.given, 1), jump], dtype=np.float32
    ).T
    form = _form(text, other)
    own = np.hstack([form, support])
    signals = np.hstack([own, around(support, 1), around(support, 3)])
    matched = similarity, out.best[-1], outbid[_ALIGNING]
    in_word, repeated, shared = form[:, 0], form[:, 1], form[:, 4]
    side = MatchedText(
        text.text, text.spans, partners, *matched, in_word, repeated, shared, signals
    )
    length = np.log(min(len(own), 64))
    spread = [length, similarity.min(), around(similarity, 2).min(), similarity.std()]
    return side, np.concatenate([spread, own.mean(axis=0)], dtype=np.float32)


def _form(text: Encoded, other: Encoded) -> Floats:
    """What a subword looks like, whatever it means."""
    initials = [text.text[start : start + 1] for start in text.spans[:, 0].tolist()]
    _, word, pieces = np.unique(text.spans[:, 0], return_inverse=True, return_counts=True)
    ids, others = text.ids.tolist(), set(other.ids.tolist())
    columns = [
        [initial.isalnum() for initial in initials],
        [one in ids[max(0, place - 20) : place] for place, one in enumerate(ids)],
        [initial.isupper() for initial in initials],
        [initial.isdigit() for initial in initials],
        [one in others for one in ids],
        np.log(np.minimum(pieces[word], 8)),
        # Vocabularies list their subwords from common to rare.
        np.log1p(text.ids),
    ]
    return np.array(columns, dtype=np.float32).T

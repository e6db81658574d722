"""Text into vectors that compare across languages: one for each subword, and one for the whole."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from unabridged.engine.device import cores, uses_kernels
from unabridged.engine.options import EngineOptions
from unabridged.model.locate import explained
from unabridged.quality.bert import Bert, PackedBert, Pieces
from unabridged.quality.encoder_kinds import KINDS, EncoderKind, find_encoder, load_tokenizer
from unabridged.text.words import word_spans

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

# Subwords a piece, besides the two that frame it. Both encoders were trained on less.
WINDOW = 126
# A longer text is read a sentence at a time, as the heads were fitted to single sentences.
_READ_WHOLE = 64
_SHORTEST_PIECE = 4
# A missed end costs little, so a full stop after what may be an abbreviation or an ordinal is none.
_SENTENCE_END = regex.compile(
    r"""(?:(?<=\p{L}\p{Ll}{4}|\b\p{Ll}{3,}|\d{4}|[\p{Lo}\p{M}\p{Pe}"”“»])\.|[!?।؟])["”“»]?"""
    r"(?=\s+[^\s\p{Ll}])|[。！？][」”]?"
)


_loading = threading.Lock()
_loaded: dict[tuple[object, ...], "Encoder"] = {}


@dataclass(frozen=True)
class Encoded:
    text: str
    ids: Integers
    """[subwords]"""
    spans: Integers
    """[subwords, 2]: the characters of the whole word, or mark, to which each belongs."""
    states: Floats
    """[layers, subwords, width], each of length 1."""
    vector: Floats
    """[width], of length 1."""
    pieces: Integers
    """[subwords]: the piece, from 0, in which each was read."""
    piece_vectors: Floats
    """[pieces, width], each of length 1."""


class Encoder:
    """Threads may share it."""

    def __init__(self, kind: EncoderKind, tokenizer: Any, bert: Bert) -> None:
        self.kind, self.tokenizer, self.bert = kind, tokenizer, bert

    @classmethod
    def load(cls, name: str | None = None, engine: EngineOptions | None = None) -> "Encoder":
        """`labse`, `small`, or a folder or hub name that holds either. A process loads it once."""
        engine, name = engine or EngineOptions(), name or KINDS[0].name
        folder, kind = find_encoder(name)
        with _loading, explained(f"encoder {name}", "--encoder"):
            packed = engine.precision in ("auto", "int8") and uses_kernels(engine.device)
            packed = packed and PackedBert.reads(folder)
            key = folder.resolve(), packed or (engine.device, engine.precision)
            if key not in _loaded:
                bert: Bert
                if packed:
                    bert = PackedBert(key[0], kind.layers, engine.threads or cores())
                else:
                    from unabridged.quality.loading import PlainBert

                    bert = PlainBert(folder, kind.layers, engine)
                _loaded[key] = cls(kind, load_tokenizer(folder), bert)
            return _loaded[key]

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode each distinct text once. A long one is read in pieces, which are then joined."""
        distinct = list(dict.fromkeys(texts))
        subwords = self.tokenizer.encode_batch(distinct)
        pieces: list[list[int]] = []
        layouts = []
        for text, encoding in zip(distinct, subwords, strict=True):
            first, *ids, last = encoding.ids
            spans = _whole_words(text, encoding.offsets[1:-1])
            start = len(pieces)
            pieces += [[first, *ids[a:b], last] for a, b in pairwise(_cuts(text, spans))]
            layouts.append((text, np.array(ids, dtype=np.int64), spans, slice(start, len(pieces))))
        read = self.read(pieces)
        encoded = {
            text: Encoded(text, ids, spans, *_join(read[own])) for text, ids, spans, own in layouts
        }
        return [encoded[text] for text in texts]

    def is_name(self, word: str) -> bool:
        """Whether the vocabulary, which runs from common to rare, knows it best with a capital."""
        if not word.istitle():
            return False
        capital, small = (
            self.tokenizer.encode(form, add_special_tokens=False).ids
            for form in (word, word.lower())
        )
        return (len(capital), capital) < (len(small), small) or len(small) > 1

    def read(self, pieces: Pieces) -> list[tuple[Floats, Floats]]:
        """For each framed piece, its states [layers, subwords, width] and its vector [width]."""
        if not pieces:
            return []
        states = self.bert.states(pieces)
        if self.kind.mean_pooled:
            vectors = np.stack([own[-1].mean(axis=0) for own in states])
        else:
            vectors = self.bert.pool(np.stack([own[-1, 0] for own in states]))
        return [(own[:, 1:-1], vector) for own, vector in zip(states, vectors, strict=True)]


def _join(pieces: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats, Integers, Floats]:
    states = np.concatenate([own for own, _ in pieces], axis=1)
    vectors = _unit(np.stack([vector for _, vector in pieces]))
    lengths = [own.shape[1] for own, _ in pieces]
    whole = _unit(np.array(lengths, np.float32) @ vectors)
    return _unit(states), whole, np.repeat(np.arange(len(pieces)), lengths), vectors


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32, copy=False)
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(min=1e-12)[..., None])


def _whole_words(text: str, offsets: Sequence[tuple[int, int]]) -> Integers:
    """Widen each subword's characters to the word around it."""
    starts, ends = np.arange(len(text) + 1), np.arange(len(text) + 1)
    for start, end in word_spans(text):
        starts[start:end], ends[start + 1 : end + 1] = start, end
    spans = np.array(offsets, dtype=np.int64).reshape(-1, 2)
    # Some tokenizers count the space before a word as part of it.
    spans[:, 0] += np.array([text[a:b].startswith(" ") for a, b in offsets], dtype=np.int64)
    return np.column_stack([starts[spans[:, 0]], ends[spans[:, 1]]])


def _cuts(text: str, spans: Integers) -> list[int]:
    """Where pieces start, and the end. A long text is cut into sentences, and those if need be."""
    if len(spans) <= _READ_WHOLE:
        return [0, len(spans)]
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    cuts = [0]
    for end in [*np.searchsorted(spans[:, 0], ends).tolist(), len(spans)]:
        while end - cuts[-1] > WINDOW:
            places = range(cuts[-1] + WINDOW // 2, cuts[-1] + WINDOW + 1)
            cuts.append(max(places, key=lambda cut: (spans[cut, 0] >= spans[cut - 1, 1], cut)))
        if min(end - cuts[-1], len(spans) - end) >= _SHORTEST_PIECE:
            cuts.append(end)
    return [*cuts, len(spans)]

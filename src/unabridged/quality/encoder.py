"""Text into vectors that compare across languages: one for each subword, and one for the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex
import torch
from numpy.typing import NDArray
from torch import Tensor

from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.quality.bert import Bert, PackedBert, Pieces, PlainBert
from unabridged.quality.loading import Pretrained, load_encoder, uses_kernels
from unabridged.text.words import word_spans

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

# Subwords a piece, besides the two that frame it. Both encoders were trained on less.
WINDOW = 126
_SHORTEST_PIECE = 4
# A missed end costs little, so a full stop after what may be an abbreviation or an ordinal is none.
_SENTENCE_END = regex.compile(
    r"""(?:(?<=\p{L}\p{Ll}{4}|\b\p{Ll}{3,}|\d{4}|[\p{Lo}\p{M}\p{Pe}"”“»])\.|[!?।؟])["”“»]?"""
    r"(?=\s+[^\s\p{Ll}])|[。！？][」”]?"
)


@dataclass(frozen=True)
class Kind:
    """An encoder for which fitted numbers are shipped."""

    name: str
    repository: str
    vocabulary: int
    width: int
    # The layers whose subword vectors are matched, counted from 1. The last is the top one.
    layers: tuple[int, ...]
    mean_pooled: bool


KINDS = (
    Kind("labse", "sentence-transformers/LaBSE", 501_153, 768, (6, 8, 12), mean_pooled=False),
    Kind(
        "small",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        250_037,
        384,
        (6, 8, 12),
        mean_pooled=True,
    ),
)


@dataclass(frozen=True)
class Encoded:
    text: str
    ids: Integers
    """[subwords]"""
    spans: Integers
    """[subwords, 2]: the characters of the whole word, or mark, to which each belongs."""
    states: Tensor
    """[layers, subwords, width], each of length 1."""
    vector: Tensor
    """[width], of length 1."""
    pieces: Integers
    """[subwords]: the piece, from 0, in which each was read."""
    piece_vectors: Tensor
    """[pieces, width], each of length 1."""


class Encoder:
    def __init__(self, kind: Kind, pretrained: Pretrained, bert: Bert) -> None:
        self.kind = kind
        self.pretrained = pretrained
        self.bert = bert

    @classmethod
    def load(cls, name: str | None = None, engine: EngineOptions | None = None) -> "Encoder":
        """Load `labse`, `small`, or a folder or hub name that holds one of them."""
        name = name or KINDS[0].name
        name = next((kind.repository for kind in KINDS if kind.name == name.lower()), name)
        engine = engine or EngineOptions()
        packed = uses_kernels(engine)
        pretrained = load_encoder(name, engine.replace(precision="float32") if packed else engine)
        config = pretrained.network.config
        shape = config.model_type, config.vocab_size, config.hidden_size
        kind = next((one for one in KINDS if ("bert", one.vocabulary, one.width) == shape), None)
        if kind is None:
            raise ModelError(f"encoder {name}: no numbers were fitted for it; use labse or small")
        if not packed:
            return cls(kind, pretrained, PlainBert(pretrained.network, kind.layers))
        threads = engine.threads or torch.get_num_threads()
        return cls(kind, pretrained, PackedBert(pretrained.network, kind.layers, threads))

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode each distinct text once. A long one is read in pieces, which are then joined."""
        distinct = list(dict.fromkeys(texts))
        subwords = self.pretrained.tokenizer.encode_batch(distinct)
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
            self.pretrained.tokenizer.encode(form, add_special_tokens=False).ids
            for form in (word, word.lower())
        )
        return (len(capital), capital) < (len(small), small) or len(small) > 1

    @torch.inference_mode()
    def read(self, pieces: Pieces) -> list[tuple[Tensor, Tensor]]:
        """For each framed piece, its states [layers, subwords, width] and its vector [width]."""
        if not pieces:
            return []
        states = self.bert.states(pieces)
        if self.kind.mean_pooled:
            vectors = torch.stack([own[-1].mean(dim=0) for own in states])
        else:
            pooler = self.pretrained.network.pooler
            firsts = torch.stack([own[-1, :1] for own in states])
            vectors = pooler(firsts.to(pooler.dense.weight)).float().cpu()
        return [(own[:, 1:-1], vector) for own, vector in zip(states, vectors, strict=True)]


def _join(pieces: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor, Integers, Tensor]:
    states = torch.cat([own for own, _ in pieces], dim=1)
    vectors = _unit(torch.stack([vector for _, vector in pieces]))
    lengths = [own.shape[1] for own, _ in pieces]
    whole = _unit(torch.tensor(lengths).float() @ vectors)
    return _unit(states), whole, np.repeat(np.arange(len(pieces)), lengths), vectors


def _unit(vectors: Tensor) -> Tensor:
    return torch.nn.functional.normalize(vectors.float(), dim=-1)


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
    if len(spans) <= WINDOW:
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

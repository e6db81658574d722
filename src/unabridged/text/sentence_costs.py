"""Costs for the sentence aligner, by length and surface clues or by an encoder's vectors."""

import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from unabridged.text.languages import Language
from unabridged.text.sentence_alignment import Costs, Shape, reached, sure_links
from unabridged.text.sentences import split_sentences
from unabridged.text.words import size

Vectors = NDArray[np.float32]

# The share of links that have each shape, after Gale & Church.
_SHARES = {(1, 1): 0.85, (1, 2): 0.045, (2, 1): 0.045, (2, 2): 0.03, (1, 3): 0.005, (3, 1): 0.005}
_SHARE_UNPAIRED = 0.01
_NATS_FOR_LENGTH = 1.2
_NATS_FOR_CLUES = 3.0
_SURE = 0.95
_MOST_MISFIT = 1.0
# What tends to survive translation: numbers, placeholders, the first letters of names and
# borrowed words, and the marks of a question or a quotation.
_CLUE = regex.compile(r"\d+|[%{$]\w+|(?<!\p{LC})\p{LC}{4}|[?!:(]")
_CLUE_WIDTH = 512


class Blocks(NamedTuple):
    """The two sides of links, as arrays that broadcast to [shapes, columns]."""

    shapes: NDArray[np.int64]
    source_size: Costs
    target_size: Costs
    cosine: Costs


@dataclass(frozen=True)
class Side:
    """A text's sentences. The vector of several together is the sum of theirs."""

    sizes: Costs
    vectors: Vectors

    def halved(self) -> "Side":
        starts = np.arange(0, len(self.sizes), 2)
        return Side(np.add.reduceat(self.sizes, starts), np.add.reduceat(self.vectors, starts))

    def blocks(self, ends: range, most: int) -> tuple[Costs, Vectors]:
        """Sizes [most, ends] and unit vectors of the 1, 2, ... sentences before each end."""
        places = np.maximum(np.array(ends) - np.arange(1, most + 1)[:, None], 0)
        vectors = self.vectors[places].cumsum(axis=0)
        lengths = np.sqrt(np.einsum("bed,bed->be", vectors, vectors))[..., None]
        return self.sizes[places].cumsum(axis=0), vectors / (lengths + 1e-9)


@dataclass(frozen=True)
class BlockCost:
    """A cost that depends on the sizes of a link's two sides and the cosine of their vectors."""

    source: Side
    target: Side
    shapes: Sequence[Shape]
    of_link: Callable[[Blocks], Costs]
    of_unpaired: Callable[[Costs], Costs]

    @cached_property
    def unpaired(self) -> tuple[Costs, Costs]:
        return self.of_unpaired(self.source.sizes), self.of_unpaired(self.target.sizes)

    def links(self, row: int, columns: range) -> Costs:
        shapes = np.array(self.shapes)
        if not len(self.target.sizes):
            return np.zeros((len(shapes), 1))
        sources, targets = (shapes - 1).T
        source_sizes, source = self.source.blocks(range(row, row + 1), sources.max() + 1)
        target_sizes, target = self.target.blocks(columns, targets.max() + 1)
        cosines = (target @ source[:, 0].T)[targets, :, sources].astype(float)
        return self.of_link(Blocks(shapes, source_sizes[sources], target_sizes[targets], cosines))

    def guide(self) -> "tuple[BlockCost, int]":
        return replace(self, source=self.source.halved(), target=self.target.halved()), 2

    def backward(self) -> "BlockCost":
        source, target = (
            Side(side.sizes[::-1], side.vectors[::-1]) for side in (self.source, self.target)
        )
        return replace(self, source=source, target=target)


def length_cost(sources: Sequence[str], targets: Sequence[str], whole: bool = True) -> BlockCost:
    """In nats, with no model. If the texts are `whole`, their lengths give the usual ratio."""
    source, target = (
        Side(np.array([size(one) for one in texts], dtype=float), _clues(texts))
        for texts in (sources, targets)
    )
    if whole:
        target = replace(target, sizes=target.sizes / usual_ratio(source.sizes, target.sizes))
    priors = -np.log(list(_SHARES.values()))[:, None] - _NATS_FOR_LENGTH

    def of_link(blocks: Blocks) -> Costs:
        misfit = length_misfit(blocks.source_size, blocks.target_size)
        return np.asarray(priors + misfit - _NATS_FOR_CLUES * blocks.cosine)

    def of_unpaired(sizes: Costs) -> Costs:
        return np.full(len(sizes), -np.log(_SHARE_UNPAIRED))

    return BlockCost(source, target, list(_SHARES), of_link, of_unpaired)


def vector_cost(
    source: Vectors, target: Vectors, source_sizes: Costs, target_sizes: Costs
) -> BlockCost:
    """By meaning, given an encoder's unit vector and any measure of length for each sentence."""
    ratio = usual_ratio(source_sizes, target_sizes)
    sides = []
    for vectors, sizes in ((source, source_sizes), (target, target_sizes / ratio)):
        # What all the sentences share would make any two long blocks alike.
        own = vectors - vectors.sum(axis=0) / (len(vectors) + 10)
        weighted = own * sizes[:, None] ** 0.75 / np.linalg.norm(own, axis=1, keepdims=True)
        sides.append(Side(sizes, weighted.astype(np.float32)))

    def of_link(blocks: Blocks) -> Costs:
        count = blocks.shapes.sum(axis=1, keepdims=True)
        apart = (1 - blocks.cosine) * count
        misfit = length_misfit(blocks.source_size, blocks.target_size)
        return np.asarray(apart + 0.5 * (count - 2) + 0.1 * misfit)

    return BlockCost(sides[0], sides[1], list(_SHARES), of_link, lambda own: np.full(len(own), 0.9))


def length_misfit(source_size: Costs, target_size: Costs) -> Costs:
    """In nats: Student's t on the logarithm of the ratio, which varies more in short sentences."""
    source, target = source_size + 10, target_size + 10
    deviation = np.log(target / source) ** 2 / (0.01 + 2 / (source + target))
    return np.asarray(3 * np.log1p(deviation / 5))


def sentence_pairs(
    source: str, target: str, source_language: Language, target_language: Language
) -> list[tuple[str, str]]:
    """A text and its translation, cut wherever both surely end the same sentence."""
    sources = split_sentences(source, source_language)
    targets = split_sentences(target, target_language)
    if min(len(sources), len(targets)) < 2:
        return [(source.strip(), target.strip())]
    cost = length_cost(sources, targets)
    return [
        (_joined(sources, link.source), _joined(targets, link.target))
        for link in sure_links(cost, cost.backward(), _SURE)
        if link.source and link.target
    ]


def sure_pairs(sources: Sequence[str], targets: Sequence[str]) -> list[tuple[int, int]]:
    """The numbers of the sentences that surely translate each other, one for one and no more."""
    if min(len(sources), len(targets)) < 2:
        return []
    cost = length_cost(sources, targets)
    links = sure_links(cost, cost.backward(), _SURE)
    pairs = [(one[0], other[0]) for one, other in links if len(one) == len(other) == 1]
    return [
        (one, other)
        for one, other in pairs
        if length_misfit(cost.source.sizes[one], cost.target.sizes[other]) < _MOST_MISFIT
        and _digits(sources[one]) == _digits(targets[other])
    ]


def sentences_covered(sources: Sequence[str], targets: Sequence[str]) -> int:
    """How many of the source's sentences these first sentences of its translation cover."""
    return reached(length_cost(sources, targets, whole=False))


def usual_ratio(source_sizes: Costs, target_sizes: Costs) -> float:
    """Of the translation's length to the source's. One far from 1 comes of a missing part."""
    return float(np.clip((target_sizes.sum() + 20) / (source_sizes.sum() + 20), 0.7, 1.4))


def _clues(texts: Sequence[str]) -> Vectors:
    vectors = np.zeros((len(texts), _CLUE_WIDTH), dtype=np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for clue in _CLUE.findall(unicodedata.normalize("NFKC", text).casefold()):
            vector[zlib.crc32(clue.encode()) % _CLUE_WIDTH] += 1 if clue.isalpha() else 2
    return vectors


def _digits(text: str) -> set[int]:
    return {int(digit) for digit in text if digit.isdecimal()} - {0}


def _joined(sentences: Sequence[str], numbers: range) -> str:
    return "".join(sentences[numbers.start : numbers.stop]).strip()

"""Word vectors for two languages in one space, from text that is not parallel.

Each language's vectors come from its own co-occurrence counts. Words that are spelled alike seed a
dictionary. That maps one space onto the other, whose best matches are the next dictionary
(Artetxe, Labaka & Agirre 2017; Conneau et al. 2018).

On small texts a rotation alone finds few words. So the counts themselves are compared too, over
the contexts that the dictionary pairs, and spelling and frequency keep a say throughout.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from unabridged.phrase.arrays import Array, Rows
from unabridged.phrase.words.tokens import bare

# The commonest words serve as contexts, and make the dictionary.
_ANCHORS = 1500
_WINDOW = 15
_CONTEXT_SMOOTHING = 0.75
_DIMENSIONS = 50
_NEIGHBOURS = 10
_REFINEMENTS = 12
_SHARPNESS = 30
_LEAST_LINK = 0.02
# Two spellings count as alike from this share of letters in common.
_ALIKE = 0.6
_SHORT_WORD = 3
_ROTATED_WEIGHT, _SPELLING_WEIGHT, _FREQUENCY_WEIGHT = 0.15, 0.2, 0.06


class Vectors(NamedTuple):
    """A row for each word, the commonest first."""

    contexts: Array
    """[words, anchors]: the log of how much more often they meet than by chance."""
    embeddings: Array

    @staticmethod
    def of(text: Rows, words: int) -> "Vectors":
        owners, anchors = text.owners(), min(words, _ANCHORS)
        counts = np.zeros(words * anchors)
        for distance in range(1, _WINDOW + 1):
            together = owners[:-distance] == owners[distance:]
            sides = text.values[:-distance][together], text.values[distance:][together]
            for word, context in (sides, sides[::-1]):
                cells = (word.astype(np.int64) * anchors + context)[
                    (word < words) & (context < anchors)
                ]
                counts += np.bincount(cells, minlength=len(counts)) / distance**0.5
        table = counts.reshape(words, anchors)
        chances = table.sum(0) ** _CONTEXT_SMOOTHING
        expected = np.outer(table.sum(1), chances / max(chances.sum(), 1e-9))
        contexts = np.log((table + 1) / (expected + 1)).astype(np.float32)
        values, axes = np.linalg.eigh(contexts.T @ contexts)
        strongest = axes[:, -_DIMENSIONS:] / values[-_DIMENSIONS:].clip(min=1e-9) ** 0.25
        return Vectors(contexts, _centred(contexts @ strongest))


def match(sources: Vectors, targets: Vectors, alike: Array, shares: tuple[Array, Array]) -> Array:
    """[sources, targets]: how well two words translate each other, on the scale of CSLS."""
    apart = np.abs(np.subtract.outer(*(np.log(own, dtype=np.float32) for own in shares)))
    prior = _SPELLING_WEIGHT * alike - _FREQUENCY_WEIGHT * apart
    scores = 3 * prior
    for left in reversed(range(_REFINEMENTS)):
        rows, columns, weights = _dictionary(scores[:_ANCHORS, :_ANCHORS])
        some = slice(_ANCHORS if left else None)
        ours = _centred(sources.contexts[some][:, rows] * weights)
        theirs = _centred(targets.contexts[some][:, columns] * weights)
        paired = sources.embeddings[rows] * weights[:, None] ** 2, targets.embeddings[columns]
        rotated = sources.embeddings[some] @ procrustes(*paired) @ targets.embeddings[some].T
        similar = (1 - _ROTATED_WEIGHT) * ours @ theirs.T + _ROTATED_WEIGHT * rotated
        scores = csls(similar) + prior[some, some]
    return scores


def procrustes(sources: Array, targets: Array) -> Array:
    """The rotation that brings these rows closest to those."""
    left, _, right = np.linalg.svd(sources.T @ targets, full_matrices=False)
    rotation: Array = left @ right
    return rotation


def csls(similarities: Array) -> Array:
    """Lower the similarities of words that are near everything."""
    crowding = []
    for table in (similarities, similarities.T):
        count = min(_NEIGHBOURS, table.shape[1])
        crowding.append(np.partition(table, -count, axis=1)[:, -count:].mean(1))
    scores: Array = 2 * similarities - crowding[0][:, None] - crowding[1]
    return scores


def spelled_alike(sources: Sequence[str], targets: Sequence[str]) -> Array:
    """From 0 to 1. Short words are often alike by chance, so only signs and numbers count."""
    plain = [[_plain(word) for word in side] for side in (sources, targets)]
    ratios = process.cdist(
        plain[0], plain[1], scorer=LCSseq.normalized_similarity, dtype=np.float32
    )
    short = np.logical_or.outer(*([len(word) <= _SHORT_WORD for word in side] for side in plain))
    signs = np.logical_and.outer(*([not word.isalpha() for word in side] for side in plain))
    alike: Array = ((ratios - _ALIKE) / (1 - _ALIKE)).clip(min=0)
    alike[short] = ((ratios == 1) & signs)[short]
    return alike


def _dictionary(scores: Array) -> tuple[Array, Array, Array]:
    """The pairs of words that favour each other, and how surely."""
    links = np.ones_like(scores)
    for axis in (0, 1):
        liking = np.exp(_SHARPNESS * (scores - scores.max(axis, keepdims=True)).clip(min=-1))
        links *= liking / np.sqrt(liking.sum(axis, keepdims=True))
    rows, columns = np.nonzero(links >= min(_LEAST_LINK, links.max()))
    return rows, columns, np.sqrt(links[rows, columns])


def _centred(vectors: Array) -> Array:
    for centre in (True, False):
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
        vectors = vectors - vectors.mean(0) if centre else vectors
    return vectors


def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFD", bare(word).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

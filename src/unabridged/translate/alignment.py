"""Which words of a translation come from which words of its source.

Three signs are weighed: where the network attends, how alike two words are spelled, and how near
they stand. A translator without a Transformer has the last two.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

if TYPE_CHECKING:
    from unabridged.model.folder import Model

Links: TypeAlias = NDArray[np.float64]
"""[target words, source words]: the share of each source word in a target word."""
Aligner: TypeAlias = Callable[[Sequence[str], Sequence[str]], Links]
"""Each word comes with any space before it, so that the words add up to the sentence."""

_ALIKE = 0.6
_CHOOSINESS = 8


def align(source: Sequence[str], target: Sequence[str], model: "Model | None" = None) -> Links:
    alike = _spelling(source, target)
    attention = _attention(model, source, target, alike) if model else None
    if attention is None:
        near = _nearness(source, target, alike)
        # A word with a namesake has little need of its neighbours.
        free = np.outer(1.05 - alike.max(1), 1.05 - alike.max(0))
        return _balanced(near * free + alike * (0.1 + near))
    return _balanced(attention * (1 + alike))


def _balanced(links: Links) -> Links:
    """Let words compete both ways, so that none draws the links of all its neighbours."""
    links = links + 1e-9
    links = links / links.sum(1, keepdims=True)
    links = links * links / links.sum(0, keepdims=True)
    return np.asarray(links / links.sum(1, keepdims=True))


def _spelling(source: Sequence[str], target: Sequence[str]) -> Links:
    ours, theirs = ([word.strip().casefold() for word in side] for side in (source, target))
    ratios = process.cdist(theirs, ours, scorer=fuzz.ratio, dtype=np.float64) / 100
    long = np.outer([len(word) > 3 for word in theirs], [len(word) > 3 for word in ours])
    return np.asarray(np.where((ratios == 1) | (long & (ratios >= _ALIKE)), ratios**2, 0.0))


def _nearness(source: Sequence[str], target: Sequence[str], alike: Links) -> Links:
    """Closeness to a line through the words that are spelled alike and stand in order."""
    ours, theirs = _middles(source), _middles(target)
    anchors = [(0.0, 0.0)]
    for row, column in zip(*np.nonzero(alike), strict=True):
        alone = np.count_nonzero(alike[row]) == np.count_nonzero(alike[:, column]) == 1
        if alone and ours[column] > anchors[-1][1] and abs(ours[column] - theirs[row]) < 0.25:
            anchors.append((theirs[row], ours[column]))
    line = np.array([*anchors, (1.0, 1.0)])
    expected = np.interp(theirs, line[:, 0], line[:, 1])
    return np.asarray(np.exp(-np.abs(expected[:, None] - ours) * len(source)))


def _middles(words: Sequence[str]) -> NDArray[np.float64]:
    sizes = np.array([len(word) + 4.0 for word in words])
    return np.asarray((sizes.cumsum() - sizes / 2) / sizes.sum())


def _attention(
    model: "Model", source: Sequence[str], target: Sequence[str], alike: Links
) -> Links | None:
    """Which heads align differs from model to model. Those count most that link the words which
    are spelled alike, and that reach every source word. None if the sentence is too long."""
    from unabridged.model.attention import cross_attention

    given, ours = _subwords(source, model.vocabulary.encode_source)
    written, theirs = _subwords(target, model.vocabulary.encode_target)
    if not (
        0 < len(given) <= model.max_source_length and 0 < len(written) < model.max_target_length
    ):
        return None
    views = (
        theirs @ cross_attention(model.transformer, model.vocabulary.frame, given, written) @ ours.T
    )
    views /= views.sum(2, keepdims=True) + 1e-9
    merits = (views * alike).sum((1, 2)) + views.max(1).mean(1) + 1e-9
    return np.tensordot((merits / merits.max()) ** _CHOOSINESS, views, 1)


def _subwords(words: Sequence[str], encode: Callable[[str], list[int]]) -> tuple[list[int], Links]:
    """A sentence's subwords, and [words, subwords] with 1 where one belongs to the other."""
    tokens: list[int] = []
    spans = []
    starts = [place for place, word in enumerate(words) if not place or word[:1].isspace()]
    for start, end in itertools.pairwise([*starts, len(words)]):
        # Within a stretch without spaces, a word ends where the text up to it would.
        texts = list(itertools.accumulate(words[start:end]))
        own = encode(texts[-1].strip())
        ends = [*(min(len(encode(text.strip())), len(own)) for text in texts[:-1]), len(own)]
        for first, last in itertools.pairwise([0, *ends]):
            spans.append((len(tokens) + max(0, min(first, last - 1)), len(tokens) + last))
        tokens += own
    members = np.zeros((len(words), len(tokens)))
    for row, (first, last) in zip(members, spans, strict=True):
        row[first:last] = 1
    return tokens, members

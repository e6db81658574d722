"""Which words of a translation come from which words of its source.

Three signs are weighed: where the network attends, how alike two words are spelled, and how near
they stand. A translator without a network has the last two.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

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
_SPELLING_WEIGHT = 1.0
_NEARNESS = 6.0


def aligner_of(translator: Any) -> Aligner:
    model = getattr(translator, "model", None)
    if not hasattr(model, "network"):
        return align
    return lambda source, target: align(source, target, model)


def align(source: Sequence[str], target: Sequence[str], model: "Model | None" = None) -> Links:
    alike = _spelling(source, target)
    attention = _attention(model, source, target) if model else None
    if attention is None:
        near = _nearness(source, target, alike)
        return _balanced(near * (1 + 30 * alike) + 0.3 * alike)
    return _balanced(attention * (1 + _SPELLING_WEIGHT * alike))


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
    expected = np.interp(theirs, *zip(*anchors, (1.0, 1.0), strict=True))
    return np.asarray(np.exp(-np.abs(expected[:, None] - ours) * len(source)))


def _middles(words: Sequence[str]) -> NDArray[np.float64]:
    sizes = np.array([len(word) + 4.0 for word in words])
    return np.asarray((sizes.cumsum() - sizes / 2) / sizes.sum())


def _attention(model: "Model", source: Sequence[str], target: Sequence[str]) -> Links | None:
    layers = attention_by_layer(model, source, target)
    if layers is None:
        return None
    return np.asarray(layers[1, 1:4].mean((0, 1)) + layers[0, -2].mean(0))


def attention_by_layer(model: "Model", source: Sequence[str], target: Sequence[str]) -> Any:
    import torch

    from unabridged.model.layers import Attention
    from unabridged.model.network import look_at, padding_bias

    vocabulary, network = model.vocabulary, model.network
    given, ours = _subwords(source, vocabulary.encode_source)
    written, theirs = _subwords(target, vocabulary.encode_target)
    if not 0 < len(given) <= model.max_source_length:
        return None
    if not 0 < len(written) < model.max_target_length:
        return None
    frame, device = vocabulary.frame, network.embedding.device
    tokens = torch.tensor([frame.around(given)], device=device)
    fed = torch.tensor([[*frame.start, *written]], device=device)
    present = torch.ones_like(tokens, dtype=torch.bool)
    bias, shares = padding_bias(present), []
    with torch.no_grad():
        encoded = network.encode(tokens, present)

        def look_across(part: Attention, states: torch.Tensor) -> torch.Tensor:
            keys, values = part.key(encoded), part.value(encoded)
            scores = part._heads(part.query(states)) @ part._heads(keys).mT
            shares.append((scores * part.scale).softmax(-1)[0])
            return part.forward(states, keys, values, bias)

        places = torch.arange(fed.shape[1], device=device)
        own = look_at(None, network.decoder.bias(places - places[:, None])[None])
        network.decoder.forward(network.embedding[fed], places, own, look_across)
    each = torch.stack(shares).cpu().numpy()[..., len(frame.before) :][..., : len(given)]
    first = len(frame.start)
    both = np.stack([each[..., first - 1 : -1, :], each[..., first:, :]])
    return (theirs / np.maximum(theirs.sum(1, keepdims=True), 1)) @ both @ ours.T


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

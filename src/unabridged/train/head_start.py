"""Starting a fresh Transformer from what a word aligner knows.

On long sentences a network spends thousands of steps as a mere language model: attention cannot
learn where to look until the words are known, nor the words be learned until it looks. So its first
weights come from counts, and for a while one head is taught the aligner's links (Chen et al. 2016).
Nothing of this remains in the model, which is an ordinary Transformer.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.layers import Layer
from unabridged.model.network import Network
from unabridged.phrase.arrays import Array, pair_keys, split_keys
from unabridged.train.data import Batch, Source
from unabridged.train.lexicon import Lexicon

GUIDED_STEPS = 1000
_GUIDE_WEIGHT = 0.5
_QUIET, _SHARP = 0.1, 1.5
_RANDOM_SHARE, _OWN_SHARE = 0.5, 0.3


@dataclass(frozen=True)
class GuidedSource:
    """Adds alignments to the batches of the first steps. Their weight falls in a line to zero."""

    source: Source
    lexicon: Lexicon
    eos: int

    def __call__(self, step: int) -> Iterator[list[Batch]]:
        for taken, parts in zip(itertools.count(step), self.source(step)):
            weight = _GUIDE_WEIGHT * (1 - taken / GUIDED_STEPS)
            yield [self._guided(batch, weight) for batch in parts] if weight > 0 else parts

    def _guided(self, batch: Batch, weight: float) -> Batch:
        pairs = zip(batch.framed()[0], batch.targets, strict=True)
        guides = [self.lexicon.alignment(source, [*target, self.eos]) for source, target in pairs]
        return replace(batch, guides=[weight * guide for guide in guides])


@torch.no_grad()
def begin(network: Network | FlowNetwork, lexicon: Lexicon) -> None:
    """Make a freshly initialised network a rough word-for-word translator."""
    words, width = network.embedding.shape
    seen = torch.from_numpy(np.bincount(lexicon.sides[1].values, minlength=words)).float()
    own = _unit(_by_neighbours(lexicon, words, width) + _RANDOM_SHARE * _unit(network.embedding))
    network.embedding.copy_(_towards_translations(own, lexicon, seen))
    assert network.output_bias is not None
    network.output_bias.copy_(seen.log1p() - seen.log1p().mean())

    for name, weight in network.named_parameters():
        if name.endswith((".out.weight", ".down.weight")):
            weight.mul_(_QUIET)  # so that words and places reach the top unblurred
    for cross in (one.cross for one in network.modules() if isinstance(one, Layer) and one.cross):
        # Like queries and keys look at like places, and inverse maps hand on what is found there.
        cross.key.weight.copy_(nn.init.orthogonal_(cross.query.weight, _SHARP))
        cross.out.weight.copy_(nn.init.orthogonal_(cross.value.weight).T)


def _by_neighbours(lexicon: Lexicon, words: int, width: int) -> Tensor:
    """Unit vectors that are alike for subwords with like neighbours: the main axes of their PMI."""
    text = np.concatenate([side.values for side in lexicon.sides])
    keys, counts = np.unique(pair_keys(text[:-1], text[1:]), return_counts=True)
    left, right = split_keys(keys)
    totals = np.bincount(text, minlength=words)
    surprise = np.log((counts + 1) / (totals[left] * totals[right] / len(text) + 1)).clip(min=0)
    rows, columns = np.r_[left, right], np.r_[right, left + words]
    values = np.tile(surprise, 2)
    values /= np.sqrt(np.bincount(rows, values**2))[rows] + 1e-9
    table = _sparse(rows, columns, values, (words, 2 * words))
    axes, sizes, _ = torch.svd_lowrank(table, min(width, words), niter=3)
    vectors = axes * sizes.sqrt()
    # Turned, so that no head or position wave gets all the strong axes.
    turn = nn.init.orthogonal_(torch.empty(len(sizes), width))
    return _unit((vectors - vectors.mean(0)) @ turn)


def _towards_translations(own: Tensor, lexicon: Lexicon, seen: Tensor) -> Tensor:
    """Move each subword to its translations, as far as it is a source's and not a target's."""
    words = len(own)
    targets, sources = split_keys(lexicon.keys)
    real = sources > 0
    targets, sources, links = targets[real], sources[real] - 1, lexicon.links[real]
    # A common word is linked to a little of everything, so its links count for less.
    sure = links * np.sqrt(links / np.bincount(targets, links)[targets])
    translated = _unit(_sparse(sources, targets, sure, (words, words)) @ own)
    linked = torch.from_numpy(np.bincount(sources, links, words)).float()[:, None]
    return _unit(translated * linked + own * (seen[:, None] + _OWN_SHARE * linked + 1))


def _sparse(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Tensor:
    places = torch.from_numpy(np.stack([rows, columns]))
    return torch.sparse_coo_tensor(
        places, torch.from_numpy(values).float(), shape, check_invariants=True
    ).coalesce()


def _unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=1)

"""The phrases that an NPMT model finds in a pair of sentences."""

import itertools
from collections.abc import Sequence

import torch

from unabridged.errors import ModelError
from unabridged.model.folder import Model
from unabridged.model.segmental import SegmentalNetwork, best_segments
from unabridged.model.subwords import WORD_START, Subwords
from unabridged.translate.inputs import TextPair


def segmental(model: Model) -> SegmentalNetwork:
    if not isinstance(model.network, SegmentalNetwork):
        raise ModelError(f"model {model.name} finds no phrases; train one with --arch npmt")
    return model.network


@torch.no_grad()
def phrases(model: Model, source: str, target: str) -> list[TextPair] | None:
    """The likeliest segmentation, in whole words. None if the model cannot make this pair.

    Positions that emit nothing join the next one that does, as the model is waiting for it.
    """
    vocabulary, frame = model.vocabulary, model.vocabulary.frame
    given, written = vocabulary.encode_source(source), vocabulary.encode_target(target)
    if not (given and written and model.reaches(len(given), len(written))):
        return None
    lattice = segmental(model).lattice([frame.around(given)], [[*frame.start, *written]])
    sizes = best_segments(lattice)[0]
    ours = _word_starts(vocabulary.source_subwords, given, vocabulary.source.spaced)
    theirs = _word_starts(vocabulary.target_subwords, written, vocabulary.target.spaced)
    cuts, emitted = [(0, 0)], 0
    for read, size in enumerate(sizes, 1 - len(frame.before)):
        emitted += size
        if read in ours and emitted in theirs and read > cuts[-1][0] and emitted > cuts[-1][1]:
            cuts.append((read, emitted))
    cuts.append((len(given), len(written)))
    return [
        (vocabulary.source_subwords.decode(given[a:c]), vocabulary.decode(written[b:d]))
        for (a, b), (c, d) in itertools.pairwise(cuts)
    ]


def _word_starts(subwords: Subwords, tokens: Sequence[int], spaced: bool) -> set[int]:
    pieces = enumerate(subwords.piece(token) or "" for token in tokens)
    return {place for place, piece in pieces if not spaced or piece.startswith(WORD_START)}

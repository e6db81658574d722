"""A dropped sentence or headline that says much the same as its neighbour.

Each of its words finds a match in the neighbour's translation, so none looks omitted. But that
translation is then too short, and is matched as well without them.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from unabridged.evaluation.check.encoding import RememberingEncoder
from unabridged.evaluation.check.faults import Row
from unabridged.quality.finding import Finding
from unabridged.quality.signals import joined
from unabridged.text.sentence_costs import length_misfit
from unabridged.text.words import Span, size

# A headline has no stop, so in running text a sentence may begin at any capital.
_CAPITAL = regex.compile(r"(?<=[^,;] )[\"“„«']?\p{Lu}")
_FEWEST_SUBWORDS = 6
_MOST_CANDIDATES = 100
# The similarity that the translation may lose for each subword that goes: at first, for each nat
# by which the lengths then fit better, and at most.
_LOSS, _LOSS_A_NAT, _MOST_LOSS = 0.02, 0.035, 0.12


def with_swallowed(
    found: list[Finding], row: Row, encoder: RememberingEncoder, ratio: float
) -> list[Finding]:
    """`ratio` is the usual size of a translation over its source's."""
    source, translation = row.texts
    whole, expected = size(source), np.array(size(translation) / ratio)
    if expected >= whole:
        return found
    ours, theirs = (
        np.concatenate([encoder.subwords(one.text) for one in side])
        for side in (row.source, row.translation)
    )
    similarity = ours @ theirs.T
    firsts = list(itertools.accumulate((len(one.text) + 1 for one in row.source), initial=0))
    sentences = list(zip(firsts, (one.text for one in row.source), strict=False))
    starts = np.concatenate([first + encoder.starts(text) for first, text in sentences])
    best, span = 0.0, None
    for start, end in itertools.islice(_candidates(sentences), _MOST_CANDIDATES):
        inside = (starts >= start) & (starts < end)
        if _FEWEST_SUBWORDS <= inside.sum() < len(inside):
            before, after = length_misfit(whole - np.array([0, size(source[start:end])]), expected)
            allowed = min(_LOSS + _LOSS_A_NAT * (before - after), _MOST_LOSS) * inside.sum()
            lost = (similarity.max(axis=0) - similarity[~inside].max(axis=0)).sum()
            if allowed - lost > best:
                best, span = allowed - lost, (start, end)
    if span is None:
        return found
    omitted = [one.source for one in found if one.flag == "omission" and one.source]
    others = [one for one in found if one.flag != "omission"]
    return others + [Finding("omission", own) for own in joined(source, [*omitted, span])]


def _candidates(sentences: Sequence[tuple[int, str]]) -> Iterator[Span]:
    """Each sentence, and then its parts before and from each capital."""
    yield from ((start, start + len(text)) for start, text in sentences)
    for start, text in sentences:
        for cut in (start + capital.start() for capital in _CAPITAL.finditer(text)):
            yield from ((start, cut - 1), (cut, start + len(text)))

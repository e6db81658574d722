"""Aligning two documents by meaning, through split, joined and moved sentences.

Sentence vectors find the path. Near it, a link is worth the similarity of the subwords that are
each other's closest match, as in SimAlign. So a sentence that was dropped gains nothing by joining
the link of its neighbour, as it would if only the link's two vectors were compared.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from unabridged.evaluation.check.encoding import RememberingEncoder
from unabridged.evaluation.check.reading import Numbers
from unabridged.quality.encoder import Floats, Integers
from unabridged.text.sentence_alignment import Cost, Costs, Link, align
from unabridged.text.sentence_costs import length_misfit, usual_ratio, vector_cost
from unabridged.text.words import size

_MOST = 5
_SHAPES = [(a, b) for a in range(1, _MOST + 1) for b in range(1, _MOST + 1) if a + b <= _MOST + 1]
# The start of a longer sentence is enough to place it.
_MOST_SUBWORDS = 200
# A link with a low cosine stands only if some sentence of it gains this much for each subword.
_LEAST_GAIN = 0.135
_HEADING = 6
_COLUMNS_AT_ONCE = 64
_ROWS_AT_ONCE = 1024


class Scale(NamedTuple):
    """Of one encoder's similarities. They were chosen on the data of `benchmarks/check.py`."""

    chance: float
    """A subword that is no more similar than this to any other counts for nothing."""
    least: float
    """What a link's subwords must gain on average for it to be worth making."""
    joining: float
    """The cost of each sentence beyond a link's first two."""
    length: float
    """The weight of a misfit in length."""
    moved: float
    """The least cosine of a sentence with its translation in quite another place."""
    supported: float
    """The mean gain of a sentence's subwords under which its link does not translate it."""
    added: float
    """The same for a sentence of the translation. It is lower, as translators add freely."""


SCALES = {
    "labse": Scale(0.4, 0.005, 1.0, 0.1, 0.6, 0.085, 0.03),
    "small": Scale(0.3, 0.01, 1.0, 0.1, 0.65, 0.07, 0.03),
}


def align_sentences(
    encoder: RememberingEncoder, sources: Sequence[str], targets: Sequence[str]
) -> list[Numbers]:
    """Each sentence is in one link. They follow the source, and an added one its neighbour."""
    ours, theirs = (
        [n for n, text in enumerate(texts) if encoder.count(text)] for texts in (sources, targets)
    )

    scale = SCALES[encoder.kind.name]
    source_vectors, target_vectors = encoder.vectors(sources), encoder.vectors(targets)

    def cosine(link: Numbers) -> float:
        source, target = source_vectors[link[0]].sum(axis=0), target_vectors[link[1]].sum(axis=0)
        return float(source @ target / np.linalg.norm(source) / np.linalg.norm(target))

    def paired(ours: list[int], theirs: list[int]) -> Iterator[Numbers]:
        cost = _SubwordCost(encoder, [sources[n] for n in ours], [targets[n] for n in theirs])
        for found in align(cost) if ours and theirs else []:
            if found.source and found.target:
                link = [ours[n] for n in found.source], sorted(theirs[n] for n in found.target)
                gains = cost.sentence_gains(found)
                # Two sentences that merely stand in the same place still share some subwords.
                if cosine(link) >= scale.moved - 0.1 or max(map(max, gains)) > _LEAST_GAIN:
                    yield (
                        [ours[n] for n in _supported(found.source, gains[0], scale.supported)],
                        sorted(theirs[n] for n in _supported(found.target, gains[1], scale.added)),
                    )

    links = list(paired(ours, theirs))
    # What is left may have been moved. Put in the order of its best matches, it aligns as usual.
    ours, theirs = _without(ours, links, 0), _without(theirs, links, 1)
    order = _by_best_match(source_vectors[ours], target_vectors[theirs], scale.moved)
    moved = paired(ours, [theirs[place] for place in order])
    links += [link for link in moved if cosine(link) >= scale.moved]
    # A heading has too few subwords to show what it goes with, but its place does.
    short = [
        {
            n
            for n in _without(range(len(texts)), links, side)
            if 0 < encoder.count(texts[n]) <= _HEADING
        }
        for side, texts in enumerate((sources, targets))
    ]
    links += _beside(links, *short)
    return _with_unpaired(links, len(sources), len(targets))


def _beside(links: Sequence[Numbers], sources: set[int], targets: set[int]) -> list[Numbers]:
    """Pairs of these sentences that both stand just before, or just after, the same link."""
    found: list[Numbers] = []
    for own, other in links:
        for source, target in (own[0] - 1, other[0] - 1), (own[-1] + 1, other[-1] + 1):
            if source in sources and target in targets:
                found.append(([source], [target]))
                sources.remove(source)
                targets.remove(target)
    return found


def _supported(numbers: range, gains: Sequence[float], least: float) -> list[int]:
    """One side of a link, less any sentence that only shares a few words with the other."""
    least = min(least, max(gains) / 2)
    return [number for number, gain in zip(numbers, gains, strict=True) if gain >= least]


def _without(numbers: Sequence[int], links: Sequence[Numbers], side: int) -> list[int]:
    linked = {number for link in links for number in link[side]}
    return [number for number in numbers if number not in linked]


def _by_best_match(sources: Floats, targets: Floats, least: float) -> list[int]:
    """The targets that have any likeness to a source, in the order of those sources."""
    found: list[tuple[int, int]] = []
    for start in range(0, len(targets) if len(sources) else 0, _ROWS_AT_ONCE):
        cosines = targets[start : start + _ROWS_AT_ONCE] @ sources.T
        # Half of a sentence that was split is less like the whole.
        alike = np.flatnonzero(cosines.max(axis=1) >= 0.7 * least)
        found += zip(cosines.argmax(axis=1)[alike].tolist(), (alike + start).tolist(), strict=True)
    return [target for _, target in sorted(found)]


def _with_unpaired(links: list[Numbers], sources: int, targets: int) -> list[Numbers]:
    placed = [((link[0][0], -1), link) for link in links]
    placed += [((number, -1), ([number], [])) for number in _without(range(sources), links, 0)]
    owners = {number: link[0][0] for link in links for number in link[1]}
    after = -1
    for number in range(targets):
        after = owners.get(number, after)
        if number not in owners:
            placed.append(((after, number), ([], [number])))
    return [link for _, link in sorted(placed)]


class _SubwordCost:
    shapes = _SHAPES

    def __init__(
        self, encoder: RememberingEncoder, sources: Sequence[str], targets: Sequence[str]
    ) -> None:
        self._encoder, self._sources, self._targets = encoder, sources, targets
        self._scale = SCALES[encoder.kind.name]
        self._subwords = lru_cache(256)(lambda text: encoder.subwords(text)[:_MOST_SUBWORDS])
        self.unpaired = np.zeros(len(sources)), np.zeros(len(targets))

    @cached_property
    def _sizes(self) -> tuple[Costs, Costs]:
        source, target = (
            np.array([size(text) for text in texts], dtype=float)
            for texts in (self._sources, self._targets)
        )
        return source, target / usual_ratio(source, target)

    def guide(self) -> tuple[Cost, int]:
        source, target = (self._encoder.vectors(own) for own in (self._sources, self._targets))
        return vector_cost(source, target, *self._sizes), 1

    def sentence_gains(self, link: Link) -> list[list[float]]:
        """On each side of a link, the mean gain of each sentence's subwords."""
        sides = [
            [self._subwords(texts[n]) for n in numbers]
            for texts, numbers in zip((self._sources, self._targets), link, strict=True)
        ]
        similarity = np.concatenate(sides[0]) @ np.concatenate(sides[1]).T
        mutual = (similarity == similarity.max(axis=0)) & (similarity.max(axis=1) == similarity.T).T
        gains = np.maximum(similarity - self._scale.chance, 0) * mutual
        return [
            [
                float(part.mean())
                for part in np.split(own, np.cumsum([*map(len, side[:-1])], dtype=int))
            ]
            for side, own in zip(sides, (gains.max(axis=1), gains.max(axis=0)), strict=True)
        ]

    def links(self, row: int, columns: range) -> Costs:
        starts = range(0, len(columns), _COLUMNS_AT_ONCE)
        return np.hstack([self._links(row, columns[n : n + _COLUMNS_AT_ONCE]) for n in starts])

    def _links(self, row: int, columns: range) -> Costs:
        # Each side's sentences, nearest to the link's end first: [most] and [most, columns].
        back = np.arange(1, _MOST + 1)
        rows = np.maximum(row - back, 0)
        places = np.maximum(np.array(columns) - back[:, None], 0)
        first = places.min()
        sources = [self._subwords(self._sources[n]) for n in rows]
        targets = [self._subwords(text) for text in self._targets[first : places.max() + 1]]
        a, b = (np.array(_SHAPES) - 1).T
        scale = self._scale
        gains = _mutual_gains(sources, targets, places - first, scale.chance)[a, b]

        def totals(source: Costs, target: Costs) -> tuple[Costs, Costs]:
            return source.cumsum()[a, None], target.cumsum(axis=0)[b]

        counts = [np.array([len(one) for one in side]) for side in (sources, targets)]
        subwords = np.add(*totals(counts[0], counts[1][places - first]))
        misfit = length_misfit(*totals(self._sizes[0][rows], self._sizes[1][places]))
        joining = scale.joining * (a + b)[:, None]
        return np.asarray(scale.least * subwords + joining + scale.length * misfit - 2 * gains)


def _mutual_gains(
    sources: Sequence[Floats], targets: Sequence[Floats], places: Integers, chance: float
) -> Floats:
    """[a, b, columns]: the summed similarity, beyond chance, of mutually closest subwords.

    The link has the first a + 1 `sources`, and the `targets` at the first b + 1 `places`.
    """
    similarity = np.concatenate(sources) @ np.concatenate(targets).T
    ends, edges = np.cumsum([*map(len, sources)]), np.cumsum([0, *map(len, targets)])
    own = np.arange(len(similarity))[:, None]
    # [source subwords, targets]: the closest subword in each target sentence
    partners = np.column_stack(
        [similarity[:, start:end].argmax(axis=1) + start for start, end in pairwise(edges)]
    )
    values = similarity[own, partners]
    # [b, source subwords, columns]: which of the link's target sentences has the closest of all
    best = [np.broadcast_to(places[0], (len(own), places.shape[1]))]
    for further in places[1:]:
        best.append(np.where(values[:, further] > values[own, best[-1]], further, best[-1]))
    chosen, gains = partners[own, best], np.maximum(values[own, best] - chance, 0)
    totals = []
    for end in ends:
        mutual = similarity[:end].argmax(axis=0)[chosen[:, :end]] == own[:end]
        totals.append((gains[:, :end] * mutual).sum(axis=1))
    return np.array(totals)

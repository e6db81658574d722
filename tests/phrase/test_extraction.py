import itertools
import math
import random
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from unabridged.phrase.align.symmetry import Links, symmetrise
from unabridged.phrase.arrays import Rows
from unabridged.phrase.decode import features
from unabridged.phrase.learn.extraction import build_table, extract

NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def corpus(seed, count=25):
    draw = random.Random(seed)
    made = []
    for _ in range(count):
        source, target = (draw.choices(range(4), k=draw.randint(1, 6)) for _ in range(2))
        cells = itertools.product(range(len(source)), range(len(target)))
        made.append((source, target, [cell for cell in cells if draw.random() < 0.2]))
    return made


def as_arrays(pairs):
    sources, targets = (Rows.of([pair[side] for pair in pairs]) for side in (0, 1))
    links = [
        (sources.starts[number] + i, targets.starts[number] + j)
        for number, pair in enumerate(pairs)
        for i, j in pair[2]
    ]
    return sources, targets, Links(*map(np.array, zip(*links, strict=True)))


def spans(length, longest):
    return [
        range(a, b) for a, b in itertools.combinations(range(length + 1), 2) if b - a <= longest
    ]


def consistent(source, target, links, longest):
    for left, right in itertools.product(spans(len(source), longest), spans(len(target), longest)):
        touching = [(i in left, j in right) for i, j in links if i in left or j in right]
        if touching and all(map(all, touching)):
            yield left, right


def plain_grow(one, other, m, n):
    taken, union = one & other, one | other

    def free(link):
        return [all(link[side] != old[side] for old in taken) for side in (0, 1)]

    before = None
    while before != len(taken):
        before = len(taken)
        for i, j in itertools.product(range(m), range(n)):
            for link in [(i + a, j + b) for a, b in NEIGHBOURS if (i, j) in taken]:
                if link in union and any(free(link)):
                    taken.add(link)
    for link in [*sorted(one, key=lambda link: link[1]), *sorted(other)]:
        if all(free(link)):
            taken.add(link)
    return taken


@pytest.mark.parametrize("seed", range(5))
def test_symmetrising_equals_its_plain_twin(seed):
    draw, pairs = random.Random(seed), corpus(seed)
    sources, targets, _ = as_arrays(pairs)
    forward = [[draw.randrange(-1, len(source)) for _ in target] for source, target, _ in pairs]
    reverse = [[draw.randrange(-1, len(target)) for _ in source] for source, target, _ in pairs]
    wanted = {}
    for number, (to_source, to_target) in enumerate(zip(forward, reverse, strict=True)):
        one = {(i, j) for j, i in enumerate(to_source) if i >= 0}
        other = {(i, j) for i, j in enumerate(to_target) if j >= 0}
        for method, links in {
            "forward": one,
            "reverse": other,
            "union": one | other,
            "intersection": one & other,
            "grow-diag-final-and": plain_grow(one, other, len(to_target), len(to_source)),
        }.items():
            moved = [(sources.starts[number] + i, targets.starts[number] + j) for i, j in links]
            wanted.setdefault(method, []).extend(sorted(moved))
    for method, links in wanted.items():
        found = symmetrise(
            sources, targets, Rows.of(forward).values, Rows.of(reverse).values, method
        )
        assert list(zip(*found, strict=True)) == links


@pytest.mark.parametrize(
    ("links", "count"), [([(0, 0), (1, 1), (2, 2)], 6), ([(0, 0), (1, 2), (2, 1)], 5)]
)
def test_known_counts(links, count):
    assert len(extract(*as_arrays([([0, 1, 2], [0, 1, 2], links)]), 7).sources.starts) == count


@pytest.mark.parametrize(("seed", "longest"), [*itertools.product(range(4), [1, 3, 7])])
def test_extraction_equals_brute_force(seed, longest):
    sources, targets, links = as_arrays(corpus(seed))
    found = extract(sources, targets, links, longest)
    wanted = [
        (sources.starts[number] + left[0], len(left), targets.starts[number] + right[0], len(right))
        for number, pair in enumerate(corpus(seed))
        for left, right in consistent(*pair, longest)
    ]
    assert sorted(zip(*found.sources[1:], *found.targets[1:], strict=True)) == sorted(wanted)


def test_orientations():
    found = extract(*as_arrays([([0, 1, 2], [0, 1, 2], [(0, 0), (1, 2), (2, 1)])]), 1)
    monotone, swap, jump = features.MONOTONE, features.SWAP, features.JUMP
    assert found.orientations.T.tolist() == [[monotone, jump], [swap, jump], [jump, swap]]


def plain_scores(pairs):
    linked = Counter()
    for source, target, links in pairs:
        linked.update((source[i], target[j]) for i, j in links)
        linked.update((w, None) for i, w in enumerate(source) if all(i != a for a, _ in links))
        linked.update((None, w) for j, w in enumerate(target) if all(j != b for _, b in links))

    def weight(pair, given):
        return linked[pair] / sum(n for key, n in linked.items() if key[given] == pair[given])

    counts, lexical = Counter(), {}
    for source, target, links in pairs:
        for left, right in consistent(source, target, links, 3):
            key = tuple(source[i] for i in left), tuple(target[j] for j in right)
            counts[key] += 1
            causes = {j: [source[a] for a, b in links if b == j] or [None] for j in right}
            effects = {i: [target[b] for a, b in links if a == i] or [None] for i in left}
            both = (
                math.prod(fmean(weight((w, target[j]), 0) for w in causes[j]) for j in right),
                math.prod(fmean(weight((source[i], w), 1) for w in effects[i]) for i in left),
            )
            lexical[key] = np.maximum(lexical.get(key, 0), both)
    return {
        key: [
            *(count / sum(n for k, n in counts.items() if k[s] == key[s]) for s in (0, 1)),
            *lexical[key],
        ]
        for key, count in counts.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_four_scores_equal_their_definitions(seed):
    pairs = corpus(seed)
    sources, targets, links = as_arrays(pairs)
    table, found = build_table(extract(sources, targets, links, 3), links, 4), {}
    assert table.is_sound(4, 4)
    for source, _, _ in pairs:
        matches = table.match(np.array(source, np.int32))
        for number, (start, end) in enumerate(zip(matches.starts, matches.ends, strict=True)):
            key = tuple(source[start:end]), tuple(matches.targets.row(number))
            found[key] = np.exp(matches.scores[number])
    wanted = plain_scores(pairs)
    assert found.keys() == wanted.keys()
    for key, scores in found.items():
        assert scores[:4] == pytest.approx(wanted[key], rel=0.01)
        assert scores[features.PREVIOUS :].reshape(2, 3).sum(axis=1) == pytest.approx(1, rel=0.01)

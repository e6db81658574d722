from functools import cache

import numpy as np
import pytest

from unabridged.text.languages import Language
from unabridged.text.sentence_alignment import Link, align
from unabridged.text.sentence_costs import (
    length_cost,
    sentence_pairs,
    sentences_covered,
    vector_cost,
)


def translated(seed, count, gap=range(0)):
    """Vectors of a text and of a translation that drops, adds and joins; and the true links."""
    random = np.random.default_rng(seed)
    shapes = [(1, 1)] * 12 + [(1, 0), (0, 1), (2, 1), (1, 2)]
    sides, links = ([], []), []
    for number in range(count):
        shape = (1, 0) if number in gap else shapes[random.integers(len(shapes))]
        parts = random.normal(size=(max(shape), 64))
        links.append(Link(*(range(len(s), len(s) + n) for s, n in zip(sides, shape, strict=True))))
        for side, wanted in zip(sides, shape, strict=True):
            own = [(part, 60) for part in parts]
            side += own if wanted == len(own) else [(parts.sum(axis=0), 120)] * wanted
    vectors = [np.array([one / np.linalg.norm(one) for one, _ in side]) for side in sides]
    sizes = [np.array([size for _, size in side], dtype=float) for side in sides]
    return vector_cost(*vectors, *sizes), links


def total(cost, links):
    return sum(price(cost, link) for link in links)


def price(cost, link):
    if not link.source or not link.target:
        return sum(own[side].sum() for own, side in zip(cost.unpaired, link, strict=True))
    end = range(link.target.stop, link.target.stop + 1)
    return cost.links(link.source.stop, end)[cost.shapes.index(tuple(map(len, link))), 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_table_finds_the_cheapest_of_all_paths(seed):
    cost, _ = translated(seed, 8)

    @cache
    def cheapest(row, column):
        rivals = [
            cheapest(row - a, column - b)
            + price(cost, Link(range(row - a, row), range(column - b, column)))
            for a, b in [*cost.shapes, (1, 0), (0, 1)]
            if a <= row and b <= column
        ]
        return min(rivals, default=0)

    assert total(cost, align(cost)) == pytest.approx(cheapest(*map(len, cost.unpaired)), abs=1e-4)


@pytest.mark.parametrize("gap", [range(0), range(0, 70), range(60, 150), range(170, 240)])
def test_the_band_equals_the_full_table_even_where_a_chapter_is_missing(gap):
    cost, truth = translated(len(gap), 240, gap)
    found = align(cost)
    assert total(cost, found) == pytest.approx(total(cost, align(cost, banded=False)))
    pairs = {link for link in truth if link.source and link.target}
    assert len(pairs.intersection(found)) >= 0.95 * len(pairs)


@pytest.mark.parametrize(("sources", "targets"), [([], []), (["Go."], []), ([], ["Geh."])])
def test_an_empty_text_leaves_the_other_without_partners(sources, targets):
    links = align(length_cost(sources, targets))
    assert [tuple(map(len, link)) for link in links] == [(len(sources), len(targets))] * any(links)


def test_sentences_are_paired_across_scripts_and_around_a_join():
    source = "Bus 41 is late. We wait. It is cold. Bring the 2 blue bags from the car with you."
    target = "41路车晚点了。我们在寒冷中等待。请把车里的2个蓝色袋子带上。"
    pairs = sentence_pairs(source, target, Language("en"), Language("zh"))
    assert pairs[-1] == (source[source.index("Bring") :], target[target.index("请") :])


def test_the_start_of_a_translation_covers_the_sentences_that_it_joined():
    sources = ["The ferry is late today.", "We can all wait inside.", "Bring the bag."]
    assert sentences_covered(sources, []) == 0
    assert sentences_covered(sources, ["Die Fähre kommt heute spät."]) == 1
    assert sentences_covered(sources, ["Die Fähre kommt heute spät, wir warten alle drinnen."]) == 2

import random
from dataclasses import replace

import numpy as np
import pytest

from unabridged.phrase.arrays import Rows
from unabridged.phrase.decode import features
from unabridged.phrase.decode.decoder import Decoder
from unabridged.phrase.decode.features import JUMP, MONOTONE, NEXT, PREVIOUS, SWAP
from unabridged.phrase.lm.kneser_ney import estimate
from unabridged.phrase.table import PhraseTable

WORDS = "abcde"
COPY = len(WORDS)


def toy(seed, limit, length=4, columns=features.COLUMNS):
    """A source, a table for its spans as a dictionary, and a decoder with random weights."""
    draw, normal = random.Random(seed), np.random.default_rng(seed)
    source = tuple(draw.choices(range(4), k=length))
    entries = {
        (source[start:end], tuple(draw.choices(range(COPY), k=draw.randint(1, 2)))): np.pad(
            -normal.integers(1, 30, columns) / 8, (0, features.COLUMNS - columns)
        )
        for start in range(length)
        for end in range(start + 1, min(start + 3, length) + 1)
        for _ in range(draw.choice([0, 1, 1, 2]))
    }
    sides = (Rows.of([key[side] for key in entries]) for side in (0, 1))
    table = PhraseTable.of(*sides, np.array(list(entries.values()))[:, :columns], 4)
    model = estimate([draw.choices(WORDS, k=5) for _ in range(30)], 3)
    weights = normal.uniform(-0.3, 1, len(features.NAMES))
    return source, entries, Decoder(table, model, model.numbers(WORDS), weights, limit)


def derivations(source, entries, limit, covered=frozenset(), last_end=0):
    """Every cut into phrases, in every order that the limit allows, with every translation."""
    if len(covered) == len(source):
        yield []
        return
    gap = min(set(range(len(source))) - covered)
    for start in range(len(source)):
        for end in range(start + 1, len(source) + 1):
            span = set(range(start, end))
            if span & covered or abs(start - last_end) > limit or (start > gap < end - limit):
                continue
            own = [(t, scores) for (s, t), scores in entries.items() if s == source[start:end]]
            for target, scores in own or [((COPY,), features.COPIED)] * (len(span) == 1):
                for rest in derivations(source, entries, limit, covered | span, end):
                    yield [(start, end, target, scores), *rest]


def plain_features(derivation, length, language_model):
    values, last = np.zeros(len(features.NAMES)), None
    for phrase in derivation:
        start, end, _, scores = phrase
        last_start, last_end = last[:2] if last else (None, 0)
        turn = MONOTONE if start == last_end else SWAP if end == last_start else JUMP
        values[:PREVIOUS] += scores[:PREVIOUS]
        values[PREVIOUS + turn] += scores[PREVIOUS + turn]
        values[NEXT + turn] += last[3][NEXT + turn] if last else 0
        values[features.DISTORTION] -= abs(start - last_end)
        last = phrase
    turn = MONOTONE if last[1] == length else JUMP
    values[NEXT + turn] += last[3][NEXT + turn]
    words = tuple(word for phrase in derivation for word in phrase[2])
    numbers = language_model.numbers([(WORDS + "?")[word] for word in words])
    values[features.LANGUAGE_MODEL] = language_model.log_probs(Rows.of([numbers.tolist()]))[0]
    values[features.PHRASES], values[features.WORDS] = len(derivation), len(words)
    return words, values


def decode(decoder, source, **options):
    return decoder.decode(
        np.array(source, np.int32), np.full(len(source), COPY, np.int32), **options
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("limit", "length"), [(0, 6), (2, 6), (3, 5), (6, 4)])
def test_unpruned_search_equals_enumeration(seed, limit, length):
    # Without orientation scores, far more hypotheses recombine.
    source, entries, decoder = toy(seed, limit, length, features.COLUMNS if seed % 2 else 4)
    best = {}
    for derivation in derivations(source, entries, limit):
        words, values = plain_features(derivation, length, decoder.language_model)
        best[words] = max(best.get(words, -np.inf), values @ decoder.weights)
    found = decode(decoder, source, nbest=25, stack=2000)
    texts = [tuple(found.words.row(number)) for number in range(found.words.size)]
    assert len(set(texts)) == len(texts)
    assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:25])
    assert found.scores == pytest.approx([best[words] for words in texts])
    assert found.scores == pytest.approx(found.features @ decoder.weights)


@pytest.mark.parametrize("stack", [1, 3, 64])
@pytest.mark.parametrize("limit", [0, 1, 6, 30])
def test_any_search_covers_a_long_source_exactly_once(stack, limit):
    """Each word has one translation, and the weights reward jumps."""
    words = Rows.of([[word] for word in range(150)])
    model = estimate([["a"]], 2)
    weights = np.where(np.arange(len(features.NAMES)) == features.DISTORTION, -1.0, 0.1)
    table = PhraseTable.of(words, words, np.zeros((150, 4)), 150)
    decoder = Decoder(table, model, np.zeros(150, np.int32), weights, limit)
    order = decode(decoder, range(150), stack=stack).words.row(0)
    assert sorted(order) == list(range(150))
    assert np.abs(np.diff(order, prepend=-1) - 1).max() <= limit
    assert (order.tolist() == list(range(150))) == (limit < 2)


def test_future_cost_keeps_a_narrow_search_from_starting_with_the_easy_word():
    words = Rows.of([[0], [1], [2]])
    table = PhraseTable.of(words, words, np.array([[-20.0], [-20.0], [0.0]]), 3)
    model = estimate([["a"]], 1)
    weights = np.array(list(features.FIRST_WEIGHTS.values()))
    decoder = Decoder(table, model, np.zeros(3, np.int32), weights, 6)
    assert decode(decoder, [0, 1, 2], stack=1).words.row(0).tolist() == [0, 1, 2]


def test_the_word_bonus_never_shortens_the_output():
    source, _, decoder = toy(3, 2, 8)
    lengths = []
    for bonus in (-5, 0, 5):
        weights = decoder.weights.copy()
        weights[features.WORDS] = bonus
        lengths.append(
            len(decode(replace(decoder, weights=weights), source, stack=999).words.values)
        )
    assert lengths == sorted(lengths) and lengths[0] < lengths[-1]

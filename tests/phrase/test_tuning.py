import random
import time

import numpy as np
import phrase_toy
import pytest
from sacrebleu.metrics import BLEU

from unabridged.phrase.arrays import Rows
from unabridged.phrase.decode import features
from unabridged.phrase.learn import mert
from unabridged.phrase.learn.training import train
from unabridged.phrase.learn.tuning import tune
from unabridged.phrase.options import PhraseOptions
from unabridged.text.languages import Language


def random_lists(seed):
    """Whole-number features, so that many lines are parallel or the same."""
    draw, normal = random.Random(seed), np.random.default_rng(seed)
    values, statistics = [], []
    for _ in range(12):
        candidates = [
            draw.choices(range(3), k=draw.randint(4, 9)) for _ in range(draw.randint(1, 9))
        ]
        values.append(normal.integers(-3, 4, (len(candidates), 3)).astype(float))
        reference = np.array(draw.choices(range(3), k=7), np.int32)
        statistics.append(mert.bleu_statistics(Rows.of(candidates), reference))
    return values, statistics


def plain_bleu(values, statistics, weights):
    chosen = (rows[np.argmax(own @ weights)] for own, rows in zip(values, statistics, strict=True))
    return mert.bleu(sum(chosen))


@pytest.mark.parametrize("seed", range(5))
def test_bleu_equals_sacrebleus(seed):
    draw = random.Random(seed)
    pairs = [[draw.choices(range(3), k=draw.randint(1, 12)) for _ in range(2)] for _ in range(20)]
    totals = sum(
        mert.bleu_statistics(Rows.of([reference, output]), np.array(reference, np.int32))[1]
        for output, reference in pairs
    )
    outputs, references = ([" ".join(map(str, pair[side])) for pair in pairs] for side in (0, 1))
    assert mert.bleu(totals) == pytest.approx(BLEU().corpus_score(outputs, [references]).score)


@pytest.mark.parametrize("seed", range(8))
def test_line_search_is_never_worse_than_a_dense_grid(seed):
    values, statistics = random_lists(seed)
    weights, slanted = np.random.default_rng(seed).normal(size=(2, 3))
    for direction in (np.array([1.0, 0, 0]), slanted):
        step, found = mert.line_search(mert.Lists.of(values, statistics), weights, direction)
        grid = [
            plain_bleu(values, statistics, weights + s * direction) for s in np.linspace(-9, 9, 300)
        ]
        assert found >= max(grid) - 1e-9
        assert found == pytest.approx(plain_bleu(values, statistics, weights + step * direction))


@pytest.fixture(scope="module")
def mistuned():
    """A model that likes to jump."""
    model = train(phrase_toy.pairs(150), (Language("de"), Language("en")), PhraseOptions())
    weights = model.decoder.weights.copy()
    weights[[features.DISTORTION, features.LANGUAGE_MODEL]] = -2, 0.05
    return model.weighted(weights)


def test_tuning_mends_bad_weights_alike_on_any_number_of_threads(mistuned):
    dev = phrase_toy.pairs(25, seed=1)
    tuned = tune(mistuned, dev, rounds=6, seed=3)
    assert tuned.history[0] < 50 and max(tuned.history) > 90
    assert tune(tuned.model, dev, rounds=0).history == [max(tuned.history)]
    assert tune(mistuned, dev, rounds=6, seed=3, threads=2).model.weights == tuned.model.weights
    assert tune(mistuned, dev, rounds=6, seed=4).model.weights != tuned.model.weights


def test_past_the_deadline_the_model_stays_as_it_is(mistuned):
    tuned = tune(mistuned, phrase_toy.pairs(5), rounds=6, deadline=time.monotonic() - 1)
    assert tuned.model is mistuned and tuned.history == []

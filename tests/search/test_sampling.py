import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF
from toy import EOS, TableScorer, outputs, run

from unabridged.search.mbr import chrf_matrix, mbr
from unabridged.search.prefixes import Space
from unabridged.search.sampling import Sampler, sample


def samples(count, space=None, **settings):
    sampler = Sampler(eos=EOS, random=np.random.default_rng(0), **settings)
    return sample(space or Space(max_length=3), sampler, count)


def test_samples_follow_the_enumerated_distribution_and_carry_its_scores():
    model = TableScorer.random(3, concentration=2)
    drawn = run(model, samples(20_000))
    counts = Counter(each.tokens for each in drawn)
    for output in outputs(2):
        assert counts[output] / len(drawn) == pytest.approx(
            math.exp(model.log_prob(output)), abs=0.01
        )
    for each in set(drawn):
        assert each.log_prob == pytest.approx(model.log_prob(each.tokens), abs=1e-5)


def test_temperature_epsilon_and_minimum_length_shape_the_draws():
    model = TableScorer(lambda _, prefix: [0.5, 0.3, 0.15, 0.05])
    space = Space(max_length=1, min_length=1)
    counts = Counter(
        s.tokens for s in run(model, samples(5000, space, temperature=0.5, epsilon=0.1))
    )
    assert set(counts) == {(1,), (2,)}
    assert counts[(1,)] / 5000 == pytest.approx(0.8, abs=0.02)


def test_mbr_passes_over_a_mode_that_resembles_nothing():
    def table(_, prefix):
        rows = {0: [0.4, 0.6, 0, 0], 1: [0, 0, 0.5, 0.5], 2: [1, 0, 0, 0]}
        return np.array(rows[len(prefix)]) + 1e-12

    def decode(tokens):
        return " ".join(["", "the ferry is", "late", "lost"][token] for token in tokens)

    ranked = run(TableScorer(table), mbr(samples(400), decode))
    assert ranked[0].tokens[0] == 1
    assert ranked[-1].tokens == ()


@pytest.mark.parametrize("seed", range(4))
def test_mbr_picks_what_enumerating_the_risk_picks(seed):
    def decode(tokens):
        return "".join("xab cd"[token : token + 3] for token in tokens)

    model = TableScorer.random(seed)
    texts = [decode(each.tokens) for each in run(model, samples(30))]
    gain = max(np.mean([CHRF().sentence_score(h, [r]).score for r in texts]) for h in set(texts))
    assert run(model, mbr(samples(30), decode))[0].score == pytest.approx(gain)


@given(st.lists(st.text("abö 我", max_size=12), min_size=1, max_size=4))
def test_the_chrf_matrix_equals_sacrebleu(texts):
    wanted = [[CHRF().sentence_score(h, [r]).score for r in texts] for h in texts]
    assert chrf_matrix(texts) == pytest.approx(np.array(wanted))

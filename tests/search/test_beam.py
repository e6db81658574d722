import math

import numpy as np
import pytest
from toy import EOS, SOURCE, TableScorer, outputs, run

from unabridged.search.beam import beam, greedy, scouted_beam
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking

SEEDS = range(12)
EVERY_PREFIX = 81
SETTINGS = {"expected": 3, "alpha": 0.7, "reward": 0.9}
# Each rule as its paper writes it, for log-probability s and a size that counts the EoS.
FORMULAS = {
    "none": lambda s, size: s,
    "length": lambda s, size: s / size**0.7,
    "gnmt": lambda s, size: s / ((5 + size) / 6) ** 0.7,
    "reward": lambda s, size: s + 0.9 * size,
    "bounded": lambda s, size: s + 0.9 * min(size, 3),
    "bp": lambda s, size: s / size + min(0, 1 - 3 / size),
}


def best_by(key, candidates, count=1):
    return sorted(candidates, key=key, reverse=True)[:count]


@pytest.mark.parametrize("rule", FORMULAS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_full_beam_finds_the_n_best_of_enumeration(rule, seed):
    model = TableScorer.random(seed)

    def score(output):
        return FORMULAS[rule](model.log_prob(output), len(output) + 1)

    found = run(model, beam(Space(max_length=4), Ranking(rule, 4, **SETTINGS), EVERY_PREFIX, 5))
    assert [each.tokens for each in found] == best_by(score, outputs(), 5)
    for each in found:
        assert each.log_prob == pytest.approx(model.log_prob(each.tokens))
        assert each.score == pytest.approx(score(each.tokens))
        assert each.stop == ("limit" if len(each.tokens) == 4 else "eos")


def plain_beam(model, width, max_length):
    """Every prefix that a beam holds when nothing is pruned, and each step's mean token cost."""
    held, live, costs = [()], [()], []
    for _ in range(max_length):
        longer = [(*prefix, word) for prefix in live for word in (1, 2, 3)]
        live = best_by(lambda p: model.log_prob(p) - model.log_probs(p)[EOS], longer, width)
        costs.append(-np.mean([model.log_probs(prefix[:-1])[prefix[-1]] for prefix in live]))
        held += live
    return held, costs


@pytest.mark.parametrize("rule", [*FORMULAS, "adaptive"])
@pytest.mark.parametrize("seed", SEEDS)
def test_stopping_early_equals_running_a_narrow_beam_to_the_limit(rule, seed):
    model = TableScorer.random(seed)
    held, costs = plain_beam(model, 2, 9)
    formula = FORMULAS.get(rule, lambda s, size: s + sum(costs[: min(size, 3)]))
    wanted = max(formula(model.log_prob(output), len(output) + 1) for output in held)
    (found,) = run(model, beam(Space(max_length=9), Ranking(rule, 9, **SETTINGS), 2))
    assert found.score == pytest.approx(wanted)


def test_the_best_finished_score_prunes_the_beam():
    model = TableScorer(lambda _, prefix: [0.9, 0.05, 0.03, 0.02])
    (found,) = run(model, beam(Space(max_length=50), Ranking("none", 50), 512))
    assert (found.tokens, model.rows) == ((), 1)


def test_the_empty_output_is_scored_even_when_a_narrow_beam_would_drop_it():
    model = TableScorer(lambda _, prefix: [0.1, 0.3, 0.3, 0.3])
    assert run(model, beam(Space(max_length=5), Ranking("none", 5), 2))[0].tokens == ()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_coverage_penalty_matches_enumeration(seed):
    model = TableScorer.random(seed)

    def score(output):
        seen = sum(model.attention(output[:at]) for at in range(len(output) + 1))
        penalty = 2.0 * np.log(np.minimum(seen, 1)).sum()
        return FORMULAS["gnmt"](model.log_prob(output), len(output) + 1) + penalty

    ranking = Ranking("gnmt", 4, alpha=0.7, coverage=2.0)
    (found,) = run(model, beam(Space(max_length=4, prefix=(2,)), ranking, EVERY_PREFIX))
    assert [found.tokens] == best_by(score, [output for output in outputs() if output[:1] == (2,)])
    assert found.score == pytest.approx(score(found.tokens))


@pytest.mark.parametrize(("gap", "top"), [(0.8, None), (math.inf, 2), (1.5, 3)])
@pytest.mark.parametrize("seed", SEEDS)
def test_discrepancy_limits_match_enumeration(gap, top, seed):
    model = TableScorer.random(seed)

    def allowed(output):
        # At the length limit an output stops whatever the model thinks of that.
        for at, token in enumerate((*output, EOS)[:4]):
            step = model.log_probs(output[:at])
            if step.max() - step[token] > gap or (step > step[token]).sum() >= (top or 9):
                return False
        return True

    space = Space(max_length=4, max_gap=gap, max_rank=top)
    found = run(model, beam(space, Ranking("none", 4), EVERY_PREFIX, 3))
    assert [each.tokens for each in found] == best_by(model.log_prob, filter(allowed, outputs()), 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_greedy_search_and_the_tightest_limits_follow_the_argmax(seed):
    model = TableScorer.random(seed)
    wanted = ()
    while len(wanted) < 6 and (token := model.log_probs(wanted).argmax()) != EOS:
        wanted += (token,)
    searches = [
        greedy(Space(max_length=6), Ranking("none", 6)),
        beam(Space(max_length=6, max_gap=0), Ranking("length", 6), 8),
        beam(Space(max_length=6, max_rank=1), Ranking("length", 6), 8),
    ]
    assert [run(model, search)[0].tokens for search in searches] == [wanted] * 3


@pytest.mark.parametrize("seed", SEEDS)
def test_prefix_minimum_length_and_bans_match_enumeration_and_keep_true_scores(seed):
    model = TableScorer.random(seed)
    space = Space(max_length=4, min_length=3, prefix=(3,), avoid=(3,))
    (found,) = run(model, beam(space, Ranking("none", 4), EVERY_PREFIX))
    allowed = [output for output in outputs(4, 3) if output[0] == 3 and 3 not in output[1:]]
    assert [found.tokens] == best_by(model.log_prob, allowed)
    assert found.log_prob == pytest.approx(model.log_prob(found.tokens, SOURCE))


def test_a_prefix_that_lags_is_dropped_though_it_would_have_won():
    def table(_, prefix):
        if not prefix:
            return [1e-9, 0.9, 0.1, 1e-9]
        if len(prefix) == 4:
            return [1, 1e-9, 1e-9, 1e-9]
        return [1e-9, 1e-9, 1, 1e-9] if prefix[0] == 2 else [1e-9, 0.34, 0.33, 0.33]

    def first_word(lag):
        search = beam(Space(max_length=5), Ranking("none", 5), 9, max_lag=lag)
        return run(TableScorer(table), search)[0].tokens[0]

    assert (first_word(2.1), first_word(2.3)) == (1, 2)  # log(0.9 / 0.1) is 2.2


def test_ranking_rules_give_the_worked_examples():
    assert Ranking("bp", 9, expected=10).score(np.array(-4.0), 4) == pytest.approx(-1.8)
    gnmt = Ranking("gnmt", 9, alpha=0.6, coverage=0.2)
    score = gnmt.score(np.array([-1.0]), 6, np.array([[1.5, 0.5]]))
    assert score[0] == pytest.approx(-1 / 1.5157 - 0.1386, abs=1e-4)


def test_scouting_changes_no_result_and_saves_work():
    plain_rows = scouted_rows = 0
    for seed in range(300):
        space, width = Space(max_length=7, min_length=seed % 6), (5, 40)[seed % 2]
        plain, scouted = TableScorer.random(seed), TableScorer.random(seed)
        wanted = run(plain, beam(space, Ranking("none", 7), width))
        assert run(scouted, scouted_beam(space, Ranking("none", 7), width)) == wanted
        if width == 40:
            plain_rows, scouted_rows = plain_rows + plain.rows, scouted_rows + scouted.rows
    assert scouted_rows < plain_rows

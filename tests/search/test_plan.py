"""Options to jobs, forced scoring, reward tuning, and many jobs in one batch."""

import pytest
from toy import EOS, TableScorer, outputs, run, run_all

from unabridged.errors import ConfigError
from unabridged.search.forced import first_position, force
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner
from unabridged.search.tuning import tune_reward

PLANNER = Planner(eos=EOS, max_length=6, decode=lambda tokens: " ".join(map(str, tokens)))
SOURCES = [(*range(1, 2 + number % 7), number) for number in range(30)]


def search(model, source=(7, 8), **options):
    return run_all(model, [PLANNER.job(source, SearchOptions(**options))])[0]


@pytest.mark.parametrize("kind", ["beam", "greedy", "exact", "sample", "mbr"])
def test_a_batch_that_refills_gives_what_each_sentence_gets_alone(kind):
    options = {"search": kind, "samples": 4}
    model = TableScorer.random(0)
    together = run_all(model, [PLANNER.job(s, SearchOptions(**options)) for s in SOURCES], rows=70)
    assert together == [search(model, source, **options) for source in SOURCES]


def test_the_batch_keeps_to_its_budget_of_rows():
    model = TableScorer.random(0)
    run_all(model, [PLANNER.job(s, SearchOptions(beam=8, max_gap=9)) for s in SOURCES], rows=32)
    assert 8 < model.most_rows <= 32


def test_only_ranking_raw_may_return_the_empty_output():
    model = TableScorer(lambda _, prefix: [0.97, 0.01, 0.015, 0.005])
    assert search(model)[0].tokens == search(model, beam=1)[0].tokens == (2,)
    assert search(model, rank="none")[0].tokens == search(model, search="exact")[0].tokens == ()


def test_an_n_best_list_is_filled_past_the_default_limits_and_keeps_its_head():
    model = TableScorer(
        lambda _, prefix: [0.9, 0.07, 0.02, 0.01] if prefix else [0.01, 0.9, 0.08, 0.01]
    )
    found = search(model, nbest=7)
    assert len({each.tokens for each in found}) == 7
    assert found[0] == search(model)[0]


def test_forced_scores_are_the_models():
    model = TableScorer.random(1)
    for output in outputs(2):
        scores = run(model, force(output))
        assert scores.log_prob == pytest.approx(model.log_prob(output))
        stops = [model.log_probs(output[:at])[EOS] for at in range(len(output) + 1)]
        assert list(scores.stop_log_probs) == pytest.approx(stops)
    first = model.log_probs(())
    assert run(model, first_position()) == pytest.approx((first[EOS], first.min()))


def test_tuning_finds_a_reward_that_gives_the_wanted_length():
    model = TableScorer.random(2, concentration=3)

    def shortfall(reward):
        options = SearchOptions(rank="reward", reward=reward, beam=8, max_gap=99)
        found = run_all(model, [PLANNER.job(source, options) for source in SOURCES])
        return 4 - sum(len(each[0].tokens) for each in found) / len(found)

    assert shortfall(0.2) > 2
    assert abs(tune_reward(shortfall)[0].shortfall) < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "beam is 0"),
        ({"beam": 10**9}, "4096"),
        ({"width": 4}, "width is not an option"),
        ({"max_gap": float("nan")}, "max_gap"),
        ({"coverage": 0.2}, "gnmt"),
        ({"search": "exact", "rank": "adaptive"}, "cannot rank"),
        ({"search": "greedy", "nbest": 2}, "one output"),
    ],
)
def test_impossible_options_are_named(options, message):
    with pytest.raises(ConfigError, match=message):
        SearchOptions(**options)

"""Required phrases and steering, against enumeration."""

import numpy as np
import pytest
from toy import EOS, SOURCE, TableScorer, outputs, run, run_all

from unabridged.search.beam import beam
from unabridged.search.constrained import constrained
from unabridged.search.exact import exact
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking
from unabridged.search.steering import steer
from unabridged.translate.backends.memory_bias import pieces

PHRASES = [[(2,)], [(1, 3)], [(1, 1, 2)], [(3,), (2, 1)], [(1, 2), (2, 3)], [(1, 1), (2, 2), (3,)]]


def holds(output, phrases):
    return all(
        any(output[at : at + len(phrase)] == phrase for at in range(len(output)))
        for phrase in phrases
    )


@pytest.mark.parametrize("rule", ["none", "length"])
@pytest.mark.parametrize("phrases", PHRASES)
@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_finds_the_best_outputs_with_the_phrases(seed, phrases, rule):
    scorer = TableScorer.random(seed)
    allowed = [output for output in outputs(4) if holds(output, phrases)]
    allowed.sort(key=lambda o: -scorer.log_prob(o) / (len(o) + 1 if rule == "length" else 1))
    search = constrained(Space(max_length=4), Ranking(rule, 4), phrases, EOS, 100, nbest=3)
    found = run(scorer, search)
    assert [one.tokens for one in found] == allowed[:3]
    for one in found:
        assert one.log_prob == pytest.approx(scorer.log_prob(one.tokens), abs=1e-4)


@pytest.mark.parametrize("search", ["beam", "greedy", "sample", "exact"])
@pytest.mark.parametrize("seed", range(5))
def test_every_search_honours_phrases_after_a_prefix(seed, search):
    planner = Planner(eos=EOS, max_length=12, decode=str)
    phrases, options = [(3, 3, 1), (2, 2)], SearchOptions(search=search, max_gap=np.inf)
    job = planner.job(SOURCE, options, prefix=[1], required=phrases)
    ((best,),) = run_all(TableScorer.random(seed), [job])
    assert best.tokens[0] == 1
    assert holds(best.tokens, phrases)


def test_a_phrase_is_not_tacked_on_after_the_model_is_done():
    def table(source, prefix):
        return [[0.01, 0.98, 1e-4, 0.01], [0.9, 0.01, 0.08, 0.01]][min(len(prefix), 1)]

    def best(**limit):
        search = constrained(Space(max_length=3, **limit), Ranking("none", 3), [(2,)], EOS, 8)
        return run(TableScorer(table), search)[0].tokens

    assert (best(), best(max_gap=1)) == ((1, 2), (2,))


def test_a_phrase_takes_an_ending_but_no_more():
    def table(source, prefix):
        return [0.01, 0.02, 0.01, 0.96] if prefix else [0.01, 0.97, 0.01, 0.01]

    def best(letters):
        space, joiners = Space(max_length=4, min_length=4), np.array([0, 0, 0, letters])
        search = constrained(space, Ranking("none", 4), [(1,)], EOS, 100, joiners=joiners)
        return run(TableScorer(table), search)[0].tokens

    assert best(letters=0) == (1, 3, 3, 3)
    assert best(letters=1) != (1, 3, 3, 3)
    assert best(letters=3) == (1, 1, 3, 3)


def leaning(prefix):
    return {EOS: 1.0, 2: 0.5} if prefix[-1:] == (3,) else {3: 1.5}


def steered_log_prob(scorer, output):
    total = 0.0
    for at, token in enumerate((*output, EOS)):
        scores = scorer.log_probs(output[:at]).copy()
        for favoured, nats in leaning(output[:at]).items():
            scores[favoured] += nats
        total += scores[token] - np.logaddexp.reduce(scores)
    return total


@pytest.mark.parametrize("kind", ["beam", "exact"])
@pytest.mark.parametrize("seed", range(8))
def test_steering_ranks_by_the_steered_model_and_reports_the_plain_one(seed, kind):
    scorer, space = TableScorer.random(seed), Space(max_length=4, min_length=2)
    ranking = Ranking("none", 4)
    search = beam(space, ranking, 100) if kind == "beam" else exact(space, ranking, 10_000)
    (best,) = run(scorer, steer(search, leaning, EOS))
    assert best.tokens == max(outputs(4, 2), key=lambda output: steered_log_prob(scorer, output))
    assert best.score == pytest.approx(steered_log_prob(scorer, best.tokens), abs=1e-4)
    assert best.log_prob == pytest.approx(scorer.log_prob(best.tokens), abs=1e-4)


def test_pieces_favour_what_continues_a_match_and_only_once():
    bonuses = pieces([((5, 6, 7), 0.5)], EOS, weight=2)
    assert bonuses(()) == {5: 2, 6: 1, 7: 1, EOS: 1}
    assert bonuses((5, 6)) == {7: 4, EOS: 1}
    assert bonuses((5, 6, 7, 5)) == {EOS: 1}

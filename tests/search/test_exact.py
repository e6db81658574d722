import pytest
from toy import TableScorer, outputs, run

from unabridged.search import exact as module
from unabridged.search.exact import exact, exact_by_length
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking

SEEDS = range(15)
PLENTY = 10**6


@pytest.fixture(autouse=True)
def make_search_backtrack(monkeypatch):
    """At their real sizes, the first beam and the batch would swallow the whole toy model."""
    monkeypatch.setattr(module, "_FIRST_BEAM", 1)
    monkeypatch.setattr(module, "BATCH", 2)


@pytest.mark.parametrize("min_length", [0, 3, 5])
@pytest.mark.parametrize("seed", SEEDS)
def test_exact_search_finds_the_mode(seed, min_length):
    model = TableScorer.random(seed)
    space = Space(max_length=5, min_length=min_length)
    (found,) = run(model, exact(space, Ranking("none", 5), PLENTY))
    assert found.tokens == max(outputs(5, min_length), key=model.log_prob)
    assert found.log_prob == pytest.approx(model.log_prob(found.tokens))
    assert found.proven


@pytest.mark.parametrize("seed", SEEDS)
def test_exact_search_under_length_normalisation(seed):
    model = TableScorer.random(seed)
    (found,) = run(model, exact(Space(max_length=5), Ranking("length", 5), PLENTY))
    assert found.tokens == max(outputs(5), key=lambda each: model.log_prob(each) / (len(each) + 1))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_output_of_each_length(seed):
    model = TableScorer.random(seed)
    found = run(model, exact_by_length(Space(max_length=5, min_length=1), PLENTY))
    wanted = [max(outputs(length, length), key=model.log_prob) for length in range(1, 6)]
    assert [each.tokens for each in found] == wanted
    assert all(each.proven for each in found)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_search_that_runs_out_of_budget_never_claims_a_wrong_proof(seed):
    model = TableScorer.random(seed, concentration=3)
    mode = max(outputs(5, 5), key=model.log_prob)
    proofs = []
    for budget in (1, 3, 10, 20, 40, 1000):
        (found,) = run(model, exact(Space(max_length=5, min_length=5), Ranking("none", 5), budget))
        assert found.tokens == mode or not found.proven
        proofs.append(found.proven)
    assert (proofs[0], proofs[-1]) == (False, True)

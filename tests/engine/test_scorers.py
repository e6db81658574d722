"""Both scorers against the network's one full pass, and against each other."""

import dataclasses

import numpy as np
import pytest
import torch
from checkpoints import ENGLISH, FAMILIES, GERMAN
from toy import run_all

from unabridged.engine import output
from unabridged.engine.engine import Engine
from unabridged.engine.fast import FastScorer
from unabridged.engine.kernels import cpu
from unabridged.engine.options import EngineOptions
from unabridged.engine.packing import pack_network
from unabridged.engine.plain import PlainScorer
from unabridged.errors import ModelError
from unabridged.model import forced
from unabridged.model.config import EndingConfig
from unabridged.model.folder import Model, load_model
from unabridged.model.network import Network
from unabridged.search.driver import Job
from unabridged.search.forced import force
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner

needs_kernels = pytest.mark.skipif(not cpu.USABLE, reason="Numba is turned off")
SCORERS = {
    "plain": lambda model: PlainScorer(model.network, model.vocabulary.frame),
    "static": lambda model: PlainScorer(model.network, model.vocabulary.frame, static=True),
    "fast": lambda model, precision="float32": FastScorer(
        model, pack_network(model.network, precision)
    ),
}
KINDS = ["plain", "static", pytest.param("fast", marks=needs_kernels)]
SEARCHES = [
    {"beam": 1},
    {"beam": 5, "nbest": 3},
    {"beam": 70, "rank": "none", "min_ratio": 0.2},
    {"beam": 3, "rank": "gnmt", "coverage": 0.5, "max_rank": 3},
    {"search": "sample", "nbest": 3, "epsilon": 0.01},
    {"search": "exact", "min_ratio": 0.05, "budget": 300},
]


def encoded(model, count=5):
    vocabulary = model.vocabulary
    sources = [vocabulary.encode_source(text)[:60] for text in ENGLISH[:count]]
    return sources, [vocabulary.encode_target(text)[:50] for text in GERMAN[:count]]


@torch.no_grad()
def full_pass(model, sources, targets):
    rows = forced.force(model.network, model.vocabulary.frame, sources, targets)
    return forced.gold_log_probs(model.network, rows).numpy()


def stepwise(scorer, sources, targets):
    jobs = [Job(source, force(target)) for source, target in zip(sources, targets, strict=True)]
    return np.concatenate([scores.token_log_probs for scores in run_all(scorer, jobs, rows=7)])


def jobs_for(model, sources, options, **settings):
    planner = Planner(eos=model.network.config.eos, max_length=9, decode=model.vocabulary.decode)
    return [planner.job(source, SearchOptions(**options), **settings) for source in sources]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_cached_steps_equal_a_full_pass(family, kind, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    pairs = encoded(model)
    assert stepwise(SCORERS[kind](model), *pairs) == pytest.approx(
        full_pass(model, *pairs), abs=2e-4
    )


@needs_kernels
@pytest.mark.parametrize(("precision", "error"), [("bfloat16", 0.02), ("int8", 0.06)])
@pytest.mark.parametrize("family", ["opus-mt", "flan-t5", "mbart-50"])
def test_lower_precisions_stay_close(family, precision, error, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    pairs = encoded(model)
    apart = np.abs(stepwise(SCORERS["fast"](model, precision), *pairs) - full_pass(model, *pairs))
    assert 1e-5 < apart.mean() < error


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "ending",
    [
        EndingConfig(kind="gate"),
        EndingConfig(kind="multi", types=64),
        EndingConfig(kind="multi", renormalise=True),
        EndingConfig(kind="multi", length_prior=True),
    ],
    ids=["gate", "multi", "renormalised", "prior"],
)
def test_other_endings(ending, kind, checkpoint):
    model = load_model(checkpoint("m2m-100"), "en", "de")
    torch.manual_seed(0)
    network = Network(model.network.config.replace(ending=ending)).initialise().eval()
    network.load_state_dict(model.network.state_dict(), strict=False)
    model = dataclasses.replace(model, network=network)
    pairs = encoded(model)
    assert stepwise(SCORERS[kind](model), *pairs) == pytest.approx(
        full_pass(model, *pairs), abs=2e-4
    )


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("options", SEARCHES, ids=str)
@pytest.mark.parametrize("family", ["t5", "nllb"])
def test_searches_agree_with_the_plain_scorer_and_with_forced_scores(
    family, options, kind, checkpoint, monkeypatch
):
    # A sentence's rows then fall into several chunks of the output layer.
    monkeypatch.setattr(output, "_LOGITS_AT_ONCE", 1)
    model = load_model(checkpoint(family), "en", "de")
    sources, _ = encoded(model, 3)
    settings = {"prefix": [9], "avoid": [20, 11, 150]} if family == "nllb" else {}
    found, wanted = (
        run_all(SCORERS[name](model), jobs_for(model, sources, options, **settings), rows=200)
        for name in (kind, "plain")
    )
    for source, own, plain in zip(sources, found, wanted, strict=True):
        assert [each.tokens for each in own] == [each.tokens for each in plain]
        assert [each.score for each in own] == pytest.approx([t.score for t in plain], abs=1e-3)
        assert not {*model.vocabulary.frame.banned, *settings.get("avoid", [])} & {*own[0].tokens}
        rescored = full_pass(model, [source], [own[0].tokens]).sum()
        assert own[0].log_prob == pytest.approx(rescored, abs=1e-3)


@needs_kernels
@pytest.mark.parametrize("precision", ["int8", "bfloat16", "float32"])
def test_a_result_is_the_same_to_the_bit_whatever_shares_its_batch(precision, checkpoint):
    model = load_model(checkpoint("opus-mt"))
    sources, _ = encoded(model, 20)
    engine = Engine(model, EngineOptions(precision=precision, threads=3, device="cpu"))
    together = engine.run(jobs_for(model, sources, {}))
    assert together == [engine.run(jobs_for(model, [source], {}))[0] for source in sources]


@needs_kernels
@pytest.mark.parametrize("ending", ["single", "gate"])
def test_shortlists_change_little_but_the_work(ending, t5_small, monkeypatch):
    """On a real model, since a random one is as unsure of one word as of another."""
    network = Network(t5_small.model.network.config.replace(ending=EndingConfig(kind=ending)))
    network.load_state_dict(t5_small.model.network.state_dict(), strict=False, assign=True)
    model = Model("t5", network.eval(), t5_small.model.vocabulary)
    scorer, (sources, _) = SCORERS["fast"](model, "int8"), encoded(model, 8)
    whole, add = [], output.OutputLayer._add
    monkeypatch.setattr(
        output.OutputLayer,
        "_add",
        lambda *given: whole.extend([not len(given[-1])] * len(given[2])) or add(*given),
    )

    def search(sources, shortlist):
        whole.clear()
        planner = Planner(eos=1, max_length=25, decode=str, shortlist=shortlist)
        jobs = [planner.job(source, SearchOptions()) for source in sources]
        return [best for best, *_ in run_all(scorer, jobs, rows=99)]

    exact = search(sources, False)
    assert all(whole)
    quick = search(sources, True)
    assert np.mean(whole) < 0.2
    assert [one.score for one in quick] == pytest.approx([one.score for one in exact], abs=0.05)
    assert search(sources[2:3], True) == quick[2:3]


@pytest.mark.parametrize("kind", KINDS[::2])
def test_the_cache_holds_live_prefixes_and_not_all_that_were_ever_scored(kind, checkpoint):
    model = load_model(checkpoint("opus-mt"))
    scorer = SCORERS[kind](model)
    options = {"beam": 50, "rank": "none", "min_ratio": 9}
    run_all(scorer, jobs_for(model, encoded(model, 20)[0], options), rows=50)
    assert scorer._tree.capacity < 20 * 9 * 50 / 10


@pytest.mark.parametrize("kind", KINDS[::2])
def test_damaged_weights_are_reported(kind, checkpoint):
    model = load_model(checkpoint("opus-mt"))
    model.network.decoder.layers[0].feed_forward.up.weight.data[0, 0] = torch.nan
    with pytest.raises(ModelError, match="damaged"):
        stepwise(SCORERS[kind](model), *encoded(model))


def test_an_engine_works_on_after_a_job_fails(checkpoint):
    model = load_model(checkpoint("opus-mt"))
    engine = Engine(model, EngineOptions(threads=2))
    sources, _ = encoded(model)
    wanted = engine.run(jobs_for(model, sources, {}))
    with pytest.raises(ZeroDivisionError):
        engine.run(jobs_for(model, sources, {}), lambda number: 1 / 0)
    assert engine.run(jobs_for(model, sources, {})) == wanted

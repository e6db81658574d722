"""Context in both scorers, against the network's full pass."""

import dataclasses

import numpy as np
import pytest
import torch
from checkpoints import ENGLISH, GERMAN
from toy import run_all

from unabridged.engine.context import ContextScorer
from unabridged.engine.engine import Engine
from unabridged.engine.fast import FastScorer
from unabridged.engine.kernels import cpu
from unabridged.engine.options import EngineOptions
from unabridged.engine.packing import pack_network
from unabridged.engine.plain import PlainScorer
from unabridged.model import forced
from unabridged.model.config import ContextConfig
from unabridged.model.folder import load_model
from unabridged.search.driver import Job
from unabridged.search.forced import force
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner
from unabridged.search.scorer import Context
from unabridged.train.networks import add_context

KINDS = ["plain", "static", *(["fast"] if cpu.USABLE else [])]
CASES = [(method, kind) for method in ("encoder", "cache") for kind in KINDS[:2]]
CASES += [("memory", kind) for kind in KINDS]


def scorer_for(model, kind):
    network, frame = model.network, model.vocabulary.frame
    if kind == "fast":
        return FastScorer(model, pack_network(network, "float32"))
    return (ContextScorer if network.context else PlainScorer)(network, frame, kind == "static")


def with_part(folder, method, trained=True):
    model = load_model(folder, "en", "de")
    config = model.network.config.replace(context=ContextConfig(kind=method, slots=6))
    torch.manual_seed(0)
    network = add_context(model.network, config).eval()
    for weight in network.parameters():
        if weight.requires_grad and trained:
            weight.data = weight.data + 0.1 * torch.randn_like(weight)
    return dataclasses.replace(model, network=network)


def document(model):
    """Five pairs, with none, one or two before each."""
    vocabulary = model.vocabulary
    pairs = [
        (vocabulary.encode_source(source)[: 9 + n], vocabulary.encode_target(target)[: 13 - n])
        for n, (source, target) in enumerate(zip(ENGLISH[:5], GERMAN, strict=False))
    ]
    pasts = [(), tuple(pairs[:1]), tuple(pairs[:2]), (), tuple(pairs[2:4])]
    return *zip(*pairs, strict=True), pasts


@torch.no_grad()
def full_pass(model, sources, targets, pasts=None):
    rows = forced.force(model.network, model.vocabulary.frame, sources, targets, pasts)
    return forced.gold_log_probs(model.network, rows).numpy()


def stepwise(model, kind, sources, targets, contexts):
    scorer = scorer_for(model, kind)
    jobs = [Job(s, force(t), context=c) for s, t, c in zip(sources, targets, contexts, strict=True)]
    return np.concatenate([scores.token_log_probs for scores in run_all(scorer, jobs, rows=13)])


@pytest.mark.parametrize(("method", "kind"), CASES)
@pytest.mark.parametrize("family", ["t5", "opus-mt", "m2m-100"])
def test_steps_equal_the_full_pass(checkpoint, family, method, kind):
    model = with_part(checkpoint(family), method)
    sources, targets, pasts = document(model)
    expected = full_pass(model, sources, targets, pasts)
    found = stepwise(model, kind, sources, targets, map(Context, pasts))
    assert found == pytest.approx(expected, abs=2e-3)
    assert np.abs(expected - full_pass(model, sources, targets)).max() > 0.01


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", ["t5", "m2m-100"])
def test_joined_context_scores_the_end_of_the_joined_pair(checkpoint, family, kind):
    model = load_model(checkpoint(family), "en", "de")
    sources, targets, pasts = document(model)
    expected = []
    for source, target, past in zip(sources, targets, pasts, strict=True):
        joined = [[t for pair in (*past, (source, target)) for t in pair[side]] for side in (0, 1)]
        expected += list(full_pass(model, joined[:1], joined[1:])[-len(target) - 1 :])
    found = stepwise(model, kind, sources, targets, [Context(past, True) for past in pasts])
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("method", "kind"), CASES)
def test_search_scores_in_context_equal_forced_scores(checkpoint, method, kind):
    model = with_part(checkpoint("opus-mt"), method)
    sources, _, pasts = document(model)
    planner = Planner(eos=model.network.config.eos, max_length=40, decode=model.vocabulary.decode)
    options = SearchOptions(beam=3, max_gap=9, max_ratio=0.1)
    jobs = [
        planner.job(s, options, context=Context(p)) for s, p in zip(sources, pasts, strict=True)
    ]
    found = run_all(scorer_for(model, kind), jobs, rows=20)
    for source, past, (best,) in zip(sources, pasts, found, strict=True):
        expected = full_pass(model, [source], [best.tokens], [past]).sum()
        assert best.log_prob == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("method", ["encoder", "cache"])
def test_an_engine_leaves_the_kernels_for_a_context_part(checkpoint, method):
    model = with_part(checkpoint("t5"), method)
    sources, targets, pasts = document(model)
    jobs = [
        Job(s, force(t), context=Context(p))
        for s, t, p in zip(sources, targets, pasts, strict=True)
    ]
    scores = Engine(model, EngineOptions(device="cpu")).run(jobs)
    found = np.concatenate([each.token_log_probs for each in scores])
    assert found == pytest.approx(full_pass(model, sources, targets, pasts), abs=2e-3)


@pytest.mark.parametrize("method", ["encoder", "cache"])
def test_a_sentence_without_a_past_gets_the_base_model(checkpoint, method):
    base, model = load_model(checkpoint("t5"), "en", "de"), with_part(checkpoint("t5"), method)
    sources, targets, _ = document(base)
    found = full_pass(model, sources, targets, [()] * len(sources))
    assert found == pytest.approx(full_pass(base, sources, targets), abs=1e-5)


def test_segments_with_memory_equal_one_pass_over_the_whole(checkpoint):
    model = with_part(checkpoint("t5"), "memory")
    (source, *_), (first, second, third, *_), _ = document(model)
    start = model.vocabulary.frame.start
    whole = full_pass(model, [source], [[*first, *start, *second, *start, *third]])
    found = full_pass(model, [source], [third], [((source, first), (source, second))])
    assert found == pytest.approx(whole[-len(third) - 1 :], abs=1e-4)


def test_the_cache_averages_a_repeated_word_and_drops_the_stalest(checkpoint):
    cache = with_part(checkpoint("t5"), "cache").network.context
    words = [1, 2, 3, 4, 5, 6, 1, 7]
    states = torch.arange(1.0, 9)[:, None].expand(8, 4)
    values = cache.write(words, torch.ones(8, 4), states)[:, 1, 0]
    assert values.tolist() == [3, 4, 5, 6, (1 + 7) / 2, 8]

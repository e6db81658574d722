"""A GPU's results against those of the processor in float32. Skipped where there is none."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from checkpoints import ENGLISH, FAMILIES, GERMAN
from tokenizers import BertWordPieceTokenizer
from toy_training import RECURRENT, SMALL, make_job

from unabridged import Translator
from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import RunError
from unabridged.model.config import ContextConfig
from unabridged.model.folder import load_model
from unabridged.pipelines.fit import fit
from unabridged.quality.encoder import Encoder
from unabridged.search.driver import Job
from unabridged.search.forced import force
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import Context
from unabridged.train.networks import add_context

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

CPU = EngineOptions(device="cpu", precision="float32", threads=1)
GPU = CPU.replace(device="cuda")
SEARCHES = [
    {"beam": 1},
    {"beam": 5, "nbest": 3},
    {"beam": 70, "rank": "none", "min_ratio": 0.2},
    {"beam": 3, "rank": "gnmt", "coverage": 0.5, "max_rank": 3},
    {"search": "sample", "nbest": 3, "epsilon": 0.01},
    {"search": "exact", "min_ratio": 0.05, "budget": 300},
]


def encoded(model):
    vocabulary = model.vocabulary
    return [
        (
            vocabulary.encode_source(source)[: 6 + 2 * n],
            vocabulary.encode_target(target)[: 4 + 2 * n],
        )
        for n, (source, target) in enumerate(zip(ENGLISH[:20], GERMAN, strict=False))
    ]


def forced(engine, pairs, past=0):
    jobs = [
        Job(source, force(target), context=Context(tuple(pairs[max(0, n - past) : n])))
        for n, (source, target) in enumerate(pairs)
    ]
    return np.concatenate([scores.token_log_probs for scores in engine.run(jobs)])


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_in_each_precision(family, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    pairs = encoded(model)
    wanted = forced(Engine(model, CPU), pairs)
    assert forced(Engine(model, GPU), pairs) == pytest.approx(wanted, abs=1e-3)
    rounded = forced(Engine(model, GPU.replace(precision="bfloat16")), pairs)
    assert 1e-5 < np.abs(rounded - wanted).mean() < 0.1


@pytest.mark.parametrize("options", SEARCHES, ids=str)
def test_searches(options, checkpoint):
    model, found = load_model(checkpoint("nllb"), "en", "de"), []
    for engine in (Engine(model, CPU), Engine(model, GPU)):
        planner = dataclasses.replace(engine.planner, max_length=9)
        settings = {"options": SearchOptions(**options), "prefix": [9], "avoid": [20, 11, 150]}
        jobs = [planner.job(source, **settings) for source, _ in encoded(model)[:4]]
        found.append([[each.tokens for each in outputs] for outputs in engine.run(jobs)])
    assert found[0] == found[1]


@pytest.mark.parametrize("method", ["encoder", "cache", "memory"])
def test_context(method, checkpoint):
    model = load_model(checkpoint("t5"), "en", "de")
    torch.manual_seed(0)
    config = model.network.config.replace(context=ContextConfig(kind=method, slots=6))
    network = add_context(model.network, config).eval()
    for weight in network.parameters():
        weight.data = weight.data + 0.1 * weight.requires_grad * torch.randn_like(weight)
    model, pairs = dataclasses.replace(model, network=network), encoded(model)[:6]
    wanted = forced(Engine(model, CPU), pairs, past=2)
    assert forced(Engine(model, GPU), pairs, past=2) == pytest.approx(wanted, abs=2e-3)
    rounded = forced(Engine(model, GPU.replace(precision="bfloat16")), pairs, past=2)
    assert np.abs(rounded - wanted).mean() < 0.1


def test_graphs_are_captured_while_other_threads_use_the_gpu(checkpoint):
    """As in a server: engines come and go, share their callers, and an encoder runs beside them."""
    model, done = load_model(checkpoint("opus-mt")), threading.Event()
    pairs, shared = encoded(model), Engine(model, GPU)
    wanted = [forced(Engine(model, CPU), pairs[:count]) for count in range(1, 21)]

    def translate(number):
        engine = shared if number % 2 else Engine(model, GPU)
        return forced(engine, pairs[: number % 20 + 1])

    def allocate():
        size = 0
        while not done.wait(0.001):
            size = size % 500 + 1
            assert torch.ones(size << 14, device="cuda").mean().item() == pytest.approx(1)

    with ThreadPoolExecutor(7) as pool:
        other = pool.submit(allocate)
        try:
            found = list(pool.map(translate, range(60)))
        finally:
            done.set()
        other.result()
    for number, scores in enumerate(found):
        assert scores == pytest.approx(wanted[number % 20], abs=1e-3)


def test_an_engine_says_that_memory_ran_out_and_then_works_on(checkpoint):
    model = load_model(checkpoint("opus-mt"))
    engine, pairs = Engine(model, GPU), encoded(model)
    wanted = forced(engine, pairs)
    wide = SearchOptions(beam=2000, min_ratio=1, max_gap=1e9, max_lag=1e9)
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction(1e6 / total)
    try:
        with pytest.raises(RunError, match="GPU is out of memory"):
            engine.run([engine.planner.job(source, wide) for source, _ in pairs])
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert forced(engine, pairs) == pytest.approx(wanted, abs=1e-4)


def test_corrections_reach_the_captured_graphs(checkpoint, monkeypatch):
    monkeypatch.setattr("unabridged.translate.adapt.dynamic_evaluation._NONSENSE", 1e9)
    source, target, found = ENGLISH[0][:30], GERMAN[0][:30], []
    for device in ("cpu", "cuda"):
        translator = Translator.load(
            checkpoint("t5"), "en", "de", precision="float32", device=device
        )
        (before,) = translator.score([source], [target])
        translator.learn(source, target, rate=0.1)
        found.append(translator.score([source], [target])[0].log_prob - before.log_prob)
    assert found[1] == pytest.approx(found[0], abs=0.01)
    assert found[1] > 0.1


@pytest.mark.parametrize("arch", ["transformer", "lstm", "npmt"])
def test_a_model_trained_on_the_gpu_resumes_and_translates_anywhere(arch, tmp_path):
    options = (SMALL if arch == "transformer" else RECURRENT).replace(
        arch=arch, device="cuda", precision="auto", max_steps=300, save_seconds=0, dropout=0
    )
    job, steps = make_job(tmp_path), []

    def interrupt(progress, _share):
        steps.append(progress.step)
        if len(steps) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(job, options, interrupt)
    fit(job, options.replace(save_seconds=20), interrupt)
    assert steps == list(range(1, 301))
    for device in ("cpu", "cuda"):
        (found,) = Translator.load(job.output, device=device).translate(
            ["neun fünf eins"], bare=True
        )
        assert found.text == "nine five one"


def test_the_estimators_encoder(tmp_path):
    """Random weights in the small encoder's shape."""
    tokenizer = BertWordPieceTokenizer()
    tokenizer.train_from_iterator(ENGLISH + GERMAN, show_progress=False)
    tokenizer = BertWordPieceTokenizer(tokenizer.get_vocab())
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    config = transformers.BertConfig(vocab_size=250_037, hidden_size=384, intermediate_size=64)
    transformers.BertModel(config).save_pretrained(tmp_path)
    wanted, *others = (
        Encoder.load(str(tmp_path), options).encode(ENGLISH)
        for options in (CPU, GPU, GPU.replace(precision="bfloat16"))
    )
    for found, least in zip(others, (0.9999, 0.99), strict=True):
        for own, plain in zip(found, wanted, strict=True):
            assert (own.states * plain.states).sum(2).min() > least

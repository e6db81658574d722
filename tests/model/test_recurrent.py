"""The LSTM: its scorer against teacher forcing and enumeration, and the length probe."""

import itertools

import numpy as np
import pytest
import torch
from toy_training import RECURRENT, make_job

from unabridged import Translator
from unabridged.audit.lstm_probe import find_counters
from unabridged.engine.recurrent import RecurrentScorer
from unabridged.engine.scheduler import Scheduler
from unabridged.model.config import EndingConfig, RecurrentConfig
from unabridged.model.recurrent import RecurrentNetwork
from unabridged.model.vocabulary import Frame
from unabridged.pipelines.fit import fit
from unabridged.search.beam import beam
from unabridged.search.driver import Job
from unabridged.search.exact import exact
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking
from unabridged.train.data import Batch
from unabridged.train.likelihood import sentence_log_probs

FRAME = Frame(after=(0,), start=(4,), banned=(4,))


@pytest.mark.parametrize(("attention", "ending"), [(True, "multi"), (False, "single")])
@torch.no_grad()
def test_search_finds_what_enumeration_does(attention, ending):
    torch.manual_seed(0)
    sizes = {"source_vocabulary": 5, "target_vocabulary": 5, "eos": 0, "width": 8, "layers": 2}
    config = RecurrentConfig(**sizes, attention=attention, ending=EndingConfig(kind=ending))
    network = RecurrentNetwork(config).initialise().eval()
    for weight in network.parameters():
        weight *= 3
    outputs = [one for n in range(2, 5) for one in itertools.product((1, 2, 3), repeat=n)]
    sources, space = [[2], [3, 1, 2, 2]], Space(max_length=4, min_length=2)
    tasks = [
        Job(source, search(space, Ranking("none", 4), 1000)).alone()
        for source in sources
        for search in (beam, exact)
    ]
    found = Scheduler(lambda: RecurrentScorer(network, FRAME), 1, 10_000).run(tasks, lambda _: None)
    for number, (hypothesis,) in enumerate(found):
        batch = Batch(FRAME, [sources[number // 2]] * len(outputs), outputs)
        scores = sentence_log_probs(network, batch)
        assert hypothesis.tokens == outputs[scores.argmax()]
        assert hypothesis.log_prob == pytest.approx(float(scores.max()), abs=1e-4)


def test_the_probe_finds_a_planted_counter_and_nothing_in_noise():
    random = np.random.default_rng(0)
    noise = [random.normal(size=(random.integers(3, 12), 20)) for _ in range(200)]
    planted = [one + np.outer(np.arange(len(one)), np.eye(20)[7] * 3) for one in noise]
    found = find_counters(planted[:100], planted[100:], 2)
    assert found.units[0] == 7 and found.r_squared[0] > 0.95
    shuffled = [random.permutation(one.T, axis=1).T for one in noise]
    assert max(find_counters(shuffled[:100], shuffled[100:], 3).r_squared) < 0.02


@pytest.mark.parametrize("attention", [True, False])
def test_an_lstm_learns_and_only_one_without_attention_is_probed(tmp_path, command, attention):
    job = make_job(tmp_path)
    fit(job, RECURRENT.replace(arch="lstm", max_steps=200, attention=attention))
    assert Translator.load(job.output).translate(["neun eins"])[0].text == "nine one"
    files = ["--source", job.dev[0], "--target", job.dev[1], "--plot", tmp_path / "p.png"]
    ran = command("probe", "--model", job.output, *files, "--json", "--units", "3")
    if attention:
        assert ran.code == 2 and "--no-attention" in ran.err
    else:
        assert ran.records[0]["encoder"]["r_squared"][-1] > 0.5 and (tmp_path / "p.png").exists()

import dataclasses
import json
import time

import pytest
import torch
from checkpoints import ENGLISH, EXAMPLES, GERMAN
from toy_training import FRAME, make_job, make_network

from unabridged import Translator
from unabridged.corpus.sifting import ParallelFiles
from unabridged.engine.options import EngineOptions
from unabridged.model.config import EndingConfig
from unabridged.model.folder import load_model, save_model
from unabridged.model.forced import force, gold_log_probs
from unabridged.pipelines import repair_copying
from unabridged.pipelines.fit import fit
from unabridged.pipelines.repair_copying import without_copying
from unabridged.pipelines.repair_trials import EncodedPair, Trial
from unabridged.train.data import Batch
from unabridged.train.networks import rebuild
from unabridged.train.options import TrainOptions
from unabridged.train.repair import Copies, copying_loss, gate_of, sharpened, with_gate
from unabridged.train.repair_options import RepairOptions

NEWS = [EXAMPLES / "news.en", EXAMPLES / "news.de"]
FILES = ["--train", *NEWS, "--dev", *NEWS]


@torch.no_grad()
def distributions(model, network):
    vocabulary = model.vocabulary
    pair = [vocabulary.encode_source(ENGLISH[0])], [vocabulary.encode_target(GERMAN[0])]
    rows = force(network, vocabulary.frame, *pair)
    return rows, network.log_probs(rows.states, rows.lengths, rows.source_lengths)


def test_the_gate_changes_the_chance_of_stopping_and_nothing_else(checkpoint):
    model = load_model(checkpoint("opus-mt"))
    gated = with_gate(model.network, 1.0)
    (rows, before), (_, after) = (distributions(model, each) for each in (model.network, gated))
    paid = gate_of(gated).log_open(rows.lengths, rows.source_lengths).detach()
    before[:, model.network.config.eos] += paid
    torch.testing.assert_close(after, before)
    assert paid[0] < -10 < -0.1 < paid[-1]


@pytest.mark.parametrize("family", ["opus-mt", "t5", "mbart-50"])
def test_sharpening_divides_the_logits_and_spares_the_original(family, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    _, after = distributions(model, sharpened(model.network, 0.5))
    _, before = distributions(model, model.network)
    torch.testing.assert_close(after, (2 * before).log_softmax(1), atol=1e-4, rtol=0)


def test_a_trial_names_its_faults():
    sound = Trial(0.7, 100, 0.0, 0.01, 0.0, 0.97, 21.5, 22.0)
    assert sound.faults == []
    assert dataclasses.replace(sound, copy_ratio=0.04, bleu=20).faults == ["copies", "lost BLEU"]


def test_a_repaired_model_stops_preferring_nothing_on_other_lines(command, numbers_model, tmp_path):
    """Flattened logits do to a model what label smoothing does."""
    model, job = load_model(numbers_model), make_job(tmp_path)
    save_model(dataclasses.replace(model, network=sharpened(model.network, 3)), tmp_path / "old")
    files = ["--train", *job.train, "--dev", *job.train, "--train-lines", 30]
    quick = ["--beam", 4, "--dev-lines", 3, "--temperature", 1, "-o", tmp_path / "new"]
    assert command("repair", "--model", tmp_path / "old", *files, *quick).code == 0
    sources, references = zip(*ParallelFiles(*job.dev), strict=True)

    def short(name):
        found = Translator.load(tmp_path / name).translate(sources, bare=True, rank="none", beam=8)
        return sum(2 * len(a.text) < len(b) for a, b in zip(found, references, strict=True))

    assert short("new") == 0 and short("old") > 5
    assert load_model(tmp_path / "new").notes["repair"]["from"] == str(tmp_path / "old")
    again = command("repair", "--model", tmp_path / "new", *FILES, "-o", tmp_path / "twice")
    assert again.code == 2
    assert "already repaired" in again.err


def test_only_copied_tokens_that_the_translation_lacks_are_penalised():
    network, sources, targets = make_network(), [[4, 5, 6], [7, 8]], [[9, 5], [10, 11, 12]]
    loss = copying_loss(network, Copies(Batch(FRAME, sources, targets), sources))
    with torch.no_grad():
        right, copied = (
            gold_log_probs(network, force(network, FRAME, sources, side))
            for side in (targets, sources)
        )
    wanted = -right.sum() - (1 - copied[[0, 2, 4, 5]].exp()).log().sum()
    assert (loss.total.item(), loss.count) == (pytest.approx(wanted.item(), abs=1e-4), 7)


def test_a_model_that_copies_is_trained_out_of_it_and_another_is_left_alone(
    numbers_model, tmp_path, monkeypatch
):
    tuning = repair_copying._TUNING.replace(learning_rate=0.01)  # the model is tiny
    monkeypatch.setattr(repair_copying, "_TUNING", tuning)
    job, sound = make_job(tmp_path), load_model(numbers_model)
    copying = {"train": (job.train[0],) * 2, "dev": (job.dev[0],) * 2, "init": str(numbers_model)}
    habit = TrainOptions(max_steps=40, batch_tokens=256, learning_rate=0.02, parts=1, threads=1)
    fit(dataclasses.replace(job, **copying), habit)
    model, vocabulary = load_model(job.output), sound.vocabulary
    pairs = [
        EncodedPair(a, b, vocabulary.encode_source(a), vocabulary.encode_target(b))
        for a, b in ParallelFiles(*job.train)
    ]

    def repaired(model):
        options, engine = RepairOptions(copy_steps=20), EngineOptions(threads=1)
        return without_copying(model, pairs, options, engine, time.monotonic() + 600)

    @torch.no_grad()
    def copy_log_prob(model):
        tokens = [vocabulary.encode_source("neun fünf eins")]
        forced = force(model.network, vocabulary.frame, tokens, tokens)
        return gold_log_probs(model.network, forced).sum()

    before = copy_log_prob(model)
    assert copy_log_prob(repaired(model)) < before - 1
    assert copy_log_prob(model) == before
    assert repaired(sound) is sound


def test_a_hopeless_model_is_written_with_a_warning(command, checkpoint, tmp_path):
    model = load_model(checkpoint("opus-mt"))
    config = model.network.config.replace(ending=EndingConfig(kind="multi"))
    save_model(dataclasses.replace(model, network=rebuild(model.network, config)), tmp_path / "old")
    quick = ["--beam", 4, "--dev-lines", 4, "-o", tmp_path / "new"]
    ran = command("repair", "--model", tmp_path / "old", *FILES, *quick)
    assert ran.code == 0
    assert "warning: the check still found" in ran.err
    stored = json.loads((tmp_path / "new" / "unabridged.json").read_text())
    assert stored["network"]["ending"]["kind"] == "multi"
    assert [trial["temperature"] for trial in stored["notes"]["repair"]["trials"]] == [
        0.7,
        0.5,
        0.4,
    ]


def test_blank_files_are_refused(command, checkpoint, tmp_path):
    (tmp_path / "blank").write_text("\n\n")
    files = ["--train", tmp_path / "blank", tmp_path / "blank", "--dev", *NEWS]
    ran = command("repair", "--model", checkpoint("opus-mt"), *files, "-o", tmp_path / "new")
    assert (ran.code, "blank has an empty side" in ran.err) == (2, True)
    assert not (tmp_path / "new").exists()

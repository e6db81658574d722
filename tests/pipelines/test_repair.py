import dataclasses
import json

import pytest
import torch
from checkpoints import ENGLISH, EXAMPLES, GERMAN, T5_SMALL
from running import T5_PAIR

from unabridged import Translator
from unabridged.model.config import EndingConfig
from unabridged.model.folder import load_model
from unabridged.model.forced import force
from unabridged.pipelines.repair_trials import Trial
from unabridged.train.networks import rebuild
from unabridged.train.repair import gate_of, sharpened, with_gate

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


def test_a_repaired_model_stops_preferring_nothing_on_other_lines(command, t5_small, tmp_path):
    for name, lines in (("en", ENGLISH), ("de", GERMAN)):
        (tmp_path / name).write_text("\n".join(lines[:10]), encoding="utf-8")
    files = [tmp_path / "en", tmp_path / "de"]
    quick = ["--beam", 4, "--dev-lines", 3, "--temperature", 1, "-o", tmp_path / "new"]
    assert command("repair", *T5_PAIR, "--train", *files, "--dev", *files, *quick).code == 0

    def faults(translator):
        found = translator.translate(ENGLISH[10:], bare=True, rank="none", beam=8)
        return sum(bool({"empty", "short"} & {*each.flags}) for each in found)

    repaired = Translator.load(tmp_path / "new")
    assert faults(repaired) == 0 < faults(t5_small)
    assert repaired.model.notes["repair"]["from"] == T5_SMALL
    again = command("repair", "--model", tmp_path / "new", *FILES, "-o", tmp_path / "twice")
    assert again.code == 2
    assert "already repaired" in again.err


def test_a_hopeless_model_is_written_with_a_warning(command, checkpoint, tmp_path):
    from unabridged.model.folder import save_model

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

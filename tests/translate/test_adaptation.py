"""Learning from corrections."""

import hashlib
import zlib
from pathlib import Path

import pytest
import torch
from checkpoints import ENGLISH, GERMAN

from unabridged import InputError, Translator
from unabridged.engine.kernels import cpu
from unabridged.translate.adapt import kfac
from unabridged.translate.adapt.compact import compact, expand

STORED = Path(__file__).parents[1] / "model" / "stored"
SOURCE, POST_EDIT = "The customer paid the invoice.", "Der Kunde hat die Faktura bezahlt."


@pytest.fixture
def translator(t5_small):
    yield t5_small
    t5_small.reset()


def log_prob(translator, source=SOURCE, target=POST_EDIT):
    return translator.score([source], [target])[0].log_prob


def test_corrections_carry_over_to_other_sentences_until_reset(translator):
    other = "Where is my invoice?"
    before, fingerprint = translator.translate([other]), translator.model.fingerprint()
    assert "Faktura" not in before[0].text
    translator.learn(SOURCE, POST_EDIT)
    translator.learn("We will send you an invoice.", "Wir senden Ihnen eine Faktura.")
    translator.learn("This invoice is wrong.", "Diese Faktura ist falsch.")
    found, reused = translator.translate([other, SOURCE])
    assert ("Faktura" in found.text, found.match) == (True, 0)
    assert (reused.text, reused.match) == (POST_EDIT, 1)
    assert translator.model.fingerprint() == fingerprint
    translator.reset()
    assert translator.translate([other]) == before
    assert not len(translator.memory)


def test_nonsense_and_a_rate_of_zero_move_nothing(translator):
    before = log_prob(translator)
    translator.learn(SOURCE, "xq zzv blorf Käse 77 wumpa ghjk lila trrr Oktober pfui")
    translator.learn(SOURCE, "")
    translator.learn("Hello {name}, welcome.", "Hallo, willkommen.")
    translator.learn(SOURCE, POST_EDIT, rate=0)
    assert log_prob(translator) == before


@pytest.mark.parametrize("family", ["t5", "opus-mt", "mbart-50"])
def test_both_engines_learn_alike_and_leave_the_files_alone(checkpoint, family, monkeypatch):
    def digests():
        return [hashlib.md5(path.read_bytes()).digest() for path in sorted(folder.iterdir())]

    folder, found = checkpoint(family), []
    files = digests()
    monkeypatch.setattr("unabridged.translate.adapt.dynamic_evaluation._NONSENSE", 1e9)
    for usable in {cpu.USABLE, False}:
        monkeypatch.setattr(cpu, "USABLE", usable)
        translator = Translator.load(folder, "en", "de", precision="float32")
        costs = [log_prob(translator, ENGLISH[0][:30], GERMAN[0][:30])]
        for _ in range(2):
            translator.learn(ENGLISH[0][:30], GERMAN[0][:30], rate=0.1)
            costs.append(log_prob(translator, ENGLISH[0][:30], GERMAN[0][:30]))
        assert costs[0] < costs[1] < costs[2]
        found.append(costs)
    assert found[0] == pytest.approx(found[-1], abs=0.01)
    assert digests() == files


def test_a_restored_adaptation_is_small_and_goes_on_as_if_never_stopped(translator, tmp_path):
    second, base = ("This invoice is wrong.", "Diese Faktura ist falsch."), log_prob(translator)
    translator.learn(SOURCE, POST_EDIT)
    translator.save_adaptation(tmp_path / "learned")
    assert (tmp_path / "learned").stat().st_size < 30e6
    translator.learn(*second)
    expected = log_prob(translator)
    translator.reset()
    translator.load_adaptation(tmp_path / "learned")
    translator.learn(*second)
    assert log_prob(translator) - base == pytest.approx(expected - base, rel=0.002)
    assert list(translator.memory.pairs()) == [(SOURCE, POST_EDIT), second]


@pytest.mark.parametrize("sentences", [0, 1, 300])
def test_a_compact_matrix_takes_the_steps_of_the_whole_one(sentences):
    """Inputs share a strong direction, as a network's do. The inverse is tiny along it."""
    torch.manual_seed(0)
    base, common = torch.randn(8, 64), 10 * torch.randn(64)
    matrix = kfac.Adapted.of(base, 32)

    def sentence():
        return common + torch.randn(5, 64), torch.randn(5, 8) * torch.logspace(-4, -2, 8)

    for _ in range(sentences):
        matrix.step(base, matrix.direction(*sentence()), 1)
    restored, further = expand(compact(matrix, base), kfac.Adapted.of(base, 32)), sentence()
    assert (restored.weight - matrix.weight).norm() <= 0.02 * (matrix.weight - base).norm()
    ours, exact = restored.direction(*further), matrix.direction(*further)
    for side in (0, 1):
        assert (ours[side] - exact[side]).norm() < 0.06 * exact[side].norm()


@pytest.mark.parametrize("size", [63, 65, 10**7])
def test_levels_that_unpack_to_another_size_are_refused(size):
    base = torch.zeros(8, 8)
    matrix = kfac.Adapted.of(base, 8)
    coded = torch.frombuffer(bytearray(zlib.compress(bytes(size), 1)), dtype=torch.uint8)
    with pytest.raises(ValueError, match=r"^$"):
        expand(compact(matrix, base) | {"change": coded}, matrix)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_adaptation_opens_for_its_own_model_only(version, translator, tmp_path):
    own, stored = Translator.load(STORED / "format-1"), STORED / f"adaptation-{version}.safetensors"
    before = log_prob(own, "eins zwei", "one two")
    own.load_adaptation(stored)
    assert own.translate(["eins zwei"])[0].text == "one two"
    assert log_prob(own, "eins zwei", "one two") > before
    with pytest.raises(InputError, match="adapts other weights"):
        translator.load_adaptation(stored)
    (tmp_path / "cut").write_bytes(stored.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        own.load_adaptation(tmp_path / "cut")


def test_the_command_learns_from_a_line_only_after_translating_it(command, numbers_model, tmp_path):
    source, edits, edit = tmp_path / "in.txt", tmp_path / "edits.txt", "nine five two"
    source.write_text("neun fünf eins\n\nneun fünf eins\n")
    edits.write_text(f"{edit}\n\n\n")
    words = ["translate", source, "--model", numbers_model, "--precision", "float32"]
    saving = ["--save-memory", tmp_path / "m.tmx", "--save-adaptation", tmp_path / "a"]
    static = command(*words).out.splitlines()
    learning = command(*words, "--learn-from", edits, *saving).out.splitlines()
    assert learning == [static[0], "", edit] != static
    for flag, name in (("--memory", "m.tmx"), ("--adaptation", "a")):
        first = command(*words, flag, tmp_path / name, "--json").records[0]
        assert (first["translation"], first["match"]) == (edit, 1)

    first, _, again = command(*words, "--learn-from-output", "--json").records
    assert again["log_prob"] > first["log_prob"]
    edits.write_text("one line\n")
    ran = command(*words, "--learn-from", edits)
    assert (ran.code, ran.out) == (2, "")
    assert "has 3 lines but" in ran.err


def test_the_running_inverse_equals_inverting_afresh(monkeypatch):
    monkeypatch.setattr(kfac, "_DECAY", 0)
    torch.manual_seed(0)
    base, inputs = torch.randn(2, 6), torch.randn(40, 6)
    matrix = kfac.Adapted.of(base, 3)
    for some in inputs.split(8):
        matrix.direction(some, torch.randn(8, 2))
    for block, own in zip(matrix.inverse, inputs.split(3, dim=1), strict=True):
        expected = (torch.eye(3) / matrix.counts[1] + own.T @ own).inverse()
        assert block.numpy() == pytest.approx(expected.numpy(), abs=1e-6)

"""Back-translation, alone and in rounds."""

import json
import re
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from toy_training import LEARNER, SMALL, flags, make_job, write_numbers

from unabridged import Translation, Translator
from unabridged.pipelines.back_translation import back_translate
from unabridged.pipelines.job import MonoJob, named_pair
from unabridged.pipelines.rounds import fit_mono
from unabridged.pipelines.stages import Stages
from unabridged.translate import shards
from unabridged.translate.options import TranslateOptions

LONG = "This line is long enough for its length to be judged."


def reverse_model(answers, asked):
    def translate_inputs(inputs, *_):
        asked.extend(one.text for one in inputs)
        return [answers[one.text] for one in inputs]

    return SimpleNamespace(translate_inputs=translate_inputs, fingerprint=lambda: "")


def test_faulty_pairs_are_dropped_and_a_killed_run_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PART_LINES", 2)
    answers = {
        " Kept  as it is. ": Translation("Bleibt."),
        "": Translation(""),
        "Gone.": Translation(" "),
        LONG: Translation("Kurz.", flags=("short",)),
        "Brief.": Translation(LONG),
    }
    (tmp_path / "text").write_text("".join(line + "\n" for line in answers))
    outputs, asked = (tmp_path / "source", tmp_path / "target"), []
    job = tmp_path / "text", outputs, TranslateOptions()
    with pytest.raises(KeyError):
        back_translate(reverse_model(dict([*answers.items()][:3]), []), *job)
    assert not outputs[0].exists()

    account = back_translate(reverse_model(answers, asked), *job)
    assert asked == [*answers][2:]
    assert account.dropped == {"blank": 1, "empty": 1, "short": 1, "long": 1}
    assert [path.read_text() for path in outputs] == ["Bleibt.\n", " Kept  as it is. \n"]


@pytest.fixture
def scarce(tmp_path):
    """Twelve pairs, and 400 lines of each language."""
    dev = make_job(tmp_path).dev
    train = tuple(write_numbers(tmp_path / f"few.{code}", 12, 1) for code in ("de", "en"))
    mono = write_numbers(tmp_path / "mono.de", 400, 2), write_numbers(tmp_path / "mono.en", 400, 3)
    source, target = named_pair("de", "en")
    return MonoJob(
        source=source, target=target, mono=mono, train=train, dev=dev, output=tmp_path / "m"
    )


def words(job, *more):
    files = ["--train", *job.train, "--dev", *job.dev, "-o", job.output]
    return ["train", "--from", "de", "--to", "en", *files, *more]


def notes(folder):
    return json.loads((folder / "unabridged.json").read_text())["notes"]


def test_back_translation_beats_the_pairs_alone(scarce, command):
    run = flags(LEARNER.replace(max_steps=150))
    command(*words(scarce, *run))
    alone = notes(scarce.output)["dev_bleu"]
    assert command(*words(scarce, *run, "--mono", "-", scarce.mono[1], "--overwrite")).code == 0
    assert notes(scarce.output)["dev_bleu"] > alone + 30
    learned = next(scarce.output.parent.glob("m.training/rounds/*.1.target")).read_text()
    assert not set(learned.splitlines()) & set(scarce.dev[1].read_text().splitlines())


def test_the_commands_can_be_run_one_by_one(scarce, command, tmp_path):
    reverse = ["--train", *scarce.train[::-1], "--dev", *scarce.dev[::-1], "-o", tmp_path / "r"]
    command("train", "--arch", "phrase", "--from", "en", "--to", "de", *reverse)
    made = tmp_path / "made.de.gz", tmp_path / "made.en"
    ran = command("back-translate", scarce.mono[1], "--model", tmp_path / "r", "-o", *made)
    assert "kept 400 of 400" in ran.err and made[1].read_text() == scarce.mono[1].read_text()
    ran = command(*words(scarce, *flags(SMALL), "--max-steps=1", "--synthetic", *made))
    assert "on 412 pairs" in ran.err
    ran = command("back-translate", made[1], "--model", tmp_path / "r", "-o", *made)
    assert ran.code == 2 and "overwritten" in ran.err


def test_rounds_follow_pretraining_and_resume_where_they_stopped(scarce):
    options = LEARNER.replace(max_steps=40, rounds=2, pretrain="mass", synthesis="noise")
    options, stages = options.replace(round_lines=100), []

    def bar(label):
        stages.append(label)
        if stages.count("round-2") == 1 and label == "round-2":
            raise KeyboardInterrupt
        return nullcontext(lambda _: None)

    with pytest.raises(KeyboardInterrupt):
        fit_mono(scarce, options, bar)
    rounds = fit_mono(scarce, options, bar)
    trained = [stage for stage in stages if " " not in stage]
    assert trained == ["teacher", "teacher-reverse", "mass", "round-1", "round-2", "round-2"]
    assert notes(rounds / "round-1")["init"] == str(rounds / "mass")
    assert Translator.load(rounds / "round-1", "en", "de").target.code == "de"
    first, second = (next(rounds.glob(f"*.de.{n}.target")).read_text().splitlines() for n in (1, 2))
    assert len(first) <= 100 and set(second) - set(first)


def test_mass_goes_on_masking_the_target_language_beside_the_pairs(scarce, monkeypatch):
    jobs, network = [], Stages.network
    monkeypatch.setattr(Stages, "network", lambda *own: jobs.append(own[1]) or network(*own))
    fit_mono(scarce, LEARNER.replace(max_steps=1, rounds=0, pretrain="mass"))
    last = jobs[-1]
    assert (last.kind, last.init) == ("real", str(jobs[0].output))
    assert [(text.kind, text.target.code) for text in last.also] == [("masked", "en")]


def test_other_network_options_keep_the_teachers_work(scarce, command):
    run = words(scarce, *flags(SMALL), "--mono", "-", scarce.mono[1], "--max-steps", "1")
    assert command(*run, "--heads", "5").code == 2
    for steps in (1, 2):
        ran = command(*run, "--max-steps", steps)
        assert "teacher" not in ran.err and notes(scarce.output)["steps"] == steps

    rounds = scarce.output.with_name("m.training") / "rounds"
    for own in (["--init", scarce.output], ["--teacher", rounds / "teacher-reverse"]):
        assert re.search("an input too|holds the input", command(*run, *own).err)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--rounds", "2"], "--rounds needs --mono"),
        (["--mono", "-", "MONO", "--pretrain", "mass"], "in both languages"),
        (["--mono", "-", "MONO", "--rounds", "0"], "raise it"),
        (["--mono", "-", "MONO", "--arch", "phrase", "--eos", "multi"], "for a neural model"),
        (["--mono", "-", "FEW"], "lines to learn from"),
        (["--mono", "-", "missing"], "cannot read missing"),
    ],
)
def test_contradictions_are_refused(scarce, command, more, message):
    files = {"MONO": scarce.mono[1], "FEW": scarce.train[1]}
    ran = command(*words(scarce, *(files.get(word, word) for word in more)))
    assert ran.code == 2 and message in ran.err

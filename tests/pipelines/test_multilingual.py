"""Several pairs in one model, and translating through a third language."""

from dataclasses import replace

import pytest
from toy_training import LEARNER, SMALL, flags, make_job, write_numbers

from unabridged import ConfigError, ModelError, Translator
from unabridged.model.folder import load_model
from unabridged.pipelines.fit import fit
from unabridged.pipelines.job import Text, TrainingJob
from unabridged.serve.pairs import find_pairs
from unabridged.text.languages import Language
from unabridged.train.options import TrainOptions


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    files = tuple(write_numbers(folder / f"more.{code}", 300, 1) for code in ("fr", "en"))
    job = replace(make_job(folder), also=(Text(Language("fr"), Language("en"), files),))
    fit(
        job,
        LEARNER.replace(max_steps=400, validate_every=400, both_ways=True, vocabulary=150),
    )
    return job


def test_the_tag_alone_chooses_the_language(job):
    def translate(text, *pair):
        return Translator.load(job.output, *pair).translate([text], bare=True)[0].text

    assert translate("neun eins drei") == "nine one three"
    assert translate("nine one three", "en", "de") == "neun eins drei"
    assert translate("nine one three", "en", "fr") == "neuf un trois"
    assert translate("neun eins drei", "de", "fr") == "neuf un trois"
    with pytest.raises(ModelError, match="does not translate from cs; it has de, en, fr"):
        translate("devět", "cs", "en")


def test_only_an_untrained_pair_is_held_to_its_targets_subwords(job, tmp_path):
    def bans(model, source):
        vocabulary = load_model(model, source, "fr").vocabulary
        return [
            vocabulary.encode_target(w)[0] in vocabulary.frame.banned for w in ("drei", "trois")
        ]

    assert bans(job.output, "de") == [True, False] and bans(job.output, "en") == [False, False]
    files = tuple(write_numbers(tmp_path / f"few.{code}", 20) for code in ("de", "fr"))
    pair = {"source": "de", "target": "fr", "train": files, "dev": files}
    tuning = TrainingJob(**pair, output=tmp_path / "tuned", init=str(job.output))
    fit(tuning, TrainOptions(max_steps=1, batch_tokens=100, threads=1))
    assert bans(tuning.output, "de") == [False, False]


def test_a_server_offers_every_pair(job):
    offers = find_pairs([str(job.output)], [], [])
    assert offers.first == ("de", "en") and len(offers.by_pair) == 6


def test_a_pivot_joins_two_steps(job, command, tmp_path):
    (tmp_path / "in").write_text("neun eins drei\n\n")
    pair = ["--model", job.output, "--from", "de", "--to", "fr"]
    found = command("translate", tmp_path / "in", *pair, "--via", "en", "--json").records
    assert [record["translation"] for record in found] == ["neuf un trois", ""]
    steps = [("de", "en", "neun eins drei"), ("en", "fr", "nine one three")]
    scores = [
        Translator.load(job.output, a, b).translate([text])[0].log_prob for a, b, text in steps
    ]
    assert found[0]["log_prob"] == pytest.approx(sum(scores))

    (tmp_path / "in.html").write_text("<p>neun <b>eins</b> drei</p>")
    command("translate", tmp_path / "in.html", *pair, "--via", "en", "-o", tmp_path / "out.html")
    assert "<p>neuf <b>un</b> trois</p>" in (tmp_path / "out.html").read_text()

    pivot = Translator.load(job.output, "de", "fr", via="en")
    pivot.learn("zwei", "2")
    assert pivot.translate(["zwei"])[0].text == "2"
    with pytest.raises(ConfigError, match="third language"):
        Translator.load(job.output, "de", "fr", via="fr")


def test_the_command_reads_other_pairs(job, command, tmp_path):
    french, english = job.also[0].files
    words = ["train", "--from", "de", "--to", "en", "--train", *job.train, "--dev", *job.dev]
    words += ["-o", tmp_path / "m", *flags(SMALL), "--max-steps", "1", "--source-embedding", "sde"]
    assert "on 900 pairs" in command(*words, "--also", f"FR:{french}, en:{english}").err
    frames = {Translator.load(tmp_path / "m", code).model.vocabulary.frame for code in ("de", "fr")}
    assert len(frames) == 2
    ran = command(*words, "--also", french)
    assert ran.code == 2 and "fr:train.fr,en:train.en" in ran.err

"""A network with a phrase-based model at its side. The network's outputs are scripted."""

import phrase_toy
import pytest

from unabridged import ConfigError, ModelError, Translator
from unabridged.translate.backends.base import Draft
from unabridged.translate.hybrid import tune_rescoring
from unabridged.translate.options import HybridOptions, TranslateOptions

SOURCE, TARGET = "Der Hund hat der rote Ball gefunden.", "The dog has found the red ball."


@pytest.fixture
def scripted(checkpoint):
    """Gives a translator whose searches find `outputs(source)`, each a little below the last."""

    def make(outputs):
        def search(query):
            yield from ()
            texts = outputs(query.source)[: query.options.nbest]
            return [Draft(text, -1 - rank, -1 - rank / 100) for rank, text in enumerate(texts)]

        translator = Translator.load(checkpoint("m2m-100"), "de", "en", threads=1)
        translator.backend.search = search
        return translator

    return make


def test_the_fallback_takes_only_the_sentences_that_stay_flagged(scripted, folder):
    good = "The hound, the sphere."
    translator = scripted(lambda source: ["The dog." if "rote" in source else good])
    line = f"Der Hund, der Ball. {SOURCE}"
    assert translator.translate([line])[0].flags == ("short",)
    before = translator.fingerprint()
    translator.load_fallback(folder)
    mixed, sound = translator.translate([line, "Der Hund, der Ball."])
    assert (mixed.text, mixed.flags) == (f"{good} {TARGET}", ("fallback",))
    assert (sound.text, sound.flags) == (good, ())
    assert translator.translate([SOURCE], bare=True)[0].text == "The dog."
    assert translator.fingerprint() != before


def test_a_fallback_that_is_no_better_is_not_used(scripted, folder):
    translator = scripted(lambda _: ["We rest."])
    translator.load_fallback(folder)
    [found] = translator.translate(["wir sind heute im haus und lesen"])
    assert (found.text, found.flags) == ("We rest.", ("short",))


@pytest.mark.parametrize(
    ("weights", "worse"),
    [
        ((1, 0, 0, 0), "The cat has found the red ball."),
        ((0, 1, 0, 0), "The dog has found the ball."),
        ((0, 0, 1, 0), "The dog has found the ball red."),
        ((0, 0, 0, 1), "The dog has found the ball."),
    ],
)
def test_each_feature_of_rescoring_mends_its_fault(scripted, folder, weights, worse):
    translator = scripted(lambda _: [worse, TARGET])
    assert translator.translate([SOURCE])[0].text == worse
    translator.load_rescorer(folder, weights)
    [found] = translator.translate([SOURCE])
    assert (found.text, found.log_prob, found.alternatives) == (TARGET, -2, ())
    translator.load_rescorer(folder, (0, 0, 0, 0))
    assert translator.translate([SOURCE])[0].text == worse


def test_tuning_learns_even_weights_that_go_against_the_defaults(scripted, folder):
    pairs = dict(phrase_toy.pairs(150, seed=4))
    translator = scripted(lambda source: [pairs[source], pairs[source].replace(" the", "")])
    wanted = [(source, target.replace(" the", "")) for source, target in pairs.items()]
    tuned = tune_rescoring(translator, str(folder), wanted, TranslateOptions())
    assert tuned.bleu_before < 80 and tuned.bleu_after == pytest.approx(100)
    translator.load_rescorer(folder, tuned.weights)
    assert [one.text for one in translator.translate(pairs)] == [target for _, target in wanted]


def test_the_commands_fit_together(command, checkpoint, folder, tmp_path):
    source, target = phrase_toy.write(tmp_path, "dev", [(SOURCE, TARGET)])
    model = "--model", checkpoint("m2m-100"), "--from", "de", "--to", "en", "--threads", 1
    tuned = command("tune", *model, "--source", source, "--reference", target, "--rescore", folder)
    assert "--rescore-weights" in tuned.out
    ran = command("translate", source, *model, *tuned.out.split(), "--fallback", folder, "--json")
    assert (ran.records[0]["translation"], ran.records[0]["flags"]) == (TARGET, ["fallback"])


def test_refusals(scripted, checkpoint, folder):
    translator = scripted(lambda _: [TARGET])
    with pytest.raises(ModelError, match="not a phrase-based model"):
        translator.load_fallback(checkpoint("m2m-100"))
    with pytest.raises(ModelError, match="German to English only"):
        Translator.load(checkpoint("m2m-100"), "en", "de", threads=1).load_rescorer(folder)
    with pytest.raises(ConfigError, match="four weights"):
        translator.load_rescorer(folder, (1, 2))
    with pytest.raises(ConfigError, match="needs --rescore"):
        HybridOptions(rescore_weights=(1, 1, 1, 1))
    translator.load_rescorer(folder)
    with pytest.raises(ConfigError, match="needs beam search"):
        translator.translate([SOURCE], search="greedy")

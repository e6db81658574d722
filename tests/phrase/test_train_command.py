import json
import shutil
import subprocess
import sys

import numpy as np
import phrase_toy
import pytest

from unabridged import ModelError, Translator
from unabridged.phrase.arrays import Rows
from unabridged.phrase.folder import fingerprint, load_phrase_model, save_phrase_model
from unabridged.phrase.lm.kneser_ney import estimate
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.table import PhraseTable
from unabridged.phrase.words.side import Side
from unabridged.text.languages import Language

SOURCE, TARGET = "Der Hund hat der rote Ball gefunden.", "The dog has found the red ball."


@pytest.fixture
def train(command, corpus, tmp_path):
    def run(*more, text=corpus[0], dev=corpus[1], pair=("de", "en"), arch="phrase"):
        languages = "--from", pair[0], "--to", pair[1]
        files = "--train", *text, "--dev", *dev, "-o", tmp_path / "model"
        return command("train", "--arch", arch, *languages, *files, *more)

    return run


def test_from_text_to_a_model_that_translates_unseen_sentences(train, command, tmp_path, folder):
    ran = train("--threads", 2)
    assert ran.code == 0 and "dev BLEU" in ran.err and not ran.out
    source, target = phrase_toy.write(tmp_path, "test", phrase_toy.pairs(30, seed=2))
    assert command("translate", source, "--model", tmp_path / "model").out == target.read_text()
    models = load_phrase_model(tmp_path / "model"), load_phrase_model(folder)
    assert fingerprint(models[0]) == fingerprint(models[1])


def test_tables_are_mapped_and_torch_is_not_loaded(folder):
    model = load_phrase_model(folder)
    for array in (model.table.scores, model.language_model.ngrams.words):
        assert isinstance(array.base, np.memmap)
    code = (
        "import sys; from unabridged import Translator; "
        f"[found] = Translator.load(sys.argv[1]).translate([{SOURCE!r}]); "
        "print(found.text, 'torch' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, folder], text=True)
        == f"{TARGET} False\n"
    )


def test_with_no_time_there_is_still_a_model(train, tmp_path):
    ran = train("--max-minutes", 1e-6)
    assert ran.code == 0 and "no time to tune" in ran.err
    assert "dog" in Translator.load(tmp_path / "model").translate([SOURCE])[0].text


def test_chinese_and_japanese(train, tmp_path):
    nouns = {"猫": "ねこ", "朋友": "友達", "咖啡": "コーヒー", "老师": "先生"}
    rows = [(f"{a}喜欢{b}。", f"{nouns[a]}は{nouns[b]}が好きです。") for a in nouns for b in nouns]
    words = [(f"{zh}。", f"{ja}。") for zh, ja in nouns.items()]
    words += [(f"喜欢{zh}。", f"{ja}が好きです。") for zh, ja in nouns.items()] + [
        ("喜欢", "好きです")
    ]
    files = phrase_toy.write(tmp_path, "text", (rows[:6] + rows[7:] + words) * 30)
    dev = phrase_toy.write(tmp_path, "dev", rows[:6])
    assert train(text=files, dev=dev, pair=("zh", "ja")).code == 0
    [found] = Translator.load(tmp_path / "model").translate([rows[6][0] + rows[1][0]])
    assert found.text == rows[6][1] + rows[1][1]


def test_one_pair_is_enough(train, tmp_path):
    files = phrase_toy.write(tmp_path, "text", [("Ja", "Yes"), ("", "")])
    assert train(text=files, dev=files).code == 0
    assert Translator.load(tmp_path / "model").translate(["Ja"])[0].text == "Yes"


def test_a_language_model_goes_out_and_comes_in_as_arpa(train, command, tmp_path):
    (tmp_path / "more").write_text("The zebra has seen the dog.\n")
    train("--lm-text", tmp_path / "more", "--lm-order", 3, "--tuning-rounds", 0)
    arpa = tmp_path / "lm.arpa"
    assert (
        command("export", "--model", tmp_path / "model", "--format", "arpa", "-o", arpa).code == 0
    )
    assert "\tzebra has seen\n" in arpa.read_text() and "4-grams" not in arpa.read_text()
    [before] = Translator.load(tmp_path / "model").translate([SOURCE])
    assert train("--arpa", arpa, "--tuning-rounds", 0, "--overwrite").code == 0
    [after] = Translator.load(tmp_path / "model").translate([SOURCE])
    assert (after.text, after.score) == (before.text, pytest.approx(before.score))


def test_options_come_from_toml_too(train, tmp_path):
    (tmp_path / "c.toml").write_text("distortion-limit = 0\nphrase_length = 1\nseed = 5\n")
    assert train("--config", tmp_path / "c.toml", "--max-steps", 1).code == 0
    model = load_phrase_model(tmp_path / "model")
    assert model.notes["options"]["seed"] == 5 and len(model.notes["history"]) <= 2
    assert model.translate(SOURCE)[0].text != TARGET


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--eos", "multi"], "--eos is for a neural model"),
        (["--init", "x"], "--init is for a neural model"),
        (["--max-words", 2], "over 2 words"),
        (["--arpa", "x", "--lm-order", 3], "leave out --lm-text and --lm-order"),
        (["--lm-text", "missing.txt"], "cannot read missing.txt"),
    ],
)
def test_refusals_leave_nothing_behind(train, tmp_path, more, message):
    ran = train(*more)
    assert ran.code == 2 and message in ran.err
    assert not list(tmp_path.iterdir())


def test_other_refusals(train, tmp_path):
    assert "--lm-order is for --arch phrase" in train("--lm-order", 3, arch="transformer").err
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "thesis.txt").write_text("mine")
    assert "not an Unabridged model" in train().err


def test_a_damaged_folder_is_refused_whichever_file_it_is(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    for path in [copy / "words.json", *(copy / "tables").iterdir()]:
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        with pytest.raises(ModelError, match="get it again"):
            load_phrase_model(copy)
        path.write_bytes(whole)
    for name in (
        "sources.children",
        "ngrams.children",
        "ngrams.shorter",
        "ngrams.states",
        "targets.text",
    ):
        path = copy / "tables" / f"{name}.npy"
        whole, array = path.read_bytes(), np.load(path)
        array[len(array) // 2] = 10**8
        np.save(path, array)
        with pytest.raises(ModelError, match="do not fit together"):
            load_phrase_model(copy)
        path.write_bytes(whole)
    np.save(copy / "tables" / "phrases.scores.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(ModelError, match="get it again"):
        load_phrase_model(copy)


def test_a_newer_format_and_another_pair_are_refused(folder, tmp_path):
    with pytest.raises(ModelError, match="German to English only"):
        Translator.load(folder, "en", "de")
    manifest = shutil.copytree(folder, tmp_path / "model") / "unabridged.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(ModelError, match="upgrade Unabridged"):
        Translator.load(tmp_path / "model")


def test_a_model_can_be_put_together_from_a_word_list_and_text_alone(tmp_path):
    german, _ = Side.learn(Language("de"), ["der Hund"], splits=False)
    english, _ = Side.learn(Language("en"), ["the dog hound"], splits=False)
    rows = Rows.of([[0], [1], [1]]), Rows.of([[0], [1], [2]])
    model = PhraseModel(
        source=german,
        target=english,
        table=PhraseTable.of(*rows, np.log([[1.0], [0.5], [0.5]]), len(german.words)),
        language_model=estimate([["the", "hound"]], 2),
    )
    save_phrase_model(model, tmp_path / "model")
    assert Translator.load(tmp_path / "model").translate(["der Hund"])[0].text == "the hound"

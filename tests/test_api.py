"""The Python calls: text or paths in, nothing printed, and the command's JSON out."""

import shutil
from pathlib import Path

import pytest

import unabridged
from unabridged import ConfigError, InputError, Translator

STORED = Path(__file__).with_name("stored")
FILES = STORED / "numbers.de", STORED / "numbers.en"
GERMAN, ENGLISH = (path.read_text(encoding="utf-8").splitlines() for path in FILES)


def test_an_audit_of_lines_or_files_is_the_commands(command, capsys):
    translator = Translator.load(STORED / "trained", precision="float32")
    found = unabridged.audit_model(translator, GERMAN, references=FILES[1], beam=[1, 4], limit=3)
    assert capsys.readouterr() == ("", "")
    assert [search.beam for search in found.searches] == [1, 4]
    flags = ["--beam", "1,4", "--limit", 3, "--precision", "float32", "--json"]
    texts = ["--source", FILES[0], "--reference", FILES[1]]
    assert command("audit", "-m", STORED / "trained", *texts, *flags).records == [found]


def test_an_evaluation_of_lines_is_the_commands(command, tmp_path):
    systems = {"old": [line.replace("one", "two") for line in ENGLISH], "new": ENGLISH}
    found = unabridged.evaluate_systems(systems, references=[ENGLISH], target="en")
    assert found.systems[0].bleu < 90 < found.systems[1]["bleu"]
    for name, lines in systems.items():
        (tmp_path / name).write_text("\n".join(lines))
    files = [tmp_path / "old", tmp_path / "new", "--reference", FILES[1]]
    assert command("evaluate", *files, "--to", "en", "--json").records == [found]


@pytest.mark.parametrize(
    ("references", "more", "message"),
    [
        ([ENGLISH[1:]], {}, "system 1 has 30 lines but reference 1 has 29"),
        ([[b"one"]], {}, "line 1, is bytes"),
        ("test.en", {}, "a list of texts"),
        ([ENGLISH], {"metric": "bleu"}, "metric is not an option"),
    ],
)
def test_bad_arguments_are_named(references, more, message):
    with pytest.raises((InputError, ConfigError), match=message):
        unabridged.evaluate_systems({"a": ENGLISH}, references, target="en", **more)


def test_from_lines_to_an_export(tmp_path, capsys):
    settings = {"source": "de", "target": "en", "config": STORED / "train.toml", "max_steps": 2}
    for _ in range(2):
        trained = unabridged.train_model((GERMAN, ENGLISH), FILES, tmp_path / "a", **settings)
    assert (trained.arch, trained.steps) == ("transformer", 2)
    exported = unabridged.export_model(trained.output, tmp_path / "b")
    assert (exported.source, exported.trust_remote_code) == ("de", False)
    quick = {"train_lines": 2, "dev_lines": 1, "beam": 2, "temperature": 0.9}
    repaired = unabridged.repair_model(
        exported.output, FILES, FILES, tmp_path / "c", source="de", target="en", **quick
    )
    assert (repaired.temperature, repaired.sentences) == (0.9, 1)
    assert unabridged.export_model(repaired.output, tmp_path / "d").trust_remote_code
    assert capsys.readouterr() == ("", "")


def test_a_config_takes_the_name_of_every_flag(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in FILES:
        shutil.copy(path, tmp_path)
    Path("run.toml").write_text("""
        from = "de"
        to = "en"
        train = ["numbers.de", "numbers.en"]
        dev = ["numbers.de", "numbers.en"]
        also = ["de:numbers.de,en:numbers.en"]
        output = "unused"
        overwrite = true
        encoding = "utf-8"
        arch = "lstm"
        no-attention = true
        width = 8
        vocabulary = 100
        max_steps = 5
    """)
    ran = command("train", "--config", "run.toml", "--max-steps", 1, "-o", "model", "--json")
    [found] = ran.records
    assert (found["output"], found["arch"], found["steps"]) == ("model", "lstm", 1)
    assert not Translator.load("model").model.network.config.attention

"""What the first release wrote still opens whole.

The files in `stored/` are never made again, as they stand for those that users have. Models of
each arch and an adaptation are in `model/stored/`.
"""

import json
import shutil
from pathlib import Path

import pytest
from estimating import ENGLISH, GERMAN, SMALL, loaded_once, write  # noqa: F401

from unabridged import Translator, export_model
from unabridged.recipe.results import Result
from unabridged.text.languages import Language

STORED = Path(__file__).with_name("stored")
TEXT = ["numbers.de", "numbers.en"]
TRAIN = ["train", "--config", "train.toml", "--from", "de", "--to", "en", "-o", "trained"]
TRAIN += ["--train", *TEXT, "--dev", *TEXT]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("folder", ["trained", "transformers"])
def test_a_model_and_its_export_score_as_they_did(folder):
    translator = Translator.load(folder, "de", "en", precision="float32")
    [found] = translator.score(["eins zwei"], ["one two"])
    assert found.log_prob == pytest.approx(-10.9594, abs=1e-3)


def test_a_phrase_based_model_translates():
    [found] = Translator.load("recipe/phrases").translate(["neun eins vier"], bare=True)
    assert found.text == "nine one four"


def test_a_run_resumes_and_no_other_replaces_its_model(command):
    for other in (["--max-steps", 10, "--seed", 2], ["--max-steps", 2]):
        assert "--overwrite" in command(*TRAIN, *other).err
    Path("trained/README.md").write_text("mine")
    assert "resuming after step 10" in command(*TRAIN, "--max-steps", 10).err
    assert "resuming after step 5" in command(*TRAIN, "--max-steps", 12).err
    assert Path("trained/README.md").read_text() == "mine"
    assert not list(Path().rglob("*.bak"))


@pytest.mark.parametrize(
    ("folder", "other"), [("transformers", "ctranslate2"), ("ctranslate2", "transformers")]
)
def test_every_file_of_an_export_is_known_as_ours(folder, other):
    export_model("trained", folder, format=other)
    names = {path.name for path in Path(folder).iterdir()} - {".written.json"}
    assert names == {path.name for path in (STORED / other).iterdir()}


def test_a_fitted_estimator_predicts_as_it_did(command, loaded_once):  # noqa: F811
    texts = ["--source", write(Path("a"), ENGLISH[:1]), "--target", write(Path("b"), GERMAN[:1])]
    pair = ["--from", "en", "--to", "de"]
    [found] = command(
        "estimate", *texts, *pair, *SMALL, "--fitted", "fitted.json", "--json"
    ).records
    assert found["rating"] == pytest.approx(4.95, abs=0.3)


def test_a_recipe_keeps_its_models_and_gives_the_same_tables(command):
    ran = command("recipe", "recipe.toml", "--data", ".", "-o", "recipe")
    assert ran.out == (STORED / "recipe/results.md").read_text(encoding="utf-8")
    assert "aligning" not in ran.err


def test_a_recipes_figures_are_read_and_not_taken_again():
    made = [
        json.loads(Path(f"recipe/{name}.json").read_bytes())
        for name in ("phrases", "phrases/unabridged")
    ]
    subject = [
        [made[0]["subject"], made[1]],
        "de",
        "en",
        None,
        Path("recipe/search.txt").read_text().strip(),
    ]
    pairs = list(
        zip(*(Path(name).read_text("utf-8").splitlines()[:3] for name in TEXT), strict=True)
    )
    result = Result(
        Path("recipe/results/phrases.test.json"), subject, pairs, Language("en"), None, None
    )
    assert result.translations == [target for _, target in pairs]
    assert result.measure("bleu")[1].shape == (3, 10)

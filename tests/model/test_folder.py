import json
import shutil
from pathlib import Path

import pytest
import torch
from checkpoints import ENGLISH, FAMILIES, GERMAN

from unabridged import InputError, ModelError, Translator
from unabridged.engine.options import EngineOptions
from unabridged.model.folder import load_model, save_model
from unabridged.translate.backends.neural import Neural

STORED = Path(__file__).with_name("stored")


def scores(model):
    return Translator(Neural(model, EngineOptions())).score([ENGLISH[0][:60]], [GERMAN[0][:60]])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_model_scores_the_same_and_knows_its_pair(family, checkpoint, tmp_path):
    model = load_model(checkpoint(family), "en", "de")
    save_model(model, tmp_path / "model")
    assert scores(load_model(tmp_path / "model")) == scores(model)


@pytest.mark.parametrize("kind", ["", "-npmt", "-lstm", "-sde", "-encoder"])
def test_a_folder_of_format_1_still_opens(kind):
    """The folders are never made again: they stand for those that users have stored."""
    model = load_model(STORED / f"format-1{kind}")
    (found,) = Translator.load(model.name, precision="float32").score(
        ["The ferry."], ["Die Fähre."]
    )
    assert found.log_prob == pytest.approx(model.notes["log_prob"], abs=1e-3)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "unabridged.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="upgrade"):
        load_model(tmp_path)


def test_saving_spares_a_folder_of_other_things(checkpoint, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="another name"):
        save_model(load_model(checkpoint("opus-mt")), tmp_path)


def test_pickled_weights_run_no_code(checkpoint, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    folder = shutil.copytree(checkpoint("opus-mt"), tmp_path / "model")
    torch.save({"weight": Trap()}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError):
        load_model(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["config.json", "vocab.json", "source.spm", "pytorch_model.bin"])
@pytest.mark.parametrize("damage", ["lost", "cut"])
def test_a_damaged_checkpoint_gets_one_line(name, damage, checkpoint, tmp_path):
    file = shutil.copytree(checkpoint("opus-mt"), tmp_path / "model") / name
    file.unlink() if damage == "lost" else file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ModelError, match=r"\Amodel [^\n]*\Z"):
        load_model(file.parent)


@pytest.mark.parametrize(
    ("family", "pair"),
    [
        ("opus-mt", ("de", "en")),
        ("opus-mt-group", ("en", "fr")),
        ("nllb", ("en", "haw")),
        ("mbart-50", (None, None)),
    ],
)
def test_a_pair_that_the_model_lacks(family, pair, checkpoint):
    with pytest.raises(ModelError):
        load_model(checkpoint(family), *pair)

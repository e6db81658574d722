from contextlib import nullcontext

import pytest
from toy_training import SMALL, make_job

from unabridged import ConfigError
from unabridged.pipelines.fit import fit
from unabridged.pipelines.recipe import read_recipe, run_recipe
from unabridged.pipelines.recipe_tables import Result, format_table, wilson

SETTINGS = "\n".join(f"{key} = {value!r}" for key, value in SMALL.given().items())
RECIPE = f"""
version = 1
[data]
source = "de"
target = "en"
train = ["train.de", "train.en"]
dev = ["dev.de", "dev.en"]
test = ["dev.de", "dev.en"]
[train]
max_steps = 20
{SETTINGS}
[models]
single = {{}}
multi = {{ eos = "multi" }}
[audit]
beam = [4]
[[tables]]
title = "Endings"
models = ["single", "multi"]
columns = ["pairs", "bleu", "bleu_gain", "empty_ratio", "length_ratio", "min", "eos", "ref"]
"""


def test_a_recipe_does_only_what_is_left(tmp_path):
    make_job(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    recipe, steps = read_recipe(tmp_path / "recipe.toml"), []

    def watching(name):
        return nullcontext(lambda _progress, _share: steps.append(name))

    assert run_recipe(recipe, tmp_path, tmp_path / "out", watching, only="multi") == ""
    tables = run_recipe(recipe, tmp_path, tmp_path / "out", watching)
    assert steps == ["multi"] * 20 + ["single"] * 20
    assert tables == (tmp_path / "out" / "results.md").read_text()
    single, multi = (row.split(" | ") for row in tables.splitlines()[-2:])
    assert single[:2] == ["| single", "600"]
    assert float(multi[7].split()[0]) < float(single[7].split()[0]) - 3


def test_a_recipe_fine_tunes_and_shows_what_was_forgotten(tmp_path):
    fit(make_job(tmp_path, "base"), SMALL.replace(max_steps=200))
    for split in ("train", "dev"):
        text = (tmp_path / f"{split}.en").read_text().replace("one", "two").replace("six", "nine")
        (tmp_path / f"{split}.odd").write_text(text)
    (tmp_path / "recipe.toml").write_text(f"""
        version = 1
        init = '{tmp_path / "base"}'
        models.tuned = {{ max_steps = 60, learning_rate = 0.01, batch_tokens = 256, threads = 1 }}
        [[tables]]
        title = "Forgetting"
        models = ["init", "tuned"]
        columns = ["bleu_gain", "general_gain"]
        [data]
        source = "de"
        target = "en"
        train = ["train.de", "train.odd"]
        dev = ["dev.de", "dev.odd"]
        test = ["dev.de", "dev.odd"]
        general = ["dev.de", "dev.en"]
    """)
    recipe = read_recipe(tmp_path / "recipe.toml")
    table = run_recipe(recipe, tmp_path, tmp_path / "out", lambda _: nullcontext(None))
    gained, forgotten = (float(cell.split()[0]) for cell in table.splitlines()[-1].split("|")[2:4])
    assert forgotten < -10 < 10 < gained


def test_a_table_must_name_known_models(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace('"multi"]', '"muti"]'))
    with pytest.raises(ConfigError, match="names muti, which is no model"):
        read_recipe(tmp_path / "recipe.toml")


def test_cells_hold_totals_and_intervals():
    lines = {"length": [1, 3], "reference_length": [2, 6], "empty": [0, 0], "eos": [-9, -11]}
    table = format_table("T", ["length_ratio", "empty_ratio", "eos"], {"a": Result(2, [], lines)})
    wanted = "| a | 0.50 (0.50 to 0.50) | 0.000 (0.000 to 0.658) | -10.0 (-11.0 to -9.0) |"
    assert table.splitlines()[-1] == wanted
    assert wilson(5, 200) == pytest.approx((0.0107, 0.0572), abs=1e-4)

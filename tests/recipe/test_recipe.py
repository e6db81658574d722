from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from toy_training import SMALL, make_job

from unabridged import ConfigError
from unabridged.corpus.sifting import ParallelFiles
from unabridged.metrics.base import Metric, ratio
from unabridged.recipe.run import run_recipe
from unabridged.recipe.schema import Table, read_recipe
from unabridged.recipe.tables import fill, format_table, wilson
from unabridged.recipe.texts import Texts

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

    def watching(_label):
        return nullcontext(steps.append)

    assert run_recipe(recipe, tmp_path, tmp_path / "out", watching, only="multi") == ""
    assert len(steps) == 20
    tables = run_recipe(recipe, tmp_path, tmp_path / "out", watching)
    assert len(steps) == 40
    assert tables == (tmp_path / "out" / "results.md").read_text()
    single, multi = (row.split(" | ") for row in tables.splitlines()[-2:])
    assert single[:2] == ["| single", "600"]
    assert float(multi[7].split()[0]) < float(single[7].split()[0]) - 3


def test_a_recipe_fine_tunes_and_shows_what_was_forgotten(numbers_model, tmp_path):
    make_job(tmp_path)
    for split in ("train", "dev"):
        text = (tmp_path / f"{split}.en").read_text().replace("one", "two").replace("six", "nine")
        (tmp_path / f"{split}.odd").write_text(text)
    (tmp_path / "recipe.toml").write_text(f"""
        version = 1
        init = '{numbers_model}'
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
    table = run_recipe(recipe, tmp_path, tmp_path / "out", lambda _: nullcontext(lambda _: None))
    gained, forgotten = (float(cell.split()[0]) for cell in table.splitlines()[-1].split("|")[2:4])
    assert forgotten < -10 < 10 < gained


def test_a_recipe_compares_kinds_of_model_by_size(tmp_path, command):
    make_job(tmp_path)
    (tmp_path / "recipe.toml").write_text(f"""
        version = 1
        [data]
        source = "de"
        target = "en"
        train = ["train.{{source}}[:{{pairs}}]", "train.{{target}}[:{{pairs}}]"]
        dev = ["dev.de", "dev.en"]
        test = ["dev.de", "dev.en"]
        [train]
        max_steps = 2
        {SETTINGS}
        [models]
        few = {{ arch = "phrase", pairs = 100, tuning_rounds = 0 }}
        untrained = {{ pairs = 200 }}
        [[tables]]
        title = "Kinds"
        models = [["untrained", "few"], ["few", "few"]]
        labels = ["unlike", "alike"]
        columns = ["pairs", "bleu", "ter", "order_errors"]
        intervals = false
        plot = {{ file = "kinds.png", columns = ["chrf"], series = ["A", "B"] }}
    """)
    ran = command("recipe", tmp_path / "recipe.toml", "--data", tmp_path, "-o", tmp_path / "out")
    rows = [row.split(" | ")[1:5] for row in ran.out.splitlines()[4:8]]
    assert rows[0][:2] == ["untrained", "200"]
    assert rows[1] == ["few", "100", "100.0\\*", "0.0\\*"]
    assert rows[3] == ["few", "100", "100.0", "0.0"]
    assert (tmp_path / "out" / "kinds.png").read_bytes().startswith(b"\x89PNG")


def lengthen_every_fourth_target(folder, ending):
    targets = make_job(folder).train[1]
    lines = targets.read_text().splitlines()
    targets.write_text("\n".join(s + ending * (n % 4 == 0) for n, s in enumerate(lines)))


def test_a_recipe_filters_builds_on_its_models_and_varies_the_search(tmp_path, command):
    lengthen_every_fourth_target(tmp_path, " one")
    text = (
        RECIPE[: RECIPE.index("[models]")]
        + """
        [sets]
        top = { top = 50 }
        random = { top = 50, at_random = true }
        [searches]
        short = { bare = true, max_ratio = 0.01, rank = "none" }
        long = { bare = true, min_ratio = 2 }
        [models]
        top = { data = "top" }
        random = { data = "random" }
        tuned = { init = "top", max_steps = 1, threads = 1 }
        [[tables]]
        title = "Filters"
        models = ["top", "random", "tuned+short", "tuned+long"]
        beams = [1, 3]
        columns = ["pairs", "length_perplexity", "length"]
        plot.file = "q.svg"
        plot.columns = ["length"]
        plot.against = "pairs"
    """
    )
    (tmp_path / "recipe.toml").write_text(text)
    words = ["recipe", tmp_path / "recipe.toml", "--data", tmp_path, "-o", tmp_path / "out"]
    rows = [row.split(" | ") for row in command(*words).out.splitlines()[8:12]]
    assert [row[:4] for row in rows[:2]] == [
        ["| 3", "top", "450", "1.0"],
        ["| ", "random", "450", "1.8"],
    ]
    assert float(rows[2][4].split()[0]) < 1 < float(rows[3][4].split()[0])
    assert "tuned+long" in (tmp_path / "out" / "q.svg").read_text()

    (tmp_path / "recipe.toml").write_text(text.replace("= 50 }", "= 50, test_lines = 3 }"))
    assert "whose test text differs" in command(*words).err


def test_a_recipe_counts_lengths_in_a_models_subwords(tmp_path, command):
    lengthen_every_fourth_target(tmp_path, "!")  # a subword, but no word
    text = (
        RECIPE[: RECIPE.index("[models]")]
        + """
        [sets]
        words = { top = 50 }
        subwords = { top = 50, subwords_of = "words" }
        [models]
        words = { data = "words" }
        subwords = { data = "subwords" }
        [[tables]]
        title = "Units"
        models = ["words", "subwords"]
        columns = ["pairs", "length_perplexity", "subword_perplexity"]
    """
    )
    (tmp_path / "recipe.toml").write_text(text)
    words = ["recipe", tmp_path / "recipe.toml", "--data", tmp_path, "-o", tmp_path / "out"]
    assert command(*words).out.splitlines()[4:6] == [
        "| words | 600 | 1.0 | 1.8 |",
        "| subwords | 450 | 1.0 | 1.0 |",
    ]

    (tmp_path / "recipe.toml").write_text(text.replace('of = "words"', 'of = "subwords"'))
    assert "names a model above it" in command(*words).err


def test_held_out_lines_are_spread_and_never_trained_on(tmp_path):
    job = make_job(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE.replace("[train]", "hold_out = 20\n[train]"))
    texts = Texts(recipe := read_recipe(tmp_path / "recipe.toml"), tmp_path, tmp_path / "cuts")
    whole, test = list(ParallelFiles(*job.train)), texts.test("single", "test")
    assert test == whole[::30]
    kept = list(ParallelFiles(*texts.training("single")))
    assert kept == [pair for pair in whole if pair not in test]
    assert len(kept) < 580, "some test lines stand twice in this text"

    greedy = recipe.replace(data=recipe.data.replace(hold_out=301))
    with pytest.raises(ConfigError, match="over half"):
        Texts(greedy, tmp_path, tmp_path / "cuts").check_tests()


def test_a_table_must_name_known_models(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace('"multi"]', '"muti"]'))
    with pytest.raises(ConfigError, match="names muti, which is no model"):
        read_recipe(tmp_path / "recipe.toml")


def test_cells_hold_totals_and_intervals():
    lines = {
        "length_ratio": [[1, 2], [3, 6]],
        "empty_ratio": [[0, 1]] * 2,
        "eos": [[-9, 1], [-11, 1]],
    }
    result = SimpleNamespace(
        measure=lambda name: (Metric("", "", "", ratio), np.array(lines[name]))
    )
    asked = Table(title="T", models=["a"], columns=list(lines))
    table = format_table(asked, fill(asked, SimpleNamespace(result=lambda *_: result)))
    wanted = "| a | 0.50 (0.50 to 0.50) | 0.000 (0.000 to 0.658) | -10.0 (-11.0 to -9.0) |"
    assert table.splitlines()[-1] == wanted
    assert wilson(5, 200) == pytest.approx((0.0107, 0.0572), abs=1e-4)

"""Documents: what each sentence sees, and that every method can learn to use it."""

import random
from functools import partial

import pytest
from running import T5_PAIR
from toy_training import LEARNER

from unabridged import ConfigError, InputError, Translator
from unabridged.evaluation.contrastive import read_contrastive
from unabridged.model.folder import load_model
from unabridged.pipelines.fit import fit
from unabridged.pipelines.job import TrainingJob
from unabridged.train.options import TrainOptions
from unabridged.translate.context import Run, runs
from unabridged.translate.options import TranslateOptions
from unabridged.translate.stream import Stream

LAMP, HOUSE = "The lamp is new.", "The house is new."
DOOR = "It has a door."
NOUNS = {"dog": ("Hund", "Er"), "cat": ("Katze", "Sie"), "horse": ("Pferd", "Es")}
VERBS = {"sleeps": "schlaeft", "runs": "rennt", "eats": "frisst", "waits": "wartet"}


def texts(translations):
    return [one.text for one in translations]


def made_documents(count, seed):
    """Two sentences each. Only the first says which pronoun the second needs."""
    draws = random.Random(seed)
    for number in range(count):
        noun, first, second = draws.choice([*NOUNS]), *draws.choices([*VERBS], k=2)
        name, pronoun = NOUNS[noun]
        yield f"The {noun} {first}.", f"{name} {VERBS[first]}.", f"d{number}"
        yield f"It {second}.", f"{pronoun} {VERBS[second]}.", f"d{number}"


def write(folder, name, rows):
    paths = tuple(folder / f"{name}.{suffix}" for suffix in ("en", "de", "docid"))
    for path, column in zip(paths, zip(*rows, strict=True), strict=True):
        path.write_text("".join(f"{line}\n" for line in column), encoding="utf-8")
    return paths


def pronoun_accuracy(folder, **options):
    sources, targets, docids = zip(*made_documents(150, seed=9), strict=True)
    found = Translator.load(folder, threads=1).translate(sources, docids=docids, **options)
    return sum(a == b for a, b in zip(texts(found)[1::2], targets[1::2], strict=True)) / 150


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A sentence-level model. Like most, it has also seen some lines of two sentences."""
    folder = tmp_path_factory.mktemp("documents")
    rows = list(made_documents(300, seed=0))
    two = zip(rows[::2], rows[1::2], strict=True)
    joined = [tuple(map(" ".join, zip(*pair, strict=True))) for pair in two]
    mixed, dev = write(folder, "mixed", rows + joined), write(folder, "dev", rows[:40])
    job = TrainingJob(
        train=mixed[:2], dev=dev[:2], output=folder / "base", source="en", target="de"
    )
    fit(job, LEARNER.replace(max_steps=250, decoder_layers=2))
    return folder, write(folder, "train", rows), dev


def test_without_context_the_made_task_is_at_chance(made):
    assert 0.2 < pronoun_accuracy(made[0] / "base", context="none") < 0.45


def test_a_forced_prefix_solves_the_made_task_untrained(made):
    assert pronoun_accuracy(made[0] / "base", context="prefix") >= 0.95


@pytest.mark.parametrize("method", ["encoder", "cache", "memory"])
def test_each_trained_method_solves_the_made_task(made, method):
    folder, train, dev = made
    job = TrainingJob(
        train=train[:2],
        dev=dev[:2],
        docids=(train[2], dev[2]),
        init=str(folder / "base"),
        output=folder / method,
    )
    settings = {"batch_tokens": 256, "parts": 1, "threads": 1, "precision": "float32"}
    fit(job, TrainOptions(context=method, max_steps=120, learning_rate=0.01, **settings))
    assert pronoun_accuracy(folder / method) >= 0.95

    base, trained = (load_model(folder / name).network.state_dict() for name in ("base", method))
    changed = {name for name, weight in base.items() if not weight.equal(trained[name])}
    own = {name for name in base if name.startswith("decoder.") and ".attention." in name}
    assert changed <= (own if method == "memory" else set())


def test_the_previous_sentence_decides_a_real_pronoun(t5_small):
    found = t5_small.translate([LAMP, DOOR, HOUSE, DOOR], docids="aabb")
    assert [text.split()[0] for text in texts(found)[1::2]] == ["Sie", "Es"]


def test_nothing_leaks_between_documents(t5_small):
    documents = {"a": [LAMP, DOOR], "b": [DOOR], "c": [HOUSE, "", f"{DOOR} {DOOR}"]}
    alone = {name: t5_small.translate(own, context="prefix") for name, own in documents.items()}
    order = "acbcac"
    lines, expected = ({name: iter(own) for name, own in d.items()} for d in (documents, alone))
    together = t5_small.translate([next(lines[name]) for name in order], docids=order)
    assert together == [next(expected[name]) for name in order]
    assert alone["b"] == t5_small.translate([DOOR])


def test_a_document_goes_on_across_windows_and_runs(t5_small):
    lines, docids = [LAMP, DOOR, DOOR], "aab"
    expected = t5_small.translate(lines, docids=docids)
    stream = Stream(partial(t5_small.translate_inputs, options=TranslateOptions()), docids)
    assert [stream.translate([line])[0] for line in lines] == expected
    assert t5_small.translate(lines, docids=docids, context_run=1) == expected


def test_runs_keep_each_document_in_order():
    found = runs(["a", None, "a", "b", "a"], longest=2, lead_in=1)
    assert found == [Run([1], []), Run([0, 2], []), Run([4], [2]), Run([3], [])]


def test_wrong_use_is_explained(t5_small):
    with pytest.raises(ConfigError, match="has no cache"):
        t5_small.translate([LAMP], context="cache")
    for docids in ("a", "abc"):
        with pytest.raises(InputError, match="differ in number"):
            t5_small.translate([LAMP, DOOR], docids=docids)


def test_the_commands_take_docids(command, tmp_path):
    rows = [(LAMP, "Die Lampe ist neu.", "1"), (DOOR, "Sie hat eine Tür.", "1")]
    source, target, docids = write(tmp_path, "doc", [*rows, (*rows[1][:2], "2")])
    lines = command("translate", source, *T5_PAIR, "--docids", docids).out.splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["Sie", "Es"]
    words = ["score", *T5_PAIR, "--source", source, "--target", target]
    known, plain = command(*words, "--docids", docids).records, command(*words).records
    assert [ours == theirs for ours, theirs in zip(known, plain, strict=True)] == [
        True,
        False,
        True,
    ]
    docids.write_text("1\n")
    ran = command("translate", source, *T5_PAIR, "--docids", docids)
    assert (ran.code, ran.out) == (2, "")
    assert "has 3 lines but" in ran.err


def test_a_verdict_may_be_saved_as_a_decimal(tmp_path):
    (tmp_path / "set.csv").write_text("group,src,tgt,correct\n1,it,er,0.0\n1,it,sie,1.0\n")
    [group] = read_contrastive(tmp_path / "set.csv")
    assert [one.target for one in group.candidates] == ["sie", "er"]


@pytest.mark.parametrize("layout", ["rows", "pairs"])
def test_a_contrastive_set_is_scored_with_its_context(command, tmp_path, layout):
    cases = [
        (LAMP, "Die Lampe ist neu.", "Sie hat eine Tür.", "Es hat eine Tür."),
        (HOUSE, "Das Haus ist neu.", "Es hat eine Tür.", "Sie hat eine Tür."),
    ]
    table = ["src_prev,src,good_prev,good,bad_prev,bad"] + [
        f"{source},{DOOR},{target},{good},{target},{bad}" for source, target, good, bad in cases
    ]
    if layout == "rows":
        table = ["group,src_prev,src,tgt_prev,tgt,correct"] + [
            f"{number},{source},{DOOR},{target},{text},{int(text == good)}"
            for number, (source, target, good, bad) in enumerate(cases)
            for text in (bad, good)
        ]
    (tmp_path / "set.csv").write_text("\n".join(table), encoding="utf-8")
    words = ["score", *T5_PAIR, "--contrastive", tmp_path / "set.csv"]
    extras = [], ["--context", "none"], ["--shuffle-context"]
    assert [command(*words, *extra).records[0]["accuracy"] for extra in extras] == [1, 0.5, 0]

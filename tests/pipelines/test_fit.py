"""From text to a model folder, in this process and as a command."""

import resource
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from checkpoints import EXAMPLES
from running import COMMAND
from toy_training import LEARNER, SMALL, flags, make_job

from unabridged import ConfigError, InputError, Translator
from unabridged.model.folder import load_model, save_model
from unabridged.pipelines.fit import fit
from unabridged.pipelines.job import TrainingJob
from unabridged.recipe.schema import Listed, read_recipe
from unabridged.train.options import TrainOptions
from unabridged.train.run_folder import RunFolder

RUN = SMALL.replace(max_steps=20, validate_every=1000, dev_lines=4)
TUNING = TrainOptions(max_steps=2, batch_tokens=200, dev_lines=2, precision="float32", threads=1)


def weights(folder):
    return torch.nn.utils.parameters_to_vector(load_model(folder).network.parameters())


def words(job):
    files = ["--train", *job.train, "--dev", *job.dev, "-o", job.output]
    return ["train", "--from", "de", "--to", "en", *files, *flags(RUN)]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    job = make_job(tmp_path_factory.mktemp("unbroken"))
    fit(job, RUN)
    return job


def test_a_model_learns_to_translate(tmp_path):
    """With MultiEoS, as `numbers_model` has the usual ending."""
    job = make_job(tmp_path, "new/folder")
    outcome = fit(
        job, LEARNER.replace(max_steps=200, validate_every=150, eos="multi", eos_types=16)
    )
    assert outcome.scores.bleu > 90
    translator = Translator.load(job.output)
    assert translator.model.network.config.ending.kind == "multi"
    assert translator.translate(["neun fünf eins"], bare=True)[0].text == "nine five one"
    assert (job.output / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


def test_sigkill_and_a_full_disk_lose_nothing(tmp_path, unbroken, command):
    job = make_job(tmp_path)
    latest = RunFolder(job.output).saves / "latest.safetensors"
    saving = [*words(job), "--save-seconds=0"]
    with subprocess.Popen([*COMMAND, *saving], stderr=subprocess.DEVNULL) as process:
        while not latest.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not job.output.exists()

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (latest.stat().st_size // 2, limits[1]))
    try:
        full = command(*saving)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert full.code == 1
    assert "resuming after step" in full.err
    assert "free some space" in full.err.splitlines()[-1]

    with pytest.raises(ConfigError, match="unfinished run that differs in seed"):
        fit(job, RUN.replace(seed=2))
    fit(job, RUN)
    assert weights(job.output).equal(weights(unbroken.output))
    assert not list(tmp_path.rglob("*.partial"))


def test_a_longer_limit_ends_as_if_it_had_been_given_first(tmp_path):
    """The corpus is small enough for dropout to rise on the way."""
    job, options = make_job(tmp_path), RUN.replace(max_steps=20)
    extended = replace(job, train=job.dev)
    fit(extended, options.replace(max_steps=9))
    fit(extended, options)
    for name, changes in (("whole", {}), ("steady", {"dropout": 0.1})):
        fit(replace(extended, output=tmp_path / name), options.replace(**changes))
    assert weights(job.output).equal(weights(tmp_path / "whole"))
    assert not weights(job.output).equal(weights(tmp_path / "steady"))


def test_two_processes_equal_one(tmp_path, unbroken, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    job = make_job(tmp_path)
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    local += ["--nproc-per-node=2"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", *local]
    done = subprocess.run([*torchrun, *COMMAND[1:], *words(job)], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(b"on 2 processes") == 1
    torch.testing.assert_close(weights(job.output), weights(unbroken.output), atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", ["opus-mt-separate", "flan-t5", "m2m-100", "nllb", "mbart-25"])
def test_every_family_can_be_fine_tuned(tmp_path, checkpoint, family):
    news = EXAMPLES / "news.en", EXAMPLES / "news.de"
    init = str(checkpoint(family))
    job = TrainingJob(
        train=news, dev=news, output=tmp_path / "m", source="en", target="de", init=init
    )
    options = TUNING.replace(eos="multi", validate_every=1, learning_rate=0.02)
    first, last = fit(job, options).progress.history
    assert last.dev_loss < first.dev_loss
    model = load_model(job.output)
    assert model.network.config.ending.kind == "multi"
    sides = [
        [*map(encode, path.read_text("utf-8").splitlines())]
        for encode, path in zip(
            (model.vocabulary.encode_source, model.vocabulary.encode_target), news, strict=True
        )
    ]
    sources, targets = (sum(map(len, side)) for side in sides)
    assert model.network.ending.prior[0].item() == pytest.approx(targets / sources, rel=0.1)


@pytest.mark.parametrize("method", [{"risk": 0.7, "risk_samples": 3}, {"grow": 1}])
def test_methods_that_build_on_a_model_repeat_exactly(tmp_path, unbroken, method):
    for name in ("first", "second"):
        job = replace(unbroken, init=str(unbroken.output), output=tmp_path / name, source=None)
        fit(job, TUNING.replace(**method))
    assert weights(tmp_path / "first").equal(weights(tmp_path / "second"))
    old, new = load_model(unbroken.output).network, load_model(job.output).network
    assert new.embedding.equal(old.embedding) == ("grow" in method)
    assert len(new.decoder.layers) == 1 + method.get("grow", 0)


@pytest.mark.parametrize("had", [None, 0.0, 0.2])
def test_fine_tuning_adds_no_smoothing_that_the_model_never_had(tmp_path, unbroken, had):
    notes = {} if had is None else {"options": {"label_smoothing": had}}
    save_model(replace(load_model(unbroken.output), notes=notes), tmp_path / "base")
    job = replace(unbroken, init=str(tmp_path / "base"), output=tmp_path / "tuned", source=None)
    fit(job, TrainOptions(max_steps=1, threads=1))
    assert load_model(job.output).notes["options"]["label_smoothing"] == (had or 0)


def test_line_ends_and_blank_rows_change_nothing(tmp_path, unbroken, caplog):
    job = make_job(tmp_path)
    for path in job.train:
        text = path.read_text("utf-8").replace(" ", "\u00a0", 3).replace("ü", "u\u0308")
        path.write_bytes(f"\ufeff{text}\n \n".replace("\n", "\r\n").encode())
    fit(job, RUN)
    assert "left out 2 pairs with an empty side" in caplog.text
    assert weights(job.output).equal(weights(unbroken.output))


def test_a_time_limit_alone_ends_the_run(tmp_path):
    job = make_job(tmp_path)
    assert fit(job, SMALL.replace(max_minutes=1e-4)).progress.step == 1
    assert load_model(job.output).notes["steps"] == 1


def test_bad_input_is_refused_and_nothing_is_lost(tmp_path, unbroken):
    job = make_job(tmp_path)
    (blank := tmp_path / "blank").write_text("\n" * 20)
    (tmp_path / "taken.training").mkdir()
    (tmp_path / "taken.training" / "corpus").write_text("mine")
    for changes, message in [
        ({"train": (job.train[0], job.dev[1])}, "has 600 lines but .* has 20"),
        ({"dev": (job.dev[0], blank)}, "no line with text on both sides"),
        ({"output": tmp_path}, "is not an Unabridged model"),
        ({"output": tmp_path / "taken"}, "is not ours"),
        ({"target": None}, "--from and --to"),
        ({"output": unbroken.output, "init": str(unbroken.output)}, "an input too"),
    ]:
        with pytest.raises((InputError, ConfigError), match=message):
            fit(replace(job, **changes), RUN)
    with pytest.raises(ConfigError, match="add --eos multi"):
        fit(job, RUN.replace(eos_types=64))
    assert not list(tmp_path.glob("model*"))
    assert (tmp_path / "taken.training" / "corpus").read_text() == "mine"
    with RunFolder(job.output).claimed(), pytest.raises(InputError, match="another run is using"):
        fit(job, RUN)


@pytest.mark.parametrize("path", sorted((EXAMPLES.parent / "recipes").glob("*.toml")))
def test_the_recipes_load(path):
    recipe = read_recipe(path)
    listed = {
        Listed.parse(name).model
        for table in recipe.tables
        for group in table.groups
        for name in group
    }
    assert listed - {"init"} == recipe.models.keys()

"""Packed weights are kept between runs, and no state of the cache changes a result."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from checkpoints import ENGLISH

from unabridged import ModelError, Translator
from unabridged.model import weight_cache
from unabridged.model.weight_cache import cached


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UNABRIDGED_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(checkpoint, tmp_path):
    return shutil.copytree(checkpoint("opus-mt"), tmp_path / "model")


def run(folder):
    """Whether the cache served, and what came out."""
    translator = Translator.load(folder, device="cpu")
    [found] = translator.translate(ENGLISH[:1], bare=True, max_ratio=0.1)
    return translator.model.is_unread, found


def test_a_damaged_stale_or_unwritable_cache_costs_only_time(cache, folder, monkeypatch):
    served, wanted = run(folder)
    assert (served, run(folder)) == (False, (True, wanted))
    [entry] = cache.iterdir()
    whole, middle = entry.read_bytes(), entry.stat().st_size // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (b"", whole[:middle], flipped, b"\xff" * 99):
        entry.unlink()
        entry.write_bytes(damaged)
        assert [run(folder), run(folder)] == [(False, wanted), (True, wanted)]
    os.utime(folder / "pytorch_model.bin")
    assert run(folder) == (False, wanted)
    monkeypatch.setenv("UNABRIDGED_CACHE", str(entry / "under a file"))
    assert [run(folder), run(folder)] == [(False, wanted)] * 2


def test_learning_changes_neither_the_cache_nor_the_fingerprint(cache, folder):
    _, wanted = run(folder)
    first, second, third = (Translator.load(folder, device="cpu") for _ in range(3))
    weights = first.model.fingerprint()
    assert second.model.fingerprint() == weights
    assert second.model.is_unread
    name = "decoder.layers.0.cross.value"
    second.engine.replace_weights({name: -second.model.network.get_parameter(f"{name}.weight")})
    assert second.translate(ENGLISH[:1], bare=True, max_ratio=0.1) != [wanted]
    assert run(folder) == (True, wanted)
    os.utime(folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="changed since it was loaded"):
        third.learn("Yes.", "Ja.")


def test_a_second_run_imports_no_torch(folder):
    run(folder)
    script = "import atexit, sys; from unabridged.cli.app import main\n"
    script += "atexit.register(lambda: print({'torch', 'transformers'} & set(sys.modules))); main()"
    words = [sys.executable, "-c", script, "translate", "--model", folder, "--device", "cpu"]
    done = subprocess.run(words, input="Yes.\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[1:]) == (0, ["set()"]), done.stderr


def test_the_entries_used_longest_ago_make_room(cache, monkeypatch):
    monkeypatch.setattr(weight_cache, "MOST_BYTES", 25_000)
    cache.mkdir()
    (notes := cache / "notes.txt").write_text("x" * 30_000)
    made = []
    for name in "abacab":
        for entry in cache.glob("*.packed"):
            os.utime(entry, (0, entry.stat().st_mtime - 10))
        assert cached(name, "", lambda n=name: made.append(n) or np.ones(1250)).sum() == 1250
    assert made == list("abcb")
    assert notes.exists()

"""The small encoder, loaded once for every test that estimates."""

import functools
from dataclasses import replace
from pathlib import Path

import pytest

from unabridged.quality.encoder import Encoder
from unabridged.quality.estimator import Estimator
from unabridged.text.languages import Language

EXAMPLES = Path(__file__).parents[1] / "examples"
ENGLISH, GERMAN = (
    (EXAMPLES / f"news.{code}").read_text(encoding="utf-8").splitlines() for code in ("en", "de")
)
SMALL = ["--encoder", "small"]

_load_encoder = Encoder.load


@functools.cache
def _small():
    return Estimator.load(encoder="small", device="cpu")


def estimator(source="en", target="de"):
    return replace(_small(), source=Language(source), target=Language(target))


@pytest.fixture
def loaded_once(monkeypatch):
    """Commands get the encoder that is already in memory."""
    encoder = _small().encoder

    def load(name=None, engine=None):
        return encoder if name == "small" else _load_encoder(name, engine)

    monkeypatch.setattr(Encoder, "load", load)


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path

"""The default model of a language pair, from a shipped table. Choosing needs no network."""

import logging
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from unabridged.errors import ConfigError, ModelError
from unabridged.text.languages import Language

_ENGLISH = Language("en")
_OPUS_MT = "Helsinki-NLP/opus-mt-"
# The older repositories have one or the other, and each allows commercial use.
_OPUS_MT_LICENCE = "Apache-2.0 or CC-BY-4.0"
_PLAIN_MEGABYTES = 300


@dataclass(frozen=True)
class Step:
    model: str
    source: Language
    target: Language
    licence: str
    megabytes: int

    def __str__(self) -> str:
        size = f"{self.megabytes / 1000:.1f} GB" if self.megabytes > 999 else f"{self.megabytes} MB"
        pair = " to ".join(self.source.names_beside(self.target))
        return f"{pair}: {self.model} (about {size}, {self.licence})"


def default_steps(source: Language | None, target: Language | None) -> list[Step]:
    """An Opus-MT model, else two through English, else a multilingual model."""
    if source is None or target is None:
        raise ConfigError("give --from and --to, or a --model made for one language pair")
    if source.suits(target):
        raise ConfigError(f"--from and --to are both {source.name}; change one")
    if direct := next(_opus_mt(source, target), None):
        return [direct]
    first, second = next(_opus_mt(source, _ENGLISH), None), next(_opus_mt(_ENGLISH, target), None)
    if first and second:
        return [first, second]
    for entry in _table()["multilingual"]:
        if _reads(entry["languages"], source) and _writes(entry["languages"], target):
            return [Step(entry["name"], source, target, entry["licence"], entry["megabytes"])]
    if first and not source.is_like(_ENGLISH):
        return [first, *default_steps(_ENGLISH, target)]
    if second and not source.is_like(_ENGLISH):
        return [*default_steps(source, _ENGLISH), second]
    raise ModelError(
        f"there is no default model from {source} to {target}; give --model, or --endpoint for a "
        "language model's server"
    )


def default_model(source: Language | None, target: Language | None) -> str:
    """For work on one network."""
    step, *more = default_steps(source, target)
    if more:
        raise ModelError(f"by default {source} to {target} takes two models; give one with --model")
    announce(step)
    return step.model


@cache
def announce(step: Step) -> None:
    """Say once which model was chosen."""
    logging.getLogger("unabridged").info("%s", step)


def _opus_mt(source: Language, target: Language) -> Iterator[Step]:
    for entry in _table()["opus_mt"]:
        if _reads(entry["sources"], source) and _writes(entry["targets"], target):
            licence = entry.get("licence", _OPUS_MT_LICENCE)
            yield Step(_OPUS_MT + entry["name"], source, target, licence, entry["megabytes"])
    for first, targets in _table()["plain"].items():
        for second in targets.split() if _reads(first, source) else ():
            if _writes(second, target):
                name = f"{_OPUS_MT}{first}-{second}"
                yield Step(name, source, target, _OPUS_MT_LICENCE, _PLAIN_MEGABYTES)


def _reads(codes: str, wanted: Language) -> bool:
    return any(_covers(Language.parse(code), wanted) for code in codes.split())


def _writes(codes: str, wanted: Language) -> bool:
    """A model may read any script of its language, but writes one."""
    return any(
        _covers(own, wanted) and own.likely_script == wanted.likely_script
        for own in map(Language.parse, codes.split())
    )


def _covers(own: Language, wanted: Language) -> bool:
    """A model of one region's variety, such as Congo Swahili, is not taken for the others."""
    return own.is_like(wanted) and own.region in (None, wanted.region)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("default_models.toml").read_text("utf-8"))

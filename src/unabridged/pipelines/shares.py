"""The texts of one training run: their sizes, their shares of a batch, and their noise."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from unabridged.errors import InputError
from unabridged.model.vocabulary import Vocabulary
from unabridged.pipelines.job import Text
from unabridged.text.lines import read_parallel
from unabridged.train.mixture import Change, tempered
from unabridged.train.noise import Noise
from unabridged.train.options import TrainOptions

# Real pairs are few and synthetic ones many, so each kind gets the square root of its size.
_BETWEEN_KINDS = 2.0


class Survey(NamedTuple):
    pairs: int
    characters: int
    digest: str


def survey(text: Text, docids: Path | None = None) -> Survey:
    digest, pairs, characters, usable = hashlib.sha256(), 0, 0, False
    for source, target in text.read():
        digest.update(f"{source}\n{target}\n".encode())
        pairs += 1
        characters += len(source) + len(target)
        usable = usable or bool(source.strip() and target.strip())
    if not usable:
        files = text.files
        raise InputError(f"{files[0]} and {files[1]} have no line with text on both sides")
    for _, name in read_parallel([text.files[0], docids], text.encoding) if docids else ():
        digest.update(f"{name}\n".encode())
    return Survey(pairs, characters, digest.hexdigest())


def share_out(texts: list[Text], pairs: list[int], options: TrainOptions) -> list[float]:
    """Among the kinds of text first, and then by temperature within each kind."""
    sizes: dict[str, dict[int, int]] = {}
    for number, text in enumerate(texts):
        sizes.setdefault(text.kind, {})[number] = pairs[number]
    learned = {kind: sum(own.values()) for kind, own in sizes.items() if kind != "denoising"}
    rest = 1 - options.denoising * ("denoising" in sizes)
    wholes = dict(zip(learned, tempered([*learned.values()], _BETWEEN_KINDS), strict=True))
    shares: dict[int, float] = {}
    for kind, own in sizes.items():
        whole = rest * wholes[kind] if kind in wholes else options.denoising
        within = tempered([*own.values()], options.pair_temperature)
        shares |= {number: whole * share for number, share in zip(own, within, strict=True)}
    return [shares[number] for number in range(len(texts))]


def has_zero_shot(texts: list[Text]) -> bool:
    sources, targets = {text.source for text in texts}, {text.target for text in texts}
    return len(targets) > 1 and len(sources | targets) > 2


def against_off_target(texts: list[Text]) -> list[Text]:
    """Where a source language only ever goes into one target, a network learns to ignore the tag.
    Restoring garbled text gives it a second, so each target language's largest text is added."""
    if not has_zero_shot(texts):
        return []
    sources = {text.source for text in texts}
    real = (text for text in texts if text.kind == "real")
    largest = {text.target: text for text in sorted(real, key=lambda t: survey(t).pairs)}
    return [
        Text(language, language, (text.files[1], text.files[1]), "denoising", text.encoding)
        for language, text in largest.items()
        if language in sources
    ]


def change_for(
    text: Text, vocabulary: Vocabulary, size: int, options: TrainOptions
) -> Change | None:
    if text.kind == "real" or (text.kind == "synthetic" and options.synthesis != "noise"):
        return None
    noise = Noise.of(vocabulary.source_subwords, size, text.source.spaced)
    return noise.mask_span if text.kind == "masked" else noise.garble

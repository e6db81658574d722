"""Whether a repaired model, ranked raw, translates as well as the original does by default."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from unabridged.engine.engine import Engine
from unabridged.metrics.corpus import bleu
from unabridged.model.folder import Model
from unabridged.quality.checks import is_copy
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import Hypothesis, Tokens

Found = TypeVar("Found")

_MOST_WORSE = 0.01
_LEAST_LENGTH = 0.95
_MOST_BLEU_LOST = 1.0


@dataclass(frozen=True)
class EncodedPair:
    source: str
    reference: str
    source_tokens: Tokens
    reference_tokens: Tokens


@dataclass(frozen=True)
class Trial:
    """Shares and lengths are measured against the original model's default translations."""

    temperature: float
    sentences: int
    empty_ratio: float
    short_ratio: float
    copy_ratio: float
    length_ratio: float
    bleu: float
    original_bleu: float

    @property
    def faults(self) -> list[str]:
        found = {
            "empty outputs": self.empty_ratio > 0,
            "short outputs": self.short_ratio > _MOST_WORSE,
            "copies": self.copy_ratio > _MOST_WORSE,
            "lost length": self.length_ratio < _LEAST_LENGTH,
            "lost BLEU": self.bleu < self.original_bleu - _MOST_BLEU_LOST,
        }
        return [fault for fault, present in found.items() if present]

    def __str__(self) -> str:
        return (
            f"temperature {self.temperature:g}, {self.sentences} dev lines ranked raw: "
            f"{self.empty_ratio:.1%} empty, {self.short_ratio:.1%} short, "
            f"{self.copy_ratio:.1%} copies, {self.length_ratio:.0%} of the original's length, "
            f"BLEU {self.bleu:.1f} against {self.original_bleu:.1f}"
        )


def search(
    engine: Engine, pairs: Sequence[EncodedPair], options: SearchOptions
) -> list[list[Hypothesis]]:
    return engine.run([engine.planner.job(pair.source_tokens, options) for pair in pairs])


def measure_trial(
    model: Model, temperature: float, found: Sequence[tuple[EncodedPair, Hypothesis, Hypothesis]]
) -> Trial:
    """`found` holds each pair with the original's output and the repaired model's."""
    vocabulary = model.vocabulary
    pairs, before, after = zip(*found, strict=True)
    old, new = ([vocabulary.decode(each.tokens) for each in side] for side in (before, after))
    references = [pair.reference for pair in pairs]
    return Trial(
        temperature=temperature,
        sentences=len(found),
        empty_ratio=fmean(not text.strip() for text in new),
        short_ratio=fmean(2 * len(b.tokens) < len(a.tokens) for _, a, b in found),
        copy_ratio=fmean(
            is_copy(pair.source, b) and not is_copy(pair.source, a)
            for pair, a, b in zip(pairs, old, new, strict=True)
        ),
        length_ratio=sum(len(b.tokens) for b in after) / sum(len(a.tokens) for a in before),
        bleu=bleu(new, references, vocabulary.target),
        original_bleu=bleu(old, references, vocabulary.target),
    )


def end_of_first(stages: int, end: float) -> float:
    """When the first of so many equal stages should be over."""
    return time.monotonic() + (end - time.monotonic()) / stages


def until(
    end: float,
    pairs: Sequence[EncodedPair],
    work: Callable[[Sequence[EncodedPair]], Iterable[Found]],
) -> Iterator[Found]:
    """Work through as many pairs as fit before `end`, and a few in any case."""
    start, done, size = time.monotonic(), 0, 4
    while done < len(pairs) and size > 0:
        yield from work(pairs[done : done + size])
        done, now = done + size, time.monotonic()
        size = min(2 * done, int(0.5 * (end - now) * done / max(now - start, 1e-3)))

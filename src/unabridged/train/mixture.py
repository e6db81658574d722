"""A data source that draws on several corpora: other language pairs, synthetic pairs, one-language
text. Each part of a step holds some of each, in the same proportions throughout."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unabridged.corpus.batches import stream_singly
from unabridged.corpus.documents import Pair
from unabridged.corpus.store import Store, read_counts
from unabridged.model.vocabulary import Frame
from unabridged.train.data import Batch
from unabridged.train.options import DataOptions

Change = Callable[[Pair, np.random.Generator], Pair]

_SAMPLED = 10_000


@dataclass(frozen=True)
class Stream:
    folder: Path
    frame: Frame
    share: float
    """Of the pairs that are drawn."""
    change: Change | None = None


def tempered(sizes: Sequence[float], temperature: float) -> list[float]:
    """Shares in proportion to size ** (1 / temperature), so that heat evens them out."""
    weights = [size ** (1 / temperature) for size in sizes]
    return [weight / sum(weights) for weight in weights]


@dataclass(frozen=True)
class MixedSource:
    """A part has the budget's tokens on average, not at most."""

    streams: Sequence[Stream]
    options: DataOptions
    seed: int

    def __call__(self, step: int) -> Iterator[list[Batch]]:
        parts = self.options.parts
        length = sum(stream.share * _mean_length(stream.folder) for stream in self.streams)
        pairs = max(1.0, self.options.batch_tokens / parts / length)

        def drawn(stream: Stream, part: int) -> int:
            return math.ceil(part * pairs * stream.share)

        readers = [
            stream_singly(stream.folder, self.seed + number, drawn(stream, step * parts))
            for number, stream in enumerate(self.streams)
        ]

        def batch(part: int) -> Batch:
            random = np.random.default_rng([self.seed, part])
            rows = [
                (*(stream.change(pair, random) if stream.change else pair), stream.frame)
                for stream, reader in zip(self.streams, readers, strict=True)
                for pair in itertools.islice(reader, drawn(stream, part + 1) - drawn(stream, part))
            ]
            sources, targets, frames = zip(*rows, strict=True) if rows else ((), (), ())
            return Batch(self.streams[0].frame, sources, targets, frames=frames)

        for first in itertools.count(step * parts, parts):
            if filled := [one for one in map(batch, range(first, first + parts)) if one.sources]:
                yield filled


def _mean_length(folder: Path) -> float:
    """Of a pair's longer side, with its EoS."""
    count = read_counts(folder).pairs
    sample = np.arange(0, count, max(1, count // _SAMPLED))
    return max(float(side.mean()) for side in Store(folder).lengths(sample)) + 1

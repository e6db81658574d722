"""The usual data source: batches of sentence pairs from a stored corpus."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unabridged.corpus.batches import group_by_length, stream_batches
from unabridged.model.vocabulary import Frame
from unabridged.train.options import DataOptions


@dataclass(frozen=True)
class Batch:
    """Pairs of bare subword ids."""

    frame: Frame
    sources: Sequence[Sequence[int]]
    targets: Sequence[Sequence[int]]

    def split(self, budget: int) -> list["Batch"]:
        """The same pairs, grouped by length into batches of at most `budget` tokens a side."""
        lengths = (np.array([len(row) for row in side]) for side in (self.sources, self.targets))
        return [
            Batch(self.frame, [self.sources[n] for n in group], [self.targets[n] for n in group])
            for group in group_by_length(next(lengths), next(lengths), budget)
        ]


@dataclass(frozen=True)
class CorpusSource:
    """Gives each step `parts` batches, which share its budget of tokens."""

    folder: Path
    frame: Frame
    options: DataOptions
    seed: int

    def __call__(self, step: int) -> Iterator[list[Batch]]:
        parts = self.options.parts
        budget = self.options.batch_tokens // parts
        stream = stream_batches(self.folder, budget, self.seed, skip=step * parts)
        while True:
            yield [Batch(self.frame, *pairs) for pairs in itertools.islice(stream, parts)]

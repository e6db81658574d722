"""Data sources: batches of sentence pairs from a stored corpus."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unabridged.corpus.batches import group_by_length, stream_batches, stream_pairs
from unabridged.corpus.documents import Past, recent
from unabridged.model.config import NetworkConfig
from unabridged.model.vocabulary import Frame
from unabridged.phrase.arrays import Array
from unabridged.train.options import DataOptions


@dataclass(frozen=True)
class Batch:
    """Pairs of bare subword ids."""

    frame: Frame
    sources: Sequence[Sequence[int]]
    targets: Sequence[Sequence[int]]
    pasts: Sequence[Past] | None = None
    """For a network with a context part, what came before each pair."""
    frames: Sequence[Frame] | None = None
    """Each pair's own, where their tags differ."""
    guides: Sequence[Array] | None = None
    """For each pair, [target and EoS, framed source]: weights on where one head should look."""

    def framed(self) -> tuple[list[list[int]], list[list[int]]]:
        """What the encoder reads of each pair, and what the decoder does."""
        frames = self.frames or [self.frame] * len(self.sources)
        return (
            [frame.around(source) for frame, source in zip(frames, self.sources, strict=True)],
            [[*frame.start, *target] for frame, target in zip(frames, self.targets, strict=True)],
        )

    def pick(self, pairs: Iterable[int]) -> "Batch":
        chosen = list(pairs)
        return Batch(
            self.frame,
            [self.sources[n] for n in chosen],
            [self.targets[n] for n in chosen],
            None if self.pasts is None else [self.pasts[n] for n in chosen],
            None if self.frames is None else [self.frames[n] for n in chosen],
            None if self.guides is None else [self.guides[n] for n in chosen],
        )

    def split(self, budget: int) -> list["Batch"]:
        """The same pairs, grouped by length into batches of at most `budget` tokens a side."""
        lengths = (np.array([len(row) for row in side]) for side in (self.sources, self.targets))
        return [self.pick(group) for group in group_by_length(next(lengths), next(lengths), budget)]


Source = Callable[[int], Iterator[list[Batch]]]
"""Given the steps already taken, yields the parts of each further step."""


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


@dataclass(frozen=True)
class DocumentSource(CorpusSource):
    """Pairs with their pasts. These are padded, so each part gets pairs of like length."""

    config: NetworkConfig

    def __call__(self, step: int) -> Iterator[list[Batch]]:
        assert self.config.context is not None
        most, places = self.config.context.sentences, self.config.max_positions
        for store, pairs in stream_pairs(self.folder, self.options.batch_tokens, self.seed, step):
            pasts = [recent(earlier, most, places) for earlier in store.before(pairs, most)]
            batch = Batch(self.frame, store.side(pairs, 0), store.side(pairs, 1), pasts)
            order = np.argsort(np.add(*store.lengths(pairs)), kind="stable")
            parts = np.array_split(order, self.options.parts)
            yield [batch.pick(part) for part in parts if len(part)]

"""Word alignment from start to end: Model 1, the diagonal model and Model 3, in both directions."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import regex

from unabridged.phrase.align import fertility, ibm
from unabridged.phrase.align.lexicon import WordTable
from unabridged.phrase.align.symmetry import Links, symmetrise
from unabridged.phrase.arrays import Array, Rows, number_words
from unabridged.phrase.options import AlignOptions
from unabridged.phrase.words.tokens import bare

Advance = Callable[[float], None]
"""Told what further share of a job is done."""

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


class Direction(NamedTuple):
    links: Array
    """For each generated word, the position of the word that it comes from, or -1."""
    table: WordTable
    fertilities: Array
    """n(fertility | word) for each generating word."""


class Alignment(NamedTuple):
    links: Links
    forward: Direction
    reverse: Direction


def stem_numbers(words: Sequence[str], letters: int) -> Array:
    """For each word, a number that it shares with those that begin alike, in any case.

    A small corpus has too few examples of each form of a word to align it.
    """
    folded = (bare(word).casefold() for word in words)
    stems = (word[: letters or None] if _LETTERS.fullmatch(word) else word for word in folded)
    return number_words([stems])[0].values


def alignable(sources: Rows, targets: Rows, options: AlignOptions) -> Array:
    """The numbers of the pairs that have words on both sides, and not too many."""
    lengths = np.stack([sources.lengths, targets.lengths])
    return np.flatnonzero((lengths.min(axis=0) > 0) & (lengths.max(axis=0) <= options.max_words))


def align(
    sources: Rows,
    targets: Rows,
    options: AlignOptions,
    threads: int = 1,
    deadline: float = math.inf,
    advance: Advance = lambda _: None,
) -> Alignment:
    """Align `alignable` pairs. Past `deadline`, a `time.monotonic()`, each model gets one round."""
    halfway = deadline if threads > 1 else (time.monotonic() + deadline) / 2
    abandoned = threading.Event()

    def step(share: float) -> None:
        if abandoned.is_set():  # by Ctrl-C, which only the main thread hears
            raise CancelledError
        advance(share)

    with ThreadPoolExecutor(min(threads, 2)) as pool:
        jobs = [
            pool.submit(_direction, sources, targets, options, halfway, step),
            pool.submit(_direction, targets, sources, options, deadline, step),
        ]
        try:
            forward, reverse = (job.result() for job in jobs)
        finally:
            abandoned.set()
    links = symmetrise(sources, targets, forward.links, reverse.links, options.symmetrise)
    return Alignment(links, forward, reverse)


def _direction(
    sources: Rows, targets: Rows, options: AlignOptions, deadline: float, advance: Advance
) -> Direction:
    share = 0.5 / (options.model1_rounds + options.diagonal_rounds + options.model3_rounds)

    def wanted(done: int) -> bool:
        advance(share)
        return not done or time.monotonic() < deadline

    grids = ibm.make_grids(sources, targets)
    table, tension = ibm.uniform(grids), ibm.FIRST_TENSION
    for _ in filter(wanted, range(options.model1_rounds)):
        counts = ibm.expect(grids, table).counts
        table = ibm.maximise(grids, counts)
    for _ in filter(wanted, range(options.diagonal_rounds)):
        counts, _likelihood, distance = ibm.expect(grids, table, tension)
        table = ibm.maximise(grids, counts, ibm.SPARSE_PRIOR)
        tension = ibm.fit_tension(grids, distance)
    links = ibm.best_links(grids, table, tension if options.diagonal_rounds else None)
    model = fertility.first_model(grids, table, tension)
    for _ in filter(wanted, range(options.model3_rounds)):
        found = fertility.expect(grids, model, links)
        counts = found.table
        model = fertility.maximise(model, ibm.maximise(grids, counts, ibm.SPARSE_PRIOR), found)
    words = WordTable.pruned(grids.table, ibm.maximise(grids, counts))
    return Direction(links, words, model.fertilities[1:])

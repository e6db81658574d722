"""The job behind `align`: parallel lines to word alignments in the Pharaoh format."""

import logging
from collections.abc import Sequence

import numpy as np
import regex

from unabridged.phrase.align.pipeline import Advance, align, alignable, stem_numbers
from unabridged.phrase.arrays import Rows, number_words
from unabridged.phrase.options import AlignOptions
from unabridged.phrase.words.tokens import Tokeniser, bare
from unabridged.text.languages import Language

log = logging.getLogger("unabridged")

Words = Sequence[Sequence[str]]

_CORE = regex.compile(r"\w(?:.*\w)?")


def tokenised(lines: Sequence[str], language: Language) -> Words:
    tokeniser = Tokeniser.learn(language, lines)
    return [list(map(bare, tokeniser.split(line))) for line in lines]


def pharaoh(
    sources: Words, targets: Words, options: AlignOptions, threads: int, advance: Advance
) -> list[str]:
    """For each pair, its links as `0-0 1-2`: a source and a target position, from 0."""
    given, wanted = (_stemmed(sentences, options.stem_letters) for sentences in (sources, targets))
    kept = alignable(given, wanted, options)
    if too_long := int((np.maximum(given.lengths, wanted.lengths) > options.max_words).sum()):
        message = "warning: %s pairs have over %d words and get no links; raise --max-words"
        log.warning(message, f"{too_long:,}", options.max_words)
    lines = [""] * len(sources)
    if len(kept):
        given, wanted = given.take(kept), wanted.take(kept)
        links = align(given, wanted, options, threads, advance=advance).links
        edges = np.searchsorted(links.source, given.starts)
        for number, line in enumerate(kept):
            own = slice(edges[number], edges[number + 1])
            left = (links.source[own] - given.starts[number]).tolist()
            right = (links.target[own] - wanted.starts[number]).tolist()
            lines[line] = " ".join(f"{i}-{j}" for i, j in zip(left, right, strict=True))
    return lines


def _stemmed(sentences: Words, letters: int) -> Rows:
    """`House,` and `house` are one word to the aligner."""
    rows, words = number_words(sentences)
    cores = [core[0] if (core := _CORE.search(word)) else word for word in words]
    return rows.renumbered(stem_numbers(cores, letters))

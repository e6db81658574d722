"""From parallel text to an untuned model."""

import itertools
import logging
import math
from collections.abc import Iterable, Sequence

import numpy as np

from unabridged.errors import InputError
from unabridged.phrase.align.lexicon import Lexicon, count_lengths
from unabridged.phrase.align.pipeline import Advance, align, alignable, stem_numbers
from unabridged.phrase.learn.extraction import build_table, extract
from unabridged.phrase.lm import kneser_ney
from unabridged.phrase.lm.ngrams import LanguageModel
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.options import PhraseOptions
from unabridged.phrase.words.side import Side
from unabridged.text.languages import Language

log = logging.getLogger("unabridged")


def train(
    pairs: Sequence[tuple[str, ...]],
    languages: tuple[Language, Language],
    options: PhraseOptions,
    *,
    language_model: LanguageModel | None = None,
    more_text: Iterable[str] = (),
    threads: int = 1,
    deadline: float = math.inf,
    advance: Advance = lambda _: None,
) -> PhraseModel:
    """With no `language_model`, one is estimated from the targets and `more_text`.

    `deadline` shortens the word alignment.
    """
    source, all_sources = Side.learn(languages[0], [pair[0] for pair in pairs], splits=True)
    target, all_targets = Side.learn(languages[1], [pair[1] for pair in pairs], splits=False)
    kept = alignable(all_sources, all_targets, options)
    if not len(kept):
        raise InputError(
            f"every training pair is empty on a side or over {options.max_words} words; "
            "put one sentence on a line, or raise --max-words"
        )
    if left_out := len(pairs) - len(kept):
        message = "left out %s pairs that are empty on a side or over %d words"
        log.warning(message, f"{left_out:,}", options.max_words)
    sources, targets = all_sources.take(kept), all_targets.take(kept)

    if language_model is None:
        log.info("estimating the language model")
        rows = map(all_targets.row, range(all_targets.size))
        own = ([target.words[word] for word in row.tolist()] for row in rows)
        text = filter(None, itertools.chain(own, map(target.read, more_text)))
        language_model = kneser_ney.estimate(text, options.lm_order)
    log.info("aligning the words of %s pairs", f"{len(kept):,}")
    stems = [stem_numbers(side.words, options.stem_letters) for side in (source, target)]
    links, forward, reverse = align(
        sources.renumbered(stems[0]),
        targets.renumbered(stems[1]),
        options,
        threads,
        deadline,
        advance,
    )
    found = extract(sources, targets, links, options.phrase_length)
    table = build_table(found, links, len(source.words))
    log.info("kept %s phrase pairs", f"{len(table.scores):,}")
    lengths = count_lengths(all_sources, all_targets, options.max_words)
    fertilities = forward.fertilities.astype(np.float32)
    return PhraseModel(
        source=source,
        target=target,
        table=table,
        language_model=language_model,
        lexicon=Lexicon(forward.table, reverse.table, lengths, fertilities, *stems),
        distortion_limit=options.distortion_limit,
        notes={"pairs": len(kept)},
    )

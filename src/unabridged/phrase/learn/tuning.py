"""Tuning a model's weights: decode the dev text, add to the n-best lists, run MERT, repeat."""

import logging
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from unabridged.metrics.corpus import bleu
from unabridged.phrase.align.pipeline import Advance
from unabridged.phrase.arrays import Rows
from unabridged.phrase.decode.decoder import Candidates
from unabridged.phrase.decode.features import FIRST_WEIGHTS
from unabridged.phrase.learn import mert
from unabridged.phrase.model import PhraseModel, Sentence

log = logging.getLogger("unabridged")

_NBEST = 100
# Tuning has settled when the lists promise less BLEU than this over the last decoding.
_SETTLED = 0.1


class Tuned(NamedTuple):
    model: PhraseModel
    history: list[float]
    """Dev BLEU under the first weights, and after each round. The model has the best weights."""


class _Pool:
    """One dev sentence, and every candidate that any round has found for it."""

    def __init__(self, model: PhraseModel, forms: mert.Forms, source: str, reference: str) -> None:
        self.sentence: Sentence = model.read(source)
        self._forms = forms
        self._new = forms.number(self.sentence.new_words)
        self._reference = forms.number(model.target.read(reference))
        self._seen: set[bytes] = set()
        self.features = np.empty((0, len(model.weights)))
        self.statistics = mert.bleu_statistics(Rows.of([]), self._reference)

    def add(self, found: Candidates) -> None:
        keys = [row.tobytes() for row in found.features.astype(np.float32)]
        fresh = np.array([n for n, key in enumerate(keys) if key not in self._seen], np.int64)
        self._seen.update(keys)
        words, known = found.words.take(fresh), self._forms.known
        copied = words.values >= len(known)
        forms = known[np.where(copied, 0, words.values)]
        forms[copied] = self._new[words.values[copied] - len(known)]
        statistics = mert.bleu_statistics(Rows(forms, words.starts), self._reference)
        self.features = np.vstack([self.features, found.features[fresh]])
        self.statistics = np.vstack([self.statistics, statistics])


def tune(
    model: PhraseModel,
    pairs: Sequence[tuple[str, ...]],
    rounds: int,
    seed: int = 1,
    threads: int = 1,
    deadline: float = math.inf,
    advance: Advance = lambda _: None,
) -> Tuned:
    """`pairs` have words on both sides. A round that `deadline` cuts short counts for nothing."""
    forms, random = mert.Forms(model.target.words), np.random.default_rng(seed)
    pools = [_Pool(model, forms, *pair) for pair in pairs]
    references = [reference for _, reference in pairs]
    prior = np.array(list(FIRST_WEIGHTS.values()))
    best, history = model, []
    for done in range(rounds + 1):
        started = time.monotonic()
        texts = _decode(model, pools, _NBEST if done < rounds else 1, threads, deadline)
        if texts is None:
            break
        history.append(bleu(texts, references, model.target.language))
        log.info("tuning round %d: dev BLEU %.2f", done, history[-1])
        advance(1 / (rounds + 1))
        best = model if history[-1] == max(history) else best
        latest = deadline - 1.2 * (time.monotonic() - started)
        if done == rounds or time.monotonic() > latest:
            break
        lists = mert.Lists.of([p.features for p in pools], [p.statistics for p in pools])
        weights = mert.optimise(lists, model.decoder.weights, prior, random, latest)
        if lists.bleu(weights) < lists.bleu(model.decoder.weights) + _SETTLED:
            break
        model = model.weighted(weights)
    return Tuned(best, history)


def _decode(
    model: PhraseModel, pools: list[_Pool], nbest: int, threads: int, deadline: float
) -> list[str] | None:
    """Add to each pool, and give the best translations, or None if time ran out."""
    decoder = model.decoder

    def decode(pool: _Pool) -> str | None:
        if time.monotonic() > deadline:
            return None
        found = decoder.decode(pool.sentence.numbers, pool.sentence.copies, nbest)
        pool.add(found)
        return model.output(pool.sentence, found, 0).text

    with ThreadPoolExecutor(threads) as workers:
        texts = [text for text in workers.map(decode, pools) if text is not None]
    return texts if len(texts) == len(pools) else None

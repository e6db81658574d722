import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from toy_training import FRAME

from unabridged.corpus.store import write_store
from unabridged.train.mixture import MixedSource, Stream, tempered
from unabridged.train.noise import Noise
from unabridged.train.options import DataOptions

MASK = 99
# Even tokens begin a word.
NOISE = Noise(frozenset(range(0, 40, 2)), MASK)
SENTENCE = list(range(40))


@pytest.fixture
def source(tmp_path):
    streams = []
    for tag, (count, share) in enumerate([(10, 0.25), (500, 0.75)]):
        folder = tmp_path / str(tag)
        write_store(folder, [([n, 2, 3, 4], [n]) for n in range(count)], 1000, (9, 9))
        change = NOISE.garble if tag else None
        streams.append(Stream(folder, replace(FRAME, before=(tag,)), share, change))
    return MixedSource(streams, DataOptions(batch_tokens=200), seed=1)


def test_corpora_are_drawn_by_their_shares_and_keep_their_tags(source):
    batches = [batch for step in itertools.islice(source(0), 10) for batch in step]
    drawn = [(s[0], t[1]) for batch in batches for s, t in zip(*batch.framed(), strict=True)]
    assert Counter(pair for tag, pair in drawn if tag == 0) == dict.fromkeys(range(10), 10)
    assert len({pair for tag, pair in drawn if tag == 1}) == 300


def test_a_resumed_source_gives_the_same_batches(source):
    assert next(source(30)) == next(itertools.islice(source(0), 30, None))


def test_temperature_evens_shares_out():
    assert tempered([1, 32], 1) == pytest.approx([1 / 33, 32 / 33])
    assert tempered([1, 32], 5) == pytest.approx([1 / 3, 2 / 3])


def test_noise_keeps_words_whole_and_near_their_places():
    random, moves = np.random.default_rng(0), set()
    for _ in range(200):
        noisy, target = NOISE.garble((SENTENCE, SENTENCE), random)
        kept = [token for token in noisy if token != MASK]
        assert target == SENTENCE and kept[1::2] == [token + 1 for token in kept[::2]]
        moves |= {place - sorted(kept[::2]).index(word) for place, word in enumerate(kept[::2])}
        assert NOISE.garble(([0], [0]), random)[0]
    assert moves == {-2, -1, 0, 1, 2}


def test_mass_asks_for_the_half_that_it_hides():
    random = np.random.default_rng(0)
    for _ in range(20):
        source, span = NOISE.mask_span((SENTENCE, SENTENCE), random)
        start = span[0]
        assert span == SENTENCE[start : start + 20] and source.count(MASK) >= 10
        assert source[:start] + source[start + 20 :] == SENTENCE[:start] + SENTENCE[start + 20 :]

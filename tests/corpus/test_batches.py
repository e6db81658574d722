import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged.corpus import batches
from unabridged.corpus.store import read_counts, write_store
from unabridged.corpus.subwords import learn_subwords
from unabridged.model.subwords import MappedSubwords

PAIRS = [([70_000 + n] * (1 + n % 7), [n] * (1 + n % 90)) for n in range(500)]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_WINDOW", 3)
    write_store(tmp_path / "c", [([], [1]), *PAIRS, ([1], [1] * 91)], 80_000, (90, 90))
    return tmp_path / "c"


def test_an_epoch_holds_every_pair_once_in_a_new_order(store):
    counts = read_counts(store)
    assert (counts.pairs, list(counts.dropped.values())) == (500, [1, 1])
    stream = batches.stream_batches(store, 300, seed=1)
    pairs = (pair for batch in stream for pair in zip(*batch, strict=True))
    first, second = (list(itertools.islice(pairs, 500)) for _ in range(2))
    assert sorted(first) == sorted(second) == PAIRS
    assert first != second


@pytest.mark.parametrize("skip", [1, 40, 200])
def test_skipping_equals_reading(store, skip):
    read = itertools.islice(batches.stream_batches(store, 300, 1), skip, skip + 50)
    assert list(itertools.islice(batches.stream_batches(store, 300, 1, skip), 50)) == list(read)


@given(st.lists(st.tuples(*[st.integers(0, 150)] * 2), min_size=1), st.integers(0, 400))
def test_groups_keep_to_the_budget(lengths, budget):
    lengths = np.array(lengths)
    groups = batches.group_by_length(*lengths.T, budget)
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    for group in groups:
        assert len(group) == 1 or (lengths[group] + 1).sum(0).max() <= budget
    for group, following in itertools.pairwise(groups):
        assert (lengths[[*group, following[0]]] + 1).sum(0).max() > budget


def test_subwords_keep_every_character_even_if_the_size_is_too_small(tmp_path):
    lines = [
        "我们明天坐火车去海边，好吗？",
        "20 m² … Größe ½",
        "".join(map(chr, range(0x4E00, 0x4F00))),
    ]
    learn_subwords(lines, 300, 16, tmp_path / "t")
    tokens = json.loads((tmp_path / "t" / "vocab.json").read_text())
    subwords = MappedSubwords(tmp_path / "t" / "target.spm", tokens)
    assert [subwords.decode(subwords.encode(line)) for line in lines] == lines
    assert subwords.encode("Gro\u0308ße\t½") == subwords.encode("Größe ½")

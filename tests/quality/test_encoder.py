import numpy as np
import pytest
from estimating import ENGLISH, GERMAN, estimator

from unabridged.engine.kernels import cpu
from unabridged.engine.options import EngineOptions
from unabridged.quality import matching, signals
from unabridged.quality.bert import PackedBert
from unabridged.quality.encoder import WINDOW, Encoder
from unabridged.quality.encoder_kinds import find_encoder
from unabridged.quality.loading import PlainBert

needs_kernels = pytest.mark.skipif(not cpu.USABLE, reason="Numba is turned off")


@pytest.fixture(scope="module")
def encoder():
    return estimator().encoder


@needs_kernels
def test_int8_agrees_with_transformers(encoder):
    texts = [*ENGLISH[:3], "Ja", "我们明天去海边。"]
    plain = Encoder.load("small", EngineOptions(precision="float32", device="cpu"))
    assert isinstance(plain.bert, PlainBert)
    firsts = np.linspace(-1, 1, 2 * encoder.kind.width, dtype=np.float32).reshape(2, -1)
    assert np.allclose(encoder.bert.pool(firsts), plain.bert.pool(firsts), atol=1e-5)
    for ours, theirs in zip(encoder.encode(texts), plain.encode(texts), strict=True):
        assert (ours.states * theirs.states).sum(axis=2).min() > 0.99
        assert ours.vector @ theirs.vector > 0.995


@needs_kernels
def test_a_text_is_encoded_alike_whatever_its_company_and_the_threads(encoder):
    folder, kind = find_encoder("small")
    bert = PackedBert(folder.resolve(), kind.layers, 3)
    together = Encoder(encoder.kind, encoder.tokenizer, bert).encode([*ENGLISH, *GERMAN])
    [alone] = encoder.encode([GERMAN[4]])
    assert np.allclose(together[24].states, alone.states, atol=1e-5)


def test_a_long_text_is_read_whole_in_pieces_that_end_with_sentences(encoder, monkeypatch):
    text, read, seen = " ".join(ENGLISH), encoder.read, []
    monkeypatch.setattr(encoder, "read", lambda pieces: seen.extend(pieces) or read(pieces))
    [encoded] = encoder.encode([text])
    tokenizer = encoder.tokenizer
    assert len(seen) > 2
    assert max(map(len, seen)) <= WINDOW + 2
    assert [one for piece in seen for one in piece[1:-1]] == tokenizer.encode(text).ids[1:-1]
    assert all(tokenizer.decode(piece).endswith(".") for piece in seen)
    assert encoded.states.shape[1] == len(encoded.ids)
    assert encoded.spans[-1, 1] == len(text)


def test_control_tokens_in_a_text_are_text(encoder):
    [encoded] = encoder.encode(["Type </s> or <pad> to end."])
    special = {encoder.tokenizer.token_to_id(name) for name in ("</s>", "<pad>")}
    assert not special & set(encoded.ids.tolist())


def test_each_piece_is_held_against_its_own_translation(encoder):
    english = ["The ferry to the island is late again today. ", "Flour and water make pancakes. "]
    german = [
        "Die Fähre zur Insel hat heute wieder Verspätung. ",
        "Mehl und Wasser ergeben Fladen. ",
    ]
    texts = encoder.encode(["".join(english) * 8, "".join(german) * 8])
    assert np.array_equal(matching.pair_pieces(*texts), np.eye(16))


def test_a_text_without_sentence_ends_is_cut_between_words(encoder):
    [encoded] = encoder.encode(["hazelnuts " * 200])
    cuts = np.flatnonzero(np.diff(encoded.pieces))
    assert np.bincount(encoded.pieces).max() <= WINDOW
    assert (encoded.spans[cuts, 0] < encoded.spans[cuts + 1, 0]).all()


def test_neighbours_are_averaged():
    assert matching.around(np.array([3, 0, 0, 6], dtype=np.float32), 1).tolist() == [1.5, 1, 2, 3]


def test_a_run_needs_evidence_and_survives_one_doubtful_word(encoder):
    side = matching.match(*encoder.encode(["one two three four five six seven", "a"])).source

    def marked(*chances):
        return [side.text[a:b] for a, b in signals.runs(side, np.array(chances), evidence=0.75)]

    assert marked(0, 0.9, 0, 0, 0, 0, 0) == []
    assert marked(0, 0, 0.9, 0.9, 0.3, 0.9, 0) == ["three four five six"]
    assert marked(1, 1, 0, 0, 0, 1, 1) == ["one two", "six seven"]

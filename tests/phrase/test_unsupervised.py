"""Learning a cipher from two texts that share no sentence."""

import random

import numpy as np
import pytest
from toy_training import LEARNER, SMALL, flags

from unabridged import Translator
from unabridged.metrics.corpus import bleu
from unabridged.phrase.learn import vectors
from unabridged.text.languages import Language

WORDS, SHARED = 60, 12


def sentences(count, seed):
    """Walks in a fixed graph, in which each word has a few followers."""
    graph, draws = random.Random(0), random.Random(seed)
    followers = [graph.sample(range(WORDS), 4) for _ in range(WORDS)]
    for _ in range(count):
        walk = [draws.randrange(WORDS)]
        while len(walk) < 6:
            walk.append(draws.choice(followers[walk[-1]]))
        yield walk


def spell(walks, letters):
    """The first words are numbers, which both languages write alike."""
    names = [str(n) if n < SHARED else letters[n // 8] + letters[n % 8] * 2 for n in range(WORDS)]
    return [" ".join(names[word] for word in walk) for walk in walks]


def test_procrustes_and_csls_recover_a_planted_rotation_and_dictionary():
    random = np.random.default_rng(0)
    points, order = random.normal(size=(40, 8)), random.permutation(40)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    planted = np.linalg.qr(random.normal(size=(8, 8)))[0]
    rotation = vectors.procrustes(points[:10], points[:10] @ planted)
    assert rotation == pytest.approx(planted)
    scores = vectors.csls(points @ rotation @ (points @ planted)[order].T)
    assert (scores.argmax(0) == order).all()


def test_csls_passes_over_a_word_that_is_near_all():
    similar = np.eye(12) * 0.8
    similar[:, 0] = 0.9
    assert (vectors.csls(similar).argmax(1) == np.arange(12)).all()


@pytest.fixture
def mono(tmp_path):
    files = tmp_path / "a", tmp_path / "b"
    for seed, (path, letters) in enumerate(zip(files, ("abcdefgh", "stuvwxyz"), strict=True), 1):
        path.write_text("\n".join(spell(sentences(800, seed), letters)))
    return ["train", "--from", "fr", "--to", "en", "-o", tmp_path / "m", "--mono", *files]


def score(model):
    sources, references = (spell(sentences(40, 3), letters) for letters in ("abcdefgh", "stuvwxyz"))
    found = Translator.load(model).translate(sources, bare=True)
    return bleu([one.text for one in found], references, Language("en"))


def test_phrase_based_rounds_learn_the_cipher(mono, command, tmp_path):
    ran = command(*mono, "--arch", "phrase", "--max-minutes", "0.001")
    assert "phrase-1: round-trip BLEU" in ran.err and "phrase-2" not in ran.err
    assert score(tmp_path / "m") > 80 and score(tmp_path / "m.training/rounds/phrase-0") > 80


def test_they_seed_a_network(mono, command, tmp_path):
    options = LEARNER.replace(max_steps=150, vocabulary=200, rounds=2, teacher_rounds=1)
    assert "round-2: round-trip BLEU" in command(*mono, *flags(options)).err
    assert score(tmp_path / "m") > 50


def test_a_network_that_garbles_teaches_nothing(mono, command):
    options = SMALL.replace(max_steps=1, rounds=2, teacher_rounds=1, round_lines=200)
    ran = command(*mono, *flags(options))
    assert ran.code == 0 and "round-1 copies or garbles" in ran.err
    assert "far behind" in ran.err


def test_copying_stops_the_run(mono, command, tmp_path):
    ran = command(*mono[:-1], mono[-2], "--arch", "phrase")
    assert ran.code == 1 and "collapsed" in ran.err and not (tmp_path / "m").exists()


def test_nothing_from_parallel_text_may_help(mono, command):
    ran = command(*mono, "--encoder", "sentence-transformers/LaBSE")
    assert ran.code == 2 and "nothing may come from parallel text" in ran.err

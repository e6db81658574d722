"""What `train` makes of the corpora that it is given."""

import numpy as np
import pytest
from toy_training import SMALL, flags, make_job

from unabridged import InputError
from unabridged.corpus import store
from unabridged.corpus.overlap import choose_dev
from unabridged.corpus.reading import Corpus
from unabridged.pipelines.corpora import as_plain_files
from unabridged.pipelines.job import JobOptions

PAIRS = [(f"Satz {n}", f"第{n}句") for n in range(100)]


def table(path, pairs):
    path.write_bytes("".join(f"{a}\t{b}\n" for a, b in pairs).encode(errors="surrogateescape"))
    return path


def plain(folder, train, dev=None):
    job = JobOptions(
        train=table(folder / "a.tsv", train),
        dev=dev and table(folder / "b.tsv", dev),
        output=folder / "model",
    )
    job = as_plain_files(job, folder)
    return list(Corpus(job.train)), list(Corpus(job.dev))


def test_a_dev_set_is_set_aside_and_nothing_of_it_is_learned(tmp_path):
    shouted = [(f"{source.upper()}!", "别的") for source, _ in PAIRS]
    train, dev = plain(tmp_path, PAIRS + [(a, f"{b}{n}") for n, (a, b) in enumerate(shouted)])
    assert (len(train), len(dev)) == (180, 10)
    numbers = [{source.strip("SATZatz !") for source, _ in part} for part in (train, dev)]
    assert not numbers[0] & numbers[1]
    with pytest.raises(InputError, match="give --dev"):
        plain(tmp_path, PAIRS[:10])


def test_a_common_line_stays_in_the_training_text():
    dev = choose_dev([("Danke.", "谢谢")] * 20 + PAIRS)
    assert len(dev) == 6
    assert set(dev) <= set(PAIRS)


def test_overlap_and_bad_bytes_are_reported(tmp_path, caplog):
    given = [("satz  1.", "甲"), ("Neu", "第2句。"), ("Anders", "乙"), ("...", "...")]
    assert plain(tmp_path, [("\udcff", "x"), *PAIRS], given) == (PAIRS, given)
    assert "left out 1 lines of" in caplog.text
    assert "2 of 4 dev pairs (50.0%) overlap" in caplog.text


def test_targets_with_a_token_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_PAIRS_AT_ONCE", 7)
    random = np.random.default_rng(0)
    pairs = [
        (random.integers(5, size=3).tolist(), random.integers(5, size=2).tolist())
        for _ in range(50)
    ]
    store.write_store(tmp_path / "store", pairs, 5, (9, 9))
    assert store.Store(tmp_path / "store").targets_holding(1) == sum(1 in t for _, t in pairs)


def test_one_file_trains_and_resumes_and_unknown_tokens_are_reported(tmp_path, command):
    pairs = list(Corpus(make_job(tmp_path).train))[:100]
    words = ["train", "--from", "de", "--to", "en", "--train", table(tmp_path / "a.tsv", pairs)]
    words += ["-o", tmp_path / "model", *flags(SMALL.replace(max_steps=1, dev_lines=1))]
    first = command(*words)
    assert first.code == 0
    assert "5 pairs are set aside" in first.err
    assert "unknown token" not in first.err
    assert "resuming after step 1" in command(*words).err
    odd = table(tmp_path / "b.tsv", [*pairs[:3], ("zwei ☃", "two"), ("eins", "one ☃")])
    tuning = ["train", "--init", tmp_path / "model", "--train", odd, "--dev", odd, "--dev-lines", 1]
    tuned = command(*tuning, "-o", tmp_path / "tuned", "--max-steps", 1, "--threads", 1)
    assert "1 of 5 targets (20.0%) hold an unknown token" in tuned.err

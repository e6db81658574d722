"""Training ends by saying what the new model prefers."""

import re

from toy_training import SMALL, flags, make_job


def test_train_audits_dev_lines_beside_its_start_and_warns_only_of_a_fault(command, tmp_path):
    job = make_job(tmp_path)
    files = ["--from", "de", "--to", "en", "--train", *job.train, "--dev", *job.dev]
    untrained = command("train", *files, "-o", tmp_path / "a", *flags(SMALL), "--max-steps", 1)
    assert "audit of 20 dev lines, ranked raw at beam 8: 100% empty" in untrained.err
    assert "prefers empty or short outputs" in untrained.err

    tuning = ["--max-steps", 150, "--batch-tokens", 256, "--learning-rate", 0.01, "--threads", 1]
    tuning += ["--optimiser", "muon", "--dropout", 0, "--validate-every", 200, "--parts", 1]
    tuned = command("train", *files, "-o", tmp_path / "b", "--init", tmp_path / "a", *tuning)
    assert re.search(r"beam 8: 0% empty.*; before training: 100% empty", tuned.err)
    assert "prefers" not in tuned.err

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from checkpoints import ENGLISH, EXAMPLES
from running import COMMAND, T5_PAIR

from unabridged.translate import shards
from unabridged.translate.translator import Translator

NEWS = ["--source", EXAMPLES / "news.en"]


@pytest.fixture
def tiny(checkpoint):
    """Its weights are packed and cached, so that another process starts quickly."""
    Translator.load(checkpoint("opus-mt"))
    return ["--model", str(checkpoint("opus-mt")), "--threads", "1"]


def test_help_needs_no_torch():
    script = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules)); "
    script += "from unabridged.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "translate", "--help"], capture_output=True
    )
    assert b"--beam" in done.stdout
    assert done.stdout.split()[-1] == b"False"


def test_a_file_keeps_its_lines(command, tmp_path):
    (tmp_path / "in.gz").write_bytes(
        gzip.compress(b"\xef\xbb\xbfOpen the door.\r\n\n   \nThank you.")
    )
    ran = command("translate", tmp_path / "in.gz", *T5_PAIR, "-o", tmp_path / "out", "--strict")
    first, *blank, last, end = (tmp_path / "out").read_bytes().decode().split("\n")
    assert (ran.code, ran.out, blank, end) == (0, "", ["", "   "], "")
    assert "Tür" in first
    assert "Dank" in last


def test_flags_are_reported_and_strict_fails_on_them(command, tiny):
    ran = command("translate", EXAMPLES / "news.en", *tiny, "--json", "--strict", "--nbest", "2")
    assert ran.code == 1
    assert len(ran.records) == len(ENGLISH)
    flagged = [number for number, record in enumerate(ran.records, 1) if record["flags"]]
    assert f"line {flagged[0]}: " in ran.err
    assert f"{len(flagged)} of {len(ENGLISH)}" in ran.err
    assert ran.records[0]["nbest"][0]["translation"] == ran.records[0]["translation"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["translate", "missing.txt", *T5_PAIR], "missing.txt"),
        (["translate", "latin", *T5_PAIR], "latin, line 2"),
        (["translate", "one", *T5_PAIR[:4], "--to", "xx"], "'xx' is not a language"),
        (["translate", "one", *T5_PAIR[:4], "--to", "ja"], "it has en to de"),
        (["translate", "one", *T5_PAIR[:2]], "--to"),
        (["translate", "one"], "--from"),
        (["translate", "one", "--model", "./no/such/model"], "no such folder"),
        (["translate", "one", "--model", "."], "no model"),
        (["translate", "one", *T5_PAIR, "--beam", "1000000"], "4096"),
        (["translate", "one", *T5_PAIR, "--beam", "0"], "beam"),
        (["translate", "one", *T5_PAIR, "--device", "cuda:99"], "--device cpu"),
        (["translate", "one", *T5_PAIR, "-o", "no/folder"], "no folder"),
        (["translate", "one", *T5_PAIR, "--resume"], "--output"),
        (["translate", "one", *T5_PAIR, "-o", "./one"], "an input too"),
        (["audit", *T5_PAIR, "--source", "one", "--html", "one"], "is an input"),
        (
            ["score", *T5_PAIR, "--source", "one", "--target", "two"],
            "one has 1 lines but two has 2",
        ),
        (["audit", *T5_PAIR, "--source", "one", "--reference", "two"], "two has 2"),
        (["audit", *T5_PAIR, "--source", "one", "--beam", "4,wide"], "beam"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(words, message, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one").write_text("One.\n")
    (tmp_path / "two").write_text("Eins.\nZwei.\n")
    (tmp_path / "latin").write_bytes(b"fine\nGr\xfc\xdfe\n")
    ran = command(*words)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err


def test_with_no_model_and_no_network_opus_mt_is_named(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    words = [*COMMAND, "translate", "--from", "English", "--to", "DE"]
    done = subprocess.run(words, input="Hello.", env=offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 2)
    assert done.stderr.startswith("English to German: Helsinki-NLP/opus-mt-en-de (about 300 MB")
    assert "network" in done.stderr


def test_a_pipe_is_answered_line_by_line(tiny):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "translate", *tiny], **pipes, bufsize=0) as process:
        for line in (b"4087\n", b"* * *\n"):
            process.stdin.write(line)
            assert process.stdout.readline() == line
    assert process.returncode == 0


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_output(interruption, tiny, tmp_path):
    (tmp_path / "out").write_text("old")
    words = [*COMMAND, "translate", *tiny, "-o", tmp_path / "out"]
    with subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"4087\n")
        while not any(path.stat().st_size for path in tmp_path.glob(".out*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(interruption)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + interruption
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_resumed_run_does_only_what_is_left(command, tiny, tmp_path, monkeypatch):
    words = ["translate", EXAMPLES / "news.en", *tiny, "--bare", "--json"]
    wanted = command(*words).out
    monkeypatch.setattr(shards, "PART_LINES", 6)
    translate, started = Translator.translate_inputs, []

    def failing_once(self, inputs, **more):
        started.append(inputs[0].number)
        if len(started) == 3:
            raise OSError("the disk went away")
        return translate(self, inputs, **more)

    monkeypatch.setattr(Translator, "translate_inputs", failing_once)
    assert command(*words, "--resume", "-o", tmp_path / "out").code == 1
    assert not (tmp_path / "out").exists()
    assert command(*words, "--resume", "-o", tmp_path / "out").code == 0
    assert started == [0, 6, 12, 12, 18]
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [wanted]


def test_two_processes_write_what_one_does(command, tiny, tmp_path):
    lines = [ENGLISH[n // 200][:30] if n % 200 == 0 else str(n) for n in range(2500)]
    (tmp_path / "in").write_text("\n".join(lines))
    words = ["translate", tmp_path / "in", *tiny, "--search", "sample"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr"]
    torchrun += ["127.0.0.1", "--nproc-per-node", "2", "-m", "unabridged"]
    subprocess.run([*torchrun, *words, "-o", tmp_path / "out"], check=True, capture_output=True)
    assert (tmp_path / "out").read_text(encoding="utf-8") == command(*words).out


def test_score(command, tiny):
    ran = command("score", *tiny, *NEWS, "--target", EXAMPLES / "news.de")
    assert len(ran.records) == len(ENGLISH)
    for record in ran.records:
        assert record["log_prob"] == pytest.approx(sum(record["token_log_probs"]))


def test_a_strict_audit_fails_on_a_model_that_prefers_nothing(command, tiny, tmp_path):
    words = ["audit", *tiny, *NEWS, "--reference", EXAMPLES / "news.de", "--beam", "1,4"]
    ran = command(*words, "--limit", "5", "--json", "--strict", "--html", tmp_path / "a.html")
    figures = json.loads(ran.out)
    assert (ran.code, figures["sentences"]) == (1, 5)
    assert [(s["search"], s["beam"]) for s in figures["searches"]] == [("beam", 1), ("beam", 4)]
    assert figures["verdict"]["headline"] in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert command(*words, "--limit", "5").code == 0


def test_tune_prints_flags_that_translate_takes(command, tiny):
    ran = command("tune", *tiny, *NEWS, "--reference", EXAMPLES / "news.de", "--limit", "3")
    words = ran.out.split()
    trials = {float(line.split()[1][:-1]): line.split()[2] for line in ran.err.splitlines()}
    chosen = trials[float(words[words.index("--reward") + 1])]
    assert abs(float(chosen)) == min(abs(float(miss)) for miss in trials.values())
    assert command("translate", EXAMPLES / "letter.en", *tiny, *words).code == 0


def test_selfcheck_passes_and_can_fail(command, checkpoint, tmp_path, monkeypatch):
    from unabridged.engine import packing

    sound, misread = (shutil.copytree(checkpoint("opus-mt"), tmp_path / name) for name in "ab")
    assert command("selfcheck", "--model", sound).code == 0
    packed = packing.PackedNorm
    monkeypatch.setattr(packing, "PackedNorm", lambda *parts: packed(*parts[:-1], 0.5))
    ran = command("selfcheck", "--model", misread)
    assert ran.code == 1
    assert "FAILED" in ran.out

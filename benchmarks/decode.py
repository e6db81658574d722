"""Decoding speed beside CTranslate2 and transformers, English to German. For Linux.

    python benchmarks/decode.py DATA [WORK ...] [--runs 3]

DATA holds ntrex/test.{en,de}.gz and general-de-en/test.{en,de}.gz. Contenders take turns, and
each ratio is the median of the ratios within a turn. Run nothing else meanwhile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import torch
from decode_setup import T5, opus_shaped, pairs, run, t5

from unabridged import Translator
from unabridged.engine.buffers import Buffers
from unabridged.engine.fast import FastScorer
from unabridged.engine.packing import pack_matrix
from unabridged.metrics.corpus import bleu
from unabridged.model.folder import load_model

CORES = len(os.sched_getaffinity(0))
SENTENCE = (
    "The minister refused to comment on reports that she plans to leave the government "
    "before the end of next year."
)
FORCED_LENGTH = 30
OURS = {"contender": "ours"}
FORM = OURS | {"options": {"checks": "form"}}
BARE = OURS | {"options": {"bare": True}}
# A worker a core, with batches of 32, was the fastest setting that we found for CTranslate2.
PEER = {"contender": "ctranslate2", "workers": CORES, "threads": 1, "batch": 32}
PLAIN_SCRIPT = f"""
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained("{T5}", local_files_only=True)
model = AutoModelForSeq2SeqLM.from_pretrained("{T5}", local_files_only=True)
given = tokenizer("translate English to German: " + input(), return_tensors="pt")
print(tokenizer.decode(model.generate(**given, num_beams=4, max_new_tokens=99)[0]))
"""


def race(title, job, contenders, runs, references=None, once=()):
    """Print a table of contenders, with speeds relative to the first. Those in `once` are slow."""
    results = {name: [] for name in contenders}
    for turn in range(runs):
        for name, settings in contenders.items():
            if not (turn and name in once):
                results[name].append(run(job | settings))
    vocabulary = load_model(T5, "en", "de").vocabulary
    print(f"\n{title}\n{'':26}{'seconds':>9}{'tokens/s':>10}{'ratio':>7}{'BLEU':>6}{'peak GB':>9}")
    first = next(iter(results.values()))
    for name, own in results.items():
        outputs, seconds = own[0]["outputs"], median(result["seconds"] for result in own)
        tokens = sum(len(o if "length" in job else vocabulary.encode_target(o)) for o in outputs)
        ratio = median(a["seconds"] / b["seconds"] for a, b in zip(first, own, strict=False))
        score = f"{bleu(outputs, references, vocabulary.target):.1f}" if references else ""
        peak = max(result["peak"] for result in own)
        print(
            f"{name:26}{seconds:9.3f}{tokens / seconds:10.0f}{ratio:7.2f}{score:>6}{peak:9.2f}",
            flush=True,
        )
    return {name: median(result["seconds"] for result in own) for name, own in results.items()}


def batch(arguments, beam):
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 5))
    contenders = {"CTranslate2 int8": PEER, "ours": OURS, "ours --checks form": FORM}
    once = {
        "ours --bare --max-gap inf": OURS | {"options": {"bare": True, "max_gap": 1e9}},
        "ours --precision float32": OURS | {"engine": {"precision": "float32"}},
    }
    contenders |= once if beam > 1 else {"ours --bare": BARE}
    job, title = t5() | {"lines": lines, "beam": beam}, f"t5-small, beam {beam}, 400 lines"
    seconds = race(title, job, contenders, arguments.runs, references, once)
    needed = product_seconds(lines, beam)
    share = needed / seconds["ours --checks form"]
    print(f"Matrix products alone need {needed:.1f} s: {share:.0%} of ours with --checks form")


def overhead(arguments):
    """The two are close, so they get more turns."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 5))
    job, contenders = t5() | {"lines": lines, "beam": 4}, {"ours --bare": BARE, "ours": OURS}
    race("t5-small, beam 4, 400 lines", job, contenders, arguments.runs + 2, references)


def transformers(arguments):
    """On fewer lines and once, as it is slow."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 20))
    plain = {"contender": "transformers"}
    contenders = {"transformers float32": plain, "CTranslate2 int8": PEER, "ours": OURS}
    job = t5() | {"lines": lines, "beam": 4}
    race("t5-small, beam 4, 100 lines", job, contenders, 1, references)


def product_seconds(lines, beam):
    """The job's multiplications, at the speed of our product on operands that stay in cache."""
    operations = []

    class Counting(Buffers):
        def linear(self, inputs, count, matrix, *rest):
            operations.append(count * len(matrix.balance) * matrix.outputs)
            return super().linear(inputs, count, matrix, *rest)

        def add_linear(self, inputs, count, matrix, out):
            operations.append(count * len(matrix.balance) * matrix.outputs)
            super().add_linear(inputs, count, matrix, out)

    translator = Translator.load(T5, "en", "de")
    for scorer in translator.engine._scheduler._scorers:
        assert isinstance(scorer, FastScorer)
        scorer._buffers = Counting()
    translator.translate(lines, beam=beam)
    matrix, rows, calls = (
        pack_matrix(torch.randn(512, 1024), None, translator.engine.precision),
        96,
        3000,
    )

    def multiply(_core):
        work = Buffers()
        inputs = work.buffer("inputs", rows, 1024)
        inputs[:] = torch.randn(inputs.shape).numpy()
        for _ in range(calls):
            work.linear(inputs, rows, matrix, "out")

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(multiply, range(CORES)))
    return (time.perf_counter() - start) * sum(operations) / (CORES * calls * rows * 512 * 1024)


def subword_ids(lines):
    vocabulary = load_model(T5, "en", "de").vocabulary
    return [vocabulary.encode_source(line) for line in lines]


def opus(arguments):
    lines, _ = pairs(arguments.data, "ntrex/test", slice(None, None, 5))
    job = opus_shaped() | {"lines": subword_ids(lines), "length": FORCED_LENGTH}
    for beam in (4, 1):
        title = f"Opus-MT's shape, beam {beam}, 400 lines of {FORCED_LENGTH} tokens"
        race(title, job | {"beam": beam}, {"CTranslate2 int8": PEER, "ours": OURS}, arguments.runs)


def wide(arguments):
    lines, _ = pairs(arguments.data, "general-de-en/test", slice(arguments.wide_lines))
    job = t5() | {"lines": lines, "beam": 512, "rank": "none", "warm_up": False}
    contenders = {"CTranslate2 int8": PEER | {"batch": 1}, "ours --bare": BARE}
    race(f"t5-small, beam 512 ranked raw, {len(lines)} lines", job, contenders, arguments.runs)


def single(arguments):
    contenders = {
        f"CTranslate2, {CORES} threads": PEER | {"workers": 1, "threads": CORES},
        "CTranslate2, 1 thread": PEER | {"workers": 1},
        "ours": OURS,
    }
    job = {"beam": 4, "repeats": 7}
    race("t5-small, one sentence", job | t5() | {"lines": [SENTENCE]}, contenders, arguments.runs)
    job |= opus_shaped() | {"lines": subword_ids([SENTENCE]), "length": FORCED_LENGTH}
    race("Opus-MT's shape, one sentence", job, contenders, arguments.runs)


def command(*words, stdin=SENTENCE):
    """Seconds and peak GB of a whole command."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as text:
        text.write(stdin)
        text.seek(0)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([sys.executable, *words], stdin=text, **quiet)
        peak = 0.0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max(
                [peak, *(int(s.split()[1]) / 1024**2 for s in status if s.startswith("VmHWM"))]
            )
            time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{words} failed")
    return time.perf_counter() - start, peak


def translate_command(text, *flags):
    pair = ("--model", T5, "--from", "en", "--to", "de")
    return command("-m", "unabridged", "translate", *pair, *flags, stdin=text)


def start(arguments):
    turns = [
        (translate_command(SENTENCE)[0], command("-c", PLAIN_SCRIPT)[0])
        for _ in range(arguments.runs)
    ]
    ours, theirs = (median(times) for times in zip(*turns, strict=True))
    print(f"\nStart to first translation: ours {ours:.1f} s, a transformers script {theirs:.1f} s")


def scale(arguments):
    lines, _ = pairs(arguments.data, "ntrex/test", slice(None, None, 5))
    loading, _ = translate_command(SENTENCE)
    print(f"\nThe whole command, greedy, less {loading:.1f} s of loading")
    for times in (1, 10):
        seconds, peak = translate_command("\n".join(lines * times), "--beam", "1")
        print(f"{len(lines) * times:5} lines: {seconds - loading:.1f} s, {peak:.2f} GB")


WORK = {
    "beam": lambda arguments: batch(arguments, 4),
    "greedy": lambda arguments: batch(arguments, 1),
    "transformers": transformers,
    "overhead": overhead,
    "opus": opus,
    "wide": wide,
    "single": single,
    "start": start,
    "scale": scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(WORK)}; default: all")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--wide-lines", type=int, default=8)
    arguments = parser.parse_args()
    for name in arguments.work or WORK:
        WORK[name](arguments)

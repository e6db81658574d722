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
from pathlib import Path
from statistics import median

from decode_setup import T5, opus_shaped, pairs, run, t5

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
SAME_SEARCH = OURS | {"options": {"bare": True, "max_gap": 1e9}}
# What a processor without AVX2 would have, for Numba and for PyTorch's three libraries.
NO_AVX2 = {"NUMBA_CPU_NAME": "x86-64-v2", "NUMBA_CPU_FEATURES": "+ssse3,+sse4.2,+popcnt"}
NO_AVX2 |= {"ATEN_CPU_CAPABILITY": "default", "MKL_ENABLE_INSTRUCTIONS": "SSE4_2"}
NO_AVX2 |= {"ONEDNN_MAX_CPU_ISA": "SSE41"}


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
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, arguments.every))
    contenders = {"CTranslate2 int8": PEER, "ours --bare": BARE}
    contenders |= {"ours": OURS, "ours --bare --max-gap inf": SAME_SEARCH} if beam > 1 else {}
    once = {"ours --bare, float32": BARE | {"engine": {"precision": "float32"}}}
    job, title = t5() | {"lines": lines, "beam": beam}, f"t5-small, beam {beam}, {len(lines)} lines"
    race(title, job, contenders | once, arguments.runs, references, once)


def base(arguments):
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 4 * arguments.every))
    contenders = {"CTranslate2 int8": PEER, "ours --bare": BARE}
    job = t5("base") | {"lines": lines, "beam": 4}
    race(f"t5-base, beam 4, {len(lines)} lines", job, contenders, arguments.runs, references)


def portable(arguments):
    """The plain scorer runs where Numba is turned off."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 8 * arguments.every))
    generic = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse2"}
    contenders = {
        "plain scorer": BARE | {"environment": NO_AVX2 | {"NUMBA_DISABLE_JIT": "1"}},
        "kernels with SSE4.2": BARE | {"environment": NO_AVX2},
        "kernels for any target": BARE | {"environment": NO_AVX2 | generic},
    }
    job = t5() | {"lines": lines, "beam": 4}
    race(f"t5-small without AVX2, {len(lines)} lines", job, contenders, arguments.runs, references)


def overhead(arguments):
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, arguments.every))
    contenders = {"ours --bare": BARE, "ours --checks form": FORM, "ours": OURS}
    job = t5() | {"lines": lines, "beam": 4}
    race(f"t5-small, beam 4, {len(lines)} lines", job, contenders, arguments.runs, references)


def transformers(arguments):
    """On fewer lines and once, as it is slow."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 20))
    plain = {"contender": "transformers"}
    contenders = {"transformers float32": plain, "CTranslate2 int8": PEER, "ours": OURS}
    job = t5() | {"lines": lines, "beam": 4}
    race("t5-small, beam 4, 100 lines", job, contenders, 1, references)


def subword_ids(lines):
    vocabulary = load_model(T5, "en", "de").vocabulary
    return [vocabulary.encode_source(line) for line in lines]


def opus(arguments):
    lines, _ = pairs(arguments.data, "ntrex/test", slice(None, None, 2 * arguments.every))
    job = opus_shaped() | {"lines": subword_ids(lines), "length": FORCED_LENGTH}
    title = f"Opus-MT's shape, beam 4, {len(lines)} lines of {FORCED_LENGTH} tokens"
    race(title, job | {"beam": 4}, {"CTranslate2 int8": PEER, "ours": OURS}, arguments.runs)


def wide(arguments):
    lines, _ = pairs(arguments.data, "general-de-en/test", slice(arguments.wide_lines))
    job = t5() | {"lines": lines, "beam": 512, "rank": "none"}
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
    translate_command(SENTENCE)  # fills the caches
    turns = [
        (translate_command(SENTENCE)[0], command("-c", "import torch")[0])
        for _ in range(arguments.runs + 2)
    ]
    ours, ratio = median(own for own, _ in turns), median(own / other for own, other in turns)
    print(f"\nOne line from the shell: {ours:.1f} s, {ratio:.2f} times an import of torch")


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
    "base": base,
    "portable": portable,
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
    parser.add_argument("--every", type=int, default=5, help="use every Nth line")
    parser.add_argument("--wide-lines", type=int, default=8)
    arguments = parser.parse_args()
    for name in arguments.work or WORK:
        WORK[name](arguments)

"""Quality, time and memory of phrase-based models. Linux only.

python benchmarks/phrase.py DATA [multi30k] [scaling] [model1] [together]

Times are of whole commands, loading included. A small run comes first, so that none of them pays
for compiling the kernels.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nltk.translate import AlignedSent, IBMModel1

from unabridged.metrics.corpus import bleu
from unabridged.phrase.align import ibm
from unabridged.phrase.arrays import number_words
from unabridged.text.languages import Language
from unabridged.text.lines import read_lines

T5 = ["--model", "google-t5/t5-small", "--from", "en", "--to", "de"]
ROUNDS = 5


def run(*words):
    """Seconds, peak megabytes and standard output of a command."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        command = [sys.executable, "-m", "unabridged", *map(str, words)]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out, stderr=err).pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if status:
            sys.exit(err.read())
        return seconds, usage.ru_maxrss / 1024, out.read()


def files(folder, split, pair=("de", "en")):
    return [folder / f"{split}.{language}.gz" for language in pair]


def every(step, paths, scratch):
    """A sample with the same mix of text as the whole."""
    made = [scratch / f"{step}.{path.parent.name}.{path.stem}" for path in paths]
    for path, sample in zip(paths, made, strict=True):
        sample.write_text("".join(f"{line}\n" for line in list(read_lines(path))[::step]), "utf-8")
    return made


def train(text, dev, model, *more, pair=("de", "en")):
    languages = "--from", pair[0], "--to", pair[1]
    return run(
        "train", "--arch", "phrase", *languages, "--train", *text, "--dev", *dev, "-o", model, *more
    )


def translate(test, language, *more):
    """BLEU, lines a second, and each line's flags."""
    seconds, _, out = run("translate", test[0], "--json", *more)
    records = [json.loads(line) for line in out.splitlines()]
    texts = [record["translation"] for record in records]
    score = bleu(texts, list(read_lines(test[1])), Language(language))
    return score, len(texts) / seconds, [record["flags"] for record in records]


def multi30k(data, scratch):
    folder, model = data / "multi30k", scratch / "multi30k"
    seconds, memory, _ = train(files(folder, "train"), files(folder, "val"), model)
    print(f"Multi30k: trained and tuned in {seconds:.0f} s and {memory:,.0f} MB")
    score, speed, _ = translate(files(folder, "test_2016_flickr"), "en", "--model", model)
    print(f"Multi30k: BLEU {score:.1f} on test 2016, {speed:.0f} sentences a second")


def scaling(data, scratch):
    """Tuning costs the same for any corpus, so the time without it is given too."""
    folder, model = data / "general-de-en", scratch / "general"
    for step in (10, 1):
        text, dev = every(step, files(folder, "train"), scratch), files(folder, "dev")
        untuned, _, _ = train(text, dev, model, "--tuning-rounds", 0, "--dev-lines", 1)
        seconds, memory, _ = train(text, dev, model)
        score, speed, _ = translate(files(folder, "test"), "en", "--model", model)
        print(
            f"general-de-en, 1/{step}: {seconds:.0f} s ({untuned:.0f} s without tuning), "
            f"{memory:,.0f} MB; BLEU {score:.1f} on newstest2014, {speed:.0f} lines a second"
        )


def model1(data, _scratch):
    """From the same lists of words to the table and the best links, on one thread."""
    paths = files(data / "multi30k", "train")
    sources, targets = ([line.lower().split() for line in read_lines(path)] for path in paths)

    def ours(sources, targets):
        grids = ibm.make_grids(number_words(sources)[0], number_words(targets)[0])
        table = ibm.uniform(grids)
        for _ in range(ROUNDS):
            table = ibm.maximise(grids, ibm.expect(grids, table).counts)
        return ibm.best_links(grids, table)

    ours(sources[:9], targets[:9])
    started = time.perf_counter()
    ours(sources, targets)
    middle = time.perf_counter()
    IBMModel1(list(map(AlignedSent, targets, sources)), ROUNDS)
    fast, slow = middle - started, time.perf_counter() - middle
    print(
        f"Model 1, {ROUNDS} rounds: {fast:.2f} s; NLTK {slow:.1f} s; {slow / fast:.0f} times faster"
    )


def together(data, scratch):
    folder, model, pair = data / "general-de-en", scratch / "en-de", ("en", "de")
    train(files(folder, "train", pair), files(folder, "dev", pair), model, pair=pair)
    source, reference = every(6, files(folder, "dev", pair), scratch)
    tuned = run("tune", *T5, "--rescore", model, "--source", source, "--reference", reference)[2]
    test = every(4, files(data / "ntrex", "test", pair), scratch)
    for name, more in {
        "phrase-based": ["--model", model],
        "t5-small": T5,
        "t5-small, fallback": [*T5, "--fallback", model],
        "t5-small, rescored": [*T5, "--rescore", model],
        f"t5-small, {tuned.strip()}": [*T5, *tuned.split()],
    }.items():
        score, _, flags = translate(test, "de", *more)
        stood_in = sum("fallback" in own for own in flags)
        print(f"{name}: BLEU {score:.1f}, {sum(map(bool, flags))} flagged, {stood_in} by fallback")


def main():
    parts = {part.__name__: part for part in (multi30k, scaling, model1, together)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds multi30k/, general-de-en/ and ntrex/")
    parser.add_argument("parts", nargs="*", default=["multi30k", "scaling", "model1"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = every(20, files(arguments.data / "multi30k", "val"), scratch)
        train(small, small, scratch / "first")
        for part in arguments.parts:
            parts[part](arguments.data, scratch)
            sys.stdout.flush()


if __name__ == "__main__":
    main()

"""How well sentences are found: split from paragraphs, joined from wrapped lines, and paired.

python benchmarks/sentences.py DATA
"""

import ast
import gzip
import itertools
import math
import sys
from pathlib import Path

from unabridged.text.languages import Language
from unabridged.text.sentence_costs import sure_pairs
from unabridged.text.sentences import split_sentences
from unabridged.text.wrapping import break_places, unwrapped, width

LANGUAGES = "en de fr ro es ru tr ar hi ko th km zh ja"
LINES = 600


def read(path):
    return gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]


def filled(text, language, columns=72):
    """The text as an editor wraps it."""
    lines, start, last = [], 0, 0
    for place in [*break_places(text, language), len(text)]:
        if width(text[start:place].rstrip()) > columns and last > start:
            lines.append(text[start:last].rstrip())
            start = last
        last = place
    return [*lines, text[start:]]


def splitting(data):
    print("| Language | Line ends found | Lines cut | Lines joined | Wrapped sentences whole |")
    print("|---|---|---|---|---|")
    for code in LANGUAGES.split():
        language = Language.parse(code)
        lines = [line.strip() for line in read(data / f"ntrex/test.{code}.gz")[:LINES]]
        space = "" if code in ("zh", "ja") else " "
        found = [
            len(first + space) in itertools.accumulate(map(len, split_sentences(both, language)))
            for first, second in itertools.pairwise(lines)
            for both in [first + space + second]
        ]
        cut = [len(split_sentences(line, language)) > 1 for line in lines]
        joined = len(lines) - len(list(unwrapped(lines, language)))
        wrapped = [one for line in lines for one in (*filled(line, language), "")]
        blocks = itertools.groupby(unwrapped(wrapped, language), key=lambda one: bool(one.text))
        blocks = [list(own) for worded, own in blocks if worded]
        whole = [
            len(block) <= len(split_sentences(line, language))
            for line, block in zip(lines, blocks, strict=True)
            if width(line) > 72
        ]
        shares = (*map(mean, (found, cut)), joined / len(lines), mean(whole))
        print(f"| {code} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def pairing(data):
    """Paragraphs of two to six of the links that people made, some of them without a partner."""
    sources, targets = (read(data / f"textberg/dev.{code}.gz") for code in ("de", "fr"))
    gold = [
        [ast.literal_eval(side) for side in line.split(":")[:2]]
        for line in read(data / "textberg/dev.links.gz")
    ]
    counts = {"Equal counts": [0, 0], "The aligner": [0, 0]}
    for length in range(2, 7):
        for start in range(len(gold) - length):
            links = gold[start : start + length]
            ours, theirs = (sorted(n for link in links for n in link[side]) for side in (0, 1))
            if min(len(ours), len(theirs)) < 2:
                continue
            sure = sure_pairs([sources[n] for n in ours], [targets[n] for n in theirs])
            found = {
                "Equal counts": [([a], [b]) for a, b in zip(ours, theirs, strict=False)]
                * (len(ours) == len(theirs)),
                "The aligner": [([ours[a]], [theirs[b]]) for a, b in sure],
            }
            for name, pairs in found.items():
                counts[name][0] += len(pairs)
                counts[name][1] += sum(list(pair) not in links for pair in pairs)
    print("\n| Paired by | Sentences paired | Wrongly |\n|---|---|---|")
    for name, (pairs, wrong) in counts.items():
        print(f"| {name} | {pairs} | {wrong / pairs:.1%} |")


def mean(values):
    return sum(values) / len(values) if values else math.nan


if __name__ == "__main__":
    splitting(Path(sys.argv[1]))
    pairing(Path(sys.argv[1]))

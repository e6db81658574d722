"""How well `check` aligns documents, finds dropped sentences, and bears a whole book.

python benchmarks/check.py DATA alignment
python benchmarks/check.py DATA dropped [--first 400] [--lines 1597] [--languages de,ru,zh]
python benchmarks/check.py DATA book [--words 100000]
"""

import argparse
import ast
import gzip
import random
import resource
import time
from collections import Counter
from pathlib import Path

from unabridged import Estimator, check_documents
from unabridged.evaluation.check.reading import File

DROPPED_SHARE = 0.05


def read(path):
    return gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]


def as_paragraphs(lines, chance, space=" "):
    """Plain text with a paragraph on each line, parted at random."""
    text = "".join(line.strip() + ("\n\n" if chance.random() < 0.25 else space) for line in lines)
    return File("text.txt", text.encode())


def alignment(settings, estimator):
    folder = settings.data / "textberg"
    gold = {
        tuple(tuple(ast.literal_eval(side)) for side in line.split(":")[:2])
        for line in read(folder / "dev.links.gz")
    }
    files = folder / "dev.de.gz", folder / "dev.fr.gz"
    result = check_documents(*files, source="de", target="fr", sentences=True, estimator=estimator)
    found = {(tuple(link.source), tuple(link.translation)) for link in result.links}
    gold, found = ({link for link in links if all(link)} for links in (gold, found))
    right = len(gold & found)
    print(
        f"Precision {right / len(found):.3f}, recall {right / len(gold):.3f}, "
        f"strict F1 {2 * right / (len(gold) + len(found)):.3f}"
    )


def dropped(settings, estimator):
    """A dropped line is found if omissions hold half of its words. Any other finding is false."""
    chosen = slice(settings.first, settings.first + settings.lines)
    english = read(settings.data / "ntrex/test.en.gz")[chosen]
    words = sum(len(line.split()) for line in english)
    print("| Language | Dropped | Found | In part | Other findings in 1,000 words | Most of them |")
    print("|---|---|---|---|---|---|")
    for code in settings.languages.split(","):
        chance = random.Random(code)
        lines = read(settings.data / f"ntrex/test.{code}.gz")[chosen]
        gone = {n for n in range(len(lines)) if chance.random() < DROPPED_SHARE}
        kept = [line for n, line in enumerate(lines) if n not in gone]
        texts = as_paragraphs(english, chance), as_paragraphs(kept, chance, " " * (code != "zh"))
        result = check_documents(*texts, source="en", target=code, estimator=estimator)
        lost = [(" ".join(english[n].split()), line_of(texts[0], english[n])) for n in gone]
        covered, false = Counter(), Counter()
        for one in result.findings:
            hits = {
                text: min(len(text), len(one.source))
                for text, places in lost
                if one.flag == "omission"
                and (text in one.source or (one.source in text and one.source_at in places))
            }
            covered.update(hits)
            false[one.flag] += not hits
        found = sum(covered[text] >= len(text) / 2 for text, _ in lost)
        part = sum(covered[text] > 0 for text, _ in lost) - found
        most = ", ".join(f"`{flag}` {count}" for flag, count in false.most_common(3))
        rate = 1000 * false.total() / words
        print(f"| {code} | {len(gone)} | {found} | {part} | {rate:.1f} | {most} |", flush=True)


def line_of(file, text):
    return [n for n, line in enumerate(file.data.decode().split("\n"), 1) if text.strip() in line]


def book(settings, estimator):
    """A tenth of the text, and then all of it. No sentence comes twice."""
    folder = settings.data / "general-de-en"
    pairs = [
        pair
        for split in ("dev", "test")
        for pair in zip(
            *(read(folder / f"{split}.{code}.gz") for code in ("en", "de")), strict=True
        )
    ]
    check_documents(["Ready."], ["Fertig."], source="en", target="de", estimator=estimator)
    for wanted in (settings.words // 10, settings.words):
        words, own = 0, []
        while words < wanted:
            own.append(pairs[len(own)])
            words += len(own[-1][0].split())
        texts = [
            as_paragraphs(side, random.Random(n)) for n, side in enumerate(zip(*own, strict=True))
        ]
        started, used = time.perf_counter(), time.process_time()
        result = check_documents(*texts, source="en", target="de", estimator=estimator)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"{words:,} words: {time.perf_counter() - started:.0f} s, "
            f"{time.process_time() - used:.0f} s of processor time, at most {memory:.1f} GB, "
            f"{len(result.findings)} findings",
            flush=True,
        )


def main():
    jobs = {job.__name__: job for job in (alignment, dropped, book)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--first", type=int, default=400, help="Earlier lines set the constants.")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--languages", default="de,ru,zh")
    parser.add_argument("--words", type=int, default=100_000)
    parser.add_argument("--encoder")
    parser.add_argument("--threads", type=int)
    settings = parser.parse_args()
    estimator = Estimator.load(encoder=settings.encoder, threads=settings.threads)
    jobs[settings.job](settings, estimator)


if __name__ == "__main__":
    main()

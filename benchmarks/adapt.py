"""What t5-small gains from corrections, a memory and a glossary, English to German.

    python benchmarks/adapt.py DATA [WORK ...] [--split dev] [--threads N]

DATA holds {law,medical,it,chat}-de-en/{train,dev,test}.{en,de}.gz and
general-de-en/{test,test_ted}.{en,de}.gz. `manual` needs Debian's debian-faq and debian-faq-de.
References stand in for post-edits. Only `speed` is timed.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from itertools import compress
from pathlib import Path

import lxml.html
import numpy as np
from decode_setup import T5, pairs

from unabridged import Glossary, Translator
from unabridged.metrics.bootstrap import interval, resample
from unabridged.metrics.corpus import bleu
from unabridged.metrics.sacre import bleu_metric
from unabridged.text.words import tidy, words

DOMAINS = ("law", "medical", "it")
DOCUMENTS = {"chat-de-en/test": 600, "general-de-en/test_ted": None}
LINES = 300
NONSENSE_EVERY = 50


def lines_of(arguments, domain, split=None, count=LINES):
    return pairs(arguments.data, f"{domain}-de-en/{split or arguments.split}", slice(count))


def score(translator, translations, references):
    return bleu([one.text for one in translations], references, translator.target)


def documents(translator, arguments):
    """Dialogues and talks."""
    for name in arguments.documents:
        in_order(translator, name, *pairs(arguments.data, name, slice(DOCUMENTS[name])))


def manual(translator, arguments):
    """The paragraphs of the Debian FAQ, in the chapters whose two sides have as many."""
    chapters = []
    for path in arguments.faq.glob("*.en.html"):
        german = arguments.faq / "de" / path.name.replace(".en.", ".de.")
        pages = [lxml.html.parse(one) for one in (path, german)]
        sides = [[tidy(p.text_content()) for p in page.iter("p")] for page in pages]
        number = re.match(r"Chapter\s(\d+)", pages[0].findtext(".//title"))
        if number and len(sides[0]) == len(sides[1]):
            chapters.append((int(number[1]), [*zip(*sides, strict=True)]))
    found = [pair for _, own in sorted(chapters) for pair in own if pair[0] != pair[1]]
    in_order(translator, "FAQ", *zip(*found[:LINES], strict=True))


def in_order(translator, name, sources, references):
    """Each line is translated, and only then is its reference learned."""
    metric, half = bleu_metric("13a", False, 1), len(sources) // 2
    static = translator.translate(sources, checks="form")
    learned = []
    for source, reference in zip(sources, references, strict=True):
        learned += translator.translate([source], checks="form")
        translator.learn(source, reference)
    rows = [
        np.array([metric.statistics(a.text, [b]) for a, b in zip(own, references, strict=True)])
        for own in (static, learned)
    ]
    exact, near = sum(one.match == 1 for one in learned), sum(0 < one.match < 1 for one in learned)
    with tempfile.TemporaryDirectory() as folder:
        translator.save_adaptation(path := Path(folder, "learned"))
        print(f"{name}: {exact} exact and {near} near matches, {path.stat().st_size / 1e6:.1f} MB")
    translator.reset()
    parts = {
        f"all {len(sources)} lines": slice(None),
        "first half": slice(half),
        "second half": slice(half, None),
        "without exact matches": [one.match < 1 for one in learned],
    }
    for label, part in parts.items():
        before, after = (metric.score(own[part].sum(0)) for own in rows)
        old, new = resample(metric, [own[part] for own in rows], 1000, 0)
        low, high = interval(new - old)
        print(
            f"  {label}: static {before:.2f}, learning {after:.2f}, "
            f"gain {after - before:.2f} ({low:.2f} to {high:.2f})",
            flush=True,
        )


def forgetting(translator, arguments):
    """A thousand corrections from all the domains. Some are misaligned, or random letters."""
    news = pairs(arguments.data, "general-de-en/test", slice(None, None, 3))
    before, draws = score(translator, translator.translate(news[0]), news[1]), random.Random(0)
    corrections = [
        pair
        for domain in DOMAINS
        for pair in zip(*lines_of(arguments, domain, "train", 334), strict=True)
    ][:1000]
    for number, (source, target) in enumerate(corrections, 1):
        if number % NONSENSE_EVERY == 0:
            scrambled = "".join(draws.sample(target, len(target)))
            target = draws.choice([scrambled, draws.choice(corrections)[1]])
        translator.learn(source, target)
    after = score(translator, translator.translate(news[0]), news[1])
    print(f"news: BLEU {before:.2f} before, {after:.2f} after", flush=True)
    translator.reset()


def memory(translator, arguments):
    """The training pairs as a memory, on the lines that have a near match in it."""
    for domain in arguments.domains:
        sources, references = lines_of(arguments, domain, count=1000)
        for pair in zip(*lines_of(arguments, domain, "train", None), strict=True):
            translator.memory.add(*pair)
        near = [n for n, source in enumerate(sources) if translator.memory.near(source, 0.4)]
        sources, references = [sources[n] for n in near], [references[n] for n in near]
        guided = score(translator, translator.translate(sources), references)
        translator.reset()
        plain = score(translator, translator.translate(sources), references)
        print(
            f"{domain}: {len(near)} lines, BLEU {plain:.1f} plain, {guided:.1f} guided", flush=True
        )


def mined_terms(sources, references):
    """Long words, each with the German noun or name that nearly always comes with it."""
    ours = [{word.lower() for word in words(text) if len(word) > 4} for text in sources]
    theirs = [{word for word in words(text)[1:] if word[0].isupper()} for text in references]
    left, right = Counter(w for own in ours for w in own), Counter(w for own in theirs for w in own)
    both = Counter(
        (a, b) for one, other in zip(ours, theirs, strict=True) for a in one for b in other
    )
    dice = {(a, b): 2 * n / (left[a] + right[b]) for (a, b), n in both.items() if n >= 3}
    return {
        a: b for (a, b), value in sorted(dice.items(), key=lambda x: (x[1], x[0])) if value > 0.7
    }


def glossary(translator, arguments):
    """Terms are mined from the training pairs, so some are wrong for a test line.

    A line is `fair` if its reference has all its terms, as it would with a glossary made for it.
    """
    for domain in arguments.domains:
        terms = Glossary(mined_terms(*lines_of(arguments, domain, "train", None)))
        lines = zip(*lines_of(arguments, domain, count=600), strict=True)
        sources, references = zip(*(line for line in lines if terms.find(line[0])), strict=True)
        fair = holding(terms, sources, references)
        print(f"{domain}: {len(terms)} terms in {len(sources)} lines, {sum(fair)} of them fair")
        for name, translator.glossary in (("with", terms), ("without", Glossary())):
            found = translator.translate(sources)
            met = statistics.mean(holding(terms, sources, [one.text for one in found]))
            own = score(translator, [*compress(found, fair)], [*compress(references, fair)])
            print(
                f"  {name}: terms in {met:.1%}, BLEU {score(translator, found, references):.1f}, "
                f"on fair lines {own:.1f}",
                flush=True,
            )


def holding(terms, sources, translations):
    lines = zip(sources, translations, strict=True)
    return [all(term.is_met(text) for term in terms.find(source)) for source, text in lines]


def speed(translator, arguments):
    seconds = []
    for pair in zip(*lines_of(arguments, "law", count=100), strict=True):
        start = time.perf_counter()
        translator.learn(*pair)
        seconds.append(time.perf_counter() - start)
    slow = statistics.quantiles(seconds, n=20)[-1]
    print(f"a correction: median {statistics.median(seconds):.2f} s, 95th percentile {slow:.2f} s")
    translator.reset()


if __name__ == "__main__":
    works = {
        work.__name__: work for work in (documents, manual, forgetting, memory, glossary, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("works", nargs="*", help=f"Of {', '.join(works)}. Default: all.")
    parser.add_argument("--split", default="test")
    parser.add_argument("--domains", nargs="+", default=DOMAINS)
    parser.add_argument("--documents", nargs="+", default=DOCUMENTS)
    parser.add_argument("--faq", type=Path, default=Path("/usr/share/doc/debian/FAQ"))
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    translator = Translator.load(T5, "en", "de", threads=arguments.threads)
    for name in arguments.works or works:
        works[name](translator, arguments)

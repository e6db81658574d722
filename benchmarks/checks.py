"""What the default checks find, what they flag wrongly, and what they cost.

    python benchmarks/checks.py DATA WORK [--lines N] [--half test] [--to de zh] [--threads N]

alarms    NTREX's human translations as they are, served by a scripted backend
planted   the same, with faults put in
detached  t5-small on short everyday lines, with LaBSE as the judge
bleu      t5-small on NTREX, with and without the checks of meaning
speed     the same, timed against the bare model

The thresholds were set on NTREX's first document, its third and so on. `--half test` is the rest.
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from planted_faults import FAULTS, SCALES

from unabridged import Translator
from unabridged.engine.options import EngineOptions
from unabridged.metrics.corpus import bleu
from unabridged.quality.encoder import Encoder
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel
from unabridged.text.sentences import split_sentences
from unabridged.text.spans import find_spans
from unabridged.translate.backends.base import Backend, Draft

LANGUAGES = ("de", "fr", "ro", "es", "ru", "tr", "ar", "hi", "ko", "th", "km", "zh", "ja")
ENGLISH = Language("en")
SHORT_WORDS = 10
# LaBSE's cosine, under which an output counts as detached.
DETACHED = 0.55


class Scripted(Backend):
    """It gives its one answer, and nothing on any further try, so that no fault is mended."""

    answer = None

    def translate(self, query):
        answer, self.answer = self.answer, None
        return [answer or Draft("")]


def served(code, log_prob):
    """A function from a source and its translation to the flags that `translate` gives."""
    backend = Scripted("scripted", ENGLISH, Language(code))
    translator = Translator(backend)

    def flags(source, translation, checks="all"):
        backend.answer = Draft(translation, log_prob)
        return translator.translate([source], checks=checks)[0].flags

    return flags


def news(arguments, code):
    files = [arguments.data / f"ntrex/test.{one}.gz" for one in ("docid", "en", code)]
    rows = list(read_parallel(files))
    documents = list(dict.fromkeys(row[0] for row in rows))
    halves = {"dev": documents[::2], "test": documents[1::2], "all": documents}
    return [row[1:] for row in rows if row[0] in halves[arguments.half]]


def sentences(arguments, code):
    """The lines that reach a backend whole and unmasked, as it can answer no others."""
    return [
        (source, translation)
        for source, translation in news(arguments, code)
        if len(split_sentences(source, ENGLISH)) == 1 and not find_spans(source)
    ]


def sample(rows, count):
    return random.Random(0).sample(rows, min(count or len(rows), len(rows)))


def alarms(arguments):
    for code in arguments.to or LANGUAGES:
        flags, pairs = served(code, None), sample(sentences(arguments, code), arguments.lines)
        form = sum(bool(flags(*pair, checks="form")) for pair in pairs)
        found = [flags(*pair) for pair in pairs]
        counts = Counter(flag for own in found for flag in own).most_common(5)
        print(
            f"{code}: of {len(pairs)}, form and facts {form / len(pairs):.1%}, all "
            f"{sum(map(bool, found)) / len(pairs):.1%}  {dict(counts)}",
            flush=True,
        )


def planted(arguments):
    """Only in lines that have no flag before the fault goes in."""
    for code in arguments.to or SCALES:
        flags, shares = served(code, arguments.log_prob), []
        clean = {}
        for fault in FAULTS:
            chance, found = random.Random(0), []
            for source, sound in sample(sentences(arguments, code), None):
                if len(found) == (arguments.lines or -1):
                    break
                if spoiled := fault(source, sound, code, chance):
                    if source not in clean:
                        clean[source] = not flags(source, sound)
                    found += [bool(flags(source, spoiled))] * clean[source]
            shares.append(f"{fault.__name__} {sum(found)}/{len(found)}")
        print(f"{code}: {', '.join(shares)}", flush=True)


def t5_small(arguments):
    return Translator.load("google-t5/t5-small", "en", "de", threads=arguments.threads)


def detached(arguments):
    translator = t5_small(arguments)
    judge = Encoder.load("labse", EngineOptions(threads=arguments.threads))

    def cosine(source, translation):
        first, second = judge.encode([source, translation.text])
        return float(first.vector @ second.vector)

    for name in ("chat-de-en", "tatoeba-de-en"):
        lines = dict.fromkeys(
            row[0] for row in read_parallel([arguments.data / name / "test.en.gz"])
        )
        short = sample([one for one in lines if len(one.split()) <= SHORT_WORDS], arguments.lines)
        before, after = (translator.translate(short, checks=checks) for checks in ("form", "all"))
        counts = Counter()
        for source, old, new in zip(short, before, after, strict=True):
            was = cosine(source, old) < DETACHED
            remains = was if new.text == old.text else cosine(source, new) < DETACHED
            counts.update(was=was, mended=was and not remains, flagged=bool(new.flags))
            counts.update(unflagged=remains and not new.flags)
            if remains and not new.flags:
                print(f"  unflagged: {source} | {new.text}")
        print(
            f"{name}: of {len(short)} lines, {counts['was']} detached under --checks form; "
            f"{counts['mended']} mended; {counts['unflagged']} detached and unflagged; "
            f"{counts['flagged']} lines flagged",
            flush=True,
        )


SETTINGS = {"bare": {"bare": True}, "form": {"checks": "form"}, "all": {"checks": "all"}}


def translations(arguments, rounds):
    """The settings take turns, and each keeps its best time. Loading is left out."""
    sources, references = zip(*sample(news(arguments, "de"), arguments.lines), strict=True)
    translator = t5_small(arguments)
    translator.translate(["The pizza was expensive."], checks="all")
    seconds, found = {name: [] for name in SETTINGS}, {}
    for _ in range(rounds):
        for name, options in SETTINGS.items():
            # A new translator on the same model, so that nothing it read before is remembered.
            fresh, start = Translator(translator.backend), arguments.clock()
            found[name] = fresh.translate(sources, **options)
            seconds[name].append(arguments.clock() - start)
    for name, own in found.items():
        score = bleu([one.text for one in own], references, translator.target)
        print(
            f"{name}: BLEU {score:.2f}, {sum(bool(one.flags) for one in own)} of {len(own)} "
            f"flagged, {len(own) / min(seconds[name]):.1f} lines a second, "
            f"{min(seconds['bare']) / min(seconds[name]):.0%} of bare"
        )


def main():
    works = {work.__name__: work for work in (alarms, planted, detached)}
    works |= {
        "bleu": lambda given: translations(given, 1),
        "speed": lambda given: translations(given, 3),
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", choices=works)
    parser.add_argument("--lines", type=int, help="a sample of so many; for planted, of each fault")
    parser.add_argument("--half", choices=["dev", "test", "all"], default="test")
    parser.add_argument("--to", nargs="+", choices=LANGUAGES)
    parser.add_argument("--log-prob", type=float, help="what the scripted backend claims")
    parser.add_argument("--threads", type=int)
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
    )
    arguments = parser.parse_args()
    works[arguments.work](arguments)


if __name__ == "__main__":
    main()

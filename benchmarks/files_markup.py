"""What inline markup costs in BLEU, and how often tags land on the right words.

    python benchmarks/files_markup.py bleu DATA [--lines N]
    python benchmarks/files_markup.py tags HANDBOOK [--to de] [--split dev]

DATA holds ntrex/test.{en,de}.gz. HANDBOOK is the `html` folder of Debian's debian-handbook package,
whose translators placed the tags that `tags` compares with.
"""

import argparse
import html
import random
import re
from collections import Counter
from pathlib import Path

import lxml.html
from decode_setup import T5, pairs

from unabridged import Translator
from unabridged.formats import markup, open_document, translate_html
from unabridged.formats.tagging.projection import project
from unabridged.metrics.corpus import bleu
from unabridged.text.words import words
from unabridged.translate.alignment import align

ELEMENTS = ("b", "i", "em", 'a href="/page?a=1&amp;b=2"', 'span class="note"')
FOLDERS = {"de": "de-DE", "fr": "fr-FR"}
PARAGRAPH = re.compile(r'<div class="para">(.*?)</div>', re.S)


def marked_up(line, chance):
    """The line as HTML, with up to three elements around runs of one to four words."""
    tokens = html.escape(line, quote=False).split(" ")
    starts = sorted(chance.sample(range(len(tokens)), min(len(tokens), chance.randint(1, 3))))
    for start, limit in zip(starts, [*starts[1:], len(tokens)], strict=True):
        last = min(start + chance.randint(1, 4), limit) - 1
        for element in chance.sample(ELEMENTS, chance.choice((1, 1, 1, 2))):
            tokens[start] = f"<{element}>{tokens[start]}"
            tokens[last] += f"</{element.split()[0]}>"
    return f"<p>{' '.join(tokens)}</p>"


def bleu_cost(translator, arguments):
    sources, references = pairs(arguments.folder, "ntrex/test", slice(arguments.lines))
    chance = random.Random(1)
    pages = [marked_up(line, chance) for line in sources]
    plain = [one.text for one in translator.translate(sources)]
    written = translate_html(translator, pages)
    trees = [lxml.etree.fromstring(one.text.replace("&nbsp;", "\xa0")) for one in written]
    stripped = ["".join(tree.itertext()) for tree in trees]
    kept = sum(
        sorted(re.findall("<[^>]*>", page)) == sorted(re.findall("<[^>]*>", one.text))
        for page, one in zip(pages, written, strict=True)
    )
    for name, texts in (("plain", plain), ("marked up", stripped)):
        print(f"{name}: BLEU {bleu(texts, references, translator.target):.2f}")
    print(f"{len(pages)} well-formed sentences, {kept} with every tag and attribute")
    print(f"{sum(a == b for a, b in zip(plain, stripped, strict=True))} with the same words")
    print(f"{sum('markup_unsure' in one.flags for one in written)} flagged markup_unsure")


def contents(segment, text):
    """The words inside each pair whose code occurs once. Of pairs around the same words, one."""
    times = Counter(tag.hint for tag in segment.tags)
    return {
        tag.hint: words(segment.plain(found[1]))
        for number, tag in enumerate(segment.tags, 1)
        if times[tag.hint] == 1
        and (found := re.search(rf"<{number}>(.*)</{number}>(?!</)", text, re.S))
    }


def handbook_pairs(folder, source, target, split):
    """Paragraphs of one segment in both languages, with the same tags. Even pages are `test`."""
    for page in sorted((folder / "en-US").glob("*.html"))[split == "dev" :: 2]:
        both = [folder / name / page.name for name in ("en-US", FOLDERS[target.code])]
        found = [PARAGRAPH.findall(path.read_text()) for path in both]
        for texts in zip(*found, strict=True) if len(found[0]) == len(found[1]) else []:
            sides = [open_document("a.html", t.encode(), source, target).segments for t in texts]
            if len(sides[0]) == len(sides[1]) == 1:
                ours, theirs = sides[0][0], sides[1][0]
                same = Counter(t.hint for t in ours.tags) == Counter(t.hint for t in theirs.tags)
                translated = words(ours.plain())[:6] != words(theirs.plain())[:6]
                if same and translated and any(m.kind == "open" for m in markup.marks(ours.source)):
                    yield ours, theirs


def tag_accuracy(examples, aligner):
    counts = Counter()
    for ours, theirs in examples:
        text, sure = project(ours, theirs.plain(), aligner)
        given, found = contents(ours, ours.source), contents(ours, text)
        for hint, wanted in contents(theirs, theirs.source).items():
            if hint in given:
                kind = "copied words" if given[hint] == wanted else "translated words"
                shared = (Counter(wanted) & Counter(found.get(hint, []))).total()
                for group in (kind, "all", "unflagged" if sure else "flagged"):
                    counts[group, "pairs"] += 1
                    counts[group, "exact"] += found.get(hint) == wanted
                    counts[group, "overlap"] += bool(shared)
    return [
        f"{group}: {counts[group, 'pairs']} pairs, "
        f"{counts[group, 'exact'] / counts[group, 'pairs']:.1%} exact, "
        f"{counts[group, 'overlap'] / counts[group, 'pairs']:.1%} overlap"
        for group in ("all", "translated words", "copied words", "unflagged", "flagged")
        if counts[group, "pairs"]
    ]


def tags(translator, arguments):
    languages = translator.source, translator.target
    examples = list(handbook_pairs(arguments.folder, *languages, arguments.split))
    for name, aligner in (("with attention", translator.align), ("without", align)):
        print(name, *tag_accuracy(examples, aligner), sep="\n  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["bleu", "tags"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--to", default="de", choices=FOLDERS)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--lines", type=int)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    loaded = Translator.load(T5, "en", arguments.to, threads=arguments.threads)
    {"bleu": bleu_cost, "tags": tags}[arguments.work](loaded, arguments)

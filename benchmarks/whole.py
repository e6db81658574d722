"""How whole the translations of t5-small are, English to German.

    python benchmarks/whole.py DATA [WORK ...] [--model FOLDER]

DATA holds ntrex/test.{en,de}.gz and general-de-en/{dev,test}.{en,de}.gz, and for `elsewhere`
general-de-en/test_ted and chat-de-en/test. Only `exact` is timed.
"""

import argparse
import time
from pathlib import Path

from decode_setup import T5, pairs, run

from unabridged import Translator
from unabridged.audit.measure import audit
from unabridged.audit.options import AuditOptions
from unabridged.audit.page import write_report
from unabridged.metrics.corpus import bleu
from unabridged.quality.checks import is_copy

PARAGRAPH_LINES = 4
# transformers is slow, so it gets every tenth paragraph.
SAMPLED = slice(None, None, 10)


def load(arguments, **engine):
    return Translator.load(arguments.model, "en", "de", **engine)


def test_lines(arguments):
    return pairs(arguments.data, "general-de-en/test", slice(arguments.lines))


def print_audit(found):
    figures = found.as_dict()
    print(
        "\n{model}, {precision}: EoS {eos_log_prob:.2f}, minimum {min_log_prob:.2f}, "
        "reference {reference_token_log_prob:.2f}".format(**figures)
    )
    for search in [*figures["searches"], figures["default_search"] | {"beam": "default"}]:
        print(
            "beam {beam:>7}: empty {empty_ratio:5.1%}, short {short_ratio:5.1%}, copies "
            "{copy_ratio:5.1%}, length ratio {length_ratio:.3f}, BLEU {bleu:.1f}".format(**search)
        )


def raw(arguments):
    translator = load(arguments)
    found = audit(translator, *test_lines(arguments), AuditOptions(beam=arguments.beam))
    print_audit(found)
    if arguments.html:
        write_report(found, translator.backend.scorer, arguments.html)


def float32(arguments):
    options = AuditOptions(beam=arguments.beam)
    print_audit(audit(load(arguments, precision="float32"), *test_lines(arguments), options))


def elsewhere(arguments):
    """A repaired model ranked raw, beside t5-small's default search, on text unlike news."""
    original, repaired = Translator.load(T5, "en", "de"), load(arguments)
    for name in ("chat-de-en/test", "general-de-en/test_ted"):
        sides = pairs(arguments.data, name, slice(None))
        lines, references = (s[:: len(s) // arguments.lines][: arguments.lines] for s in sides)
        searches = {"original": (original, {}), "repaired": (repaired, {})} | {
            f"repaired, raw at {beam}": (repaired, {"beam": beam, "rank": "none"})
            for beam in arguments.beam
        }
        for label, (translator, options) in searches.items():
            found = translator.translate(lines, bare=True, **options)
            copies = sum(is_copy(a, b.text) for a, b in zip(lines, found, strict=True))
            print_quality(f"{name}, {label}, {copies} copies", translator, found, references)


def print_quality(name, translator, found, references):
    vocabulary, texts = translator.model.vocabulary, [each.text for each in found]
    ours, theirs = (
        sum(len(vocabulary.encode_target(text)) for text in side) for side in (texts, references)
    )
    print(
        f"{name}: BLEU {bleu(texts, references, vocabulary.target):.1f}, length ratio "
        f"{ours / theirs:.3f}, {texts.count('')} empty, {sum(bool(f.flags) for f in found)} flagged"
    )


def widths(arguments):
    translator, (lines, references) = load(arguments), test_lines(arguments)
    print("\nDefault settings")
    for beam in (4, 32, 512):
        found = translator.translate(lines, beam=beam)
        print_quality(f"beam {beam}", translator, found, references)


def limits(arguments):
    translator = load(arguments)
    lines, references = pairs(arguments.data, "general-de-en/dev", slice(None, None, 6))
    print("\nThe limits of the default search, on dev")
    for beam, gap, lag in ((1, 0, None), (4, 1e9, None), (4, 1, None), (4, 1, 1), (64, 1, 1)):
        found = translator.translate(lines, bare=True, beam=beam, max_gap=gap, max_lag=lag)
        print_quality(f"beam {beam}, gap {gap:g}, lag {lag}", translator, found, references)


def paragraphs(arguments):
    sources, references = (
        [" ".join(side[n : n + PARAGRAPH_LINES]) for n in range(0, len(side), PARAGRAPH_LINES)]
        for side in pairs(arguments.data, "ntrex/test", slice(None))
    )
    translator = load(arguments)
    ours = [found.text for found in translator.translate(sources)]
    job = {"contender": "transformers", "model": arguments.model, "beam": 4, "warm_up": False}
    plain = run(job | {"lines": sources[SAMPLED]})["outputs"]
    print("\nParagraphs of four lines, by characters")
    for name, texts, wanted in (
        ("ours, all", ours, references),
        ("ours, every tenth", ours[SAMPLED], references[SAMPLED]),
        ("transformers, every tenth", plain, references[SAMPLED]),
    ):
        ratios = [len(text) / len(whole) for text, whole in zip(texts, wanted, strict=True)]
        print(
            f"{name}: {sum(ratio < 0.65 for ratio in ratios)} of {len(ratios)} under 65%, shortest "
            f"{min(ratios):.0%}, mean {sum(ratios) / len(ratios):.0%}, "
            f"BLEU {bleu(texts, wanted, translator.model.vocabulary.target):.1f}"
        )


def exact(arguments):
    translator, (lines, references) = load(arguments), test_lines(arguments)
    start = time.perf_counter()
    found = translator.translate(lines, search="exact", bare=True)
    proven = sum("unproven" not in each.flags for each in found)
    print(f"\nExact search: {proven} of {len(lines)} proven in {time.perf_counter() - start:.0f} s")
    print_quality("exact", translator, found, references)


WORK = {
    work.__name__: work for work in (raw, float32, elsewhere, widths, limits, paragraphs, exact)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(WORK)}; default: all")
    parser.add_argument("--model", default=T5, help="such as a repaired t5-small")
    parser.add_argument("--beam", type=int, nargs="+", default=[1, 4, 32, 512], help="for audits")
    parser.add_argument("--lines", type=int, default=200, help="of each test")
    parser.add_argument("--html", type=Path, help="where `raw` writes its report")
    arguments = parser.parse_args()
    for name in arguments.work or WORK:
        WORK[name](arguments)

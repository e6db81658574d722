"""Language models as translators, from French to English on NTREX.

python benchmarks/language_models.py generate DATA [--model NAME] [--lines 100]
python benchmarks/language_models.py scores DATA [--model NAME] [--lines 10]
python benchmarks/language_models.py faults DATA [--model NAME] [--lines 100]
python benchmarks/language_models.py throughput
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from pathlib import Path

import sacrebleu
import torch
import transformers

from unabridged import Translator
from unabridged.audit.selfcheck import compare
from unabridged.engine.options import EngineOptions
from unabridged.model.folder import load_model
from unabridged.text.lines import read_parallel

SMOL = "HuggingFaceTB/SmolLM2-{}-Instruct"


def lines_of(arguments):
    """Spread over the whole set, so that no one document decides."""
    files = [arguments.data / "ntrex" / f"test.{code}.gz" for code in ("fr", "en")]
    rows = list(read_parallel(files))[arguments.first :: 1997 // arguments.lines]
    return map(list, zip(*rows[: arguments.lines], strict=True))


def report(name, texts, references, started):
    bleu = sacrebleu.corpus_bleu(texts, [references]).score
    print(f"{name}: BLEU {bleu:.1f}, {time.perf_counter() - started:.0f} s", flush=True)


def generate(arguments):
    """Beside `generate`, with the same prompt and precision, in batches sorted by length."""
    sources, references = lines_of(arguments)
    name = arguments.model or SMOL.format("1.7B")
    translator = Translator.load(name, "fr", "en")
    vocabulary, kind = translator.model.vocabulary, getattr(torch, translator.engine.precision)
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=kind)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    translator.translate(sources[:1], bare=True)

    started, texts = time.perf_counter(), {}
    order = sorted(range(len(sources)), key=lambda line: len(sources[line]))
    for batch in (order[at : at + arguments.batch] for at in range(0, len(order), arguments.batch)):
        prompts = [vocabulary.prompt_tokens(sources[line]) for line in batch]
        given = tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
        longest = int(2.5 * len(vocabulary.encode_source(sources[batch[-1]]))) + 10
        made = network.generate(**given, do_sample=False, max_new_tokens=longest)
        found = tokenizer.batch_decode(
            made[:, given.input_ids.shape[1] :], skip_special_tokens=True
        )
        texts |= {line: " ".join(text.split()) for line, text in zip(batch, found, strict=True)}
    report("generate, greedy", [texts[line] for line in sorted(texts)], references, started)

    for label in arguments.ours:
        started = time.perf_counter()
        found = translator.translate(sources, bare=label == "bare")
        report(f"translate, {label}", [one.text for one in found], references, started)


def scores(arguments):
    model = load_model(arguments.model or SMOL.format("1.7B"), "fr", "en", causal=True)
    found, _ = compare(model, EngineOptions(), *lines_of(arguments))
    print(f"largest gap in float32: {max(abs(one.float32 - one.reference) for one in found):.5f}")


def fault_of(source, text, reference):
    """By the reference alone: no check of ours takes part."""
    copied, right = (sacrebleu.sentence_chrf(text, [one]).score for one in (source, reference))
    if copied > right + 10:
        return "copy"
    if text.startswith(("English:", "French:")):
        return "chatter"
    ratio = len(text) / len(reference)
    return "dropped" if ratio < 0.6 else "chatter" if ratio > 1.7 else None


def faults(arguments):
    sources, references = lines_of(arguments)
    translator = Translator.load(arguments.model or SMOL.format("360M"), "fr", "en")
    faulty = set()
    for label, options in (("bare", {"bare": True}), ("default", {})):
        started, found = time.perf_counter(), translator.translate(sources, **options)
        report(label, [one.text for one in found], references, started)
        kinds = [*map(fault_of, sources, (one.text for one in found), references)]
        faulty |= {line for line, kind in enumerate(kinds) if kind}
        flagged = [bool(set(one.flags) - {"pieced"}) for one in found]
        print(f"  faults: {dict(Counter(filter(None, kinds)))}; {sum(flagged)} flagged in all")
    passed = [line for line in faulty if kinds[line] and not flagged[line]]
    print(f"Of {len(faulty)} lines with a fault in either run, {len(passed)} keep one unflagged:")
    for line in passed:
        print(f"  {kinds[line]}: {references[line]}\n    {found[line].text}")


def throughput(_):
    """Against a mock that takes a second to answer, on one document."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from chat_server import ChatServer

    server = ChatServer(lambda _: time.sleep(1) or "Die Fähre hat Verspätung.")
    rates = []
    for concurrency, count in ((1, 16), (16, 160)):
        options = {"endpoint": server.url, "concurrency": concurrency}
        translator = Translator.load("mock", "en", "de", **options)
        translator.translate(["The ferry is late."])
        started = time.perf_counter()
        translator.translate(["The ferry is late."] * count, docids=itertools.repeat(1, count))
        rates.append(count / (time.perf_counter() - started))
        print(f"{concurrency} at once: {rates[-1]:.2f} sentences a second")
    print(f"ratio {rates[1] / rates[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["generate", "scores", "faults", "throughput"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--lines", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="Another value gives other lines.")
    parser.add_argument("--batch", type=int, default=25, help="For generate.")
    parser.add_argument(
        "--ours", nargs="*", default=["bare", "default"], choices=["bare", "default"]
    )
    given = parser.parse_args()
    globals()[given.job](given)

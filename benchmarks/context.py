"""Every way of reading context, on t5-small: contrastive accuracy, a control, BLEU and speed.

    python benchmarks/context.py DATA [WORK ...] [--methods none prefix] [--models FOLDER]

DATA holds general-de-en, news-en-fr, chat-de-en, contrapro and discevalmt. `train` makes the models
that the other works need, but for `dialogues`, which has its own. Only `speed` is timed.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from decode_setup import T5, pairs

from unabridged import Translator
from unabridged.evaluation.contrastive import prefers_right, read_contrastive, shuffled
from unabridged.metrics.bootstrap import interval, resample
from unabridged.metrics.sacre import bleu_metric
from unabridged.pipelines.fit import fit
from unabridged.pipelines.job import TrainingJob
from unabridged.text.lines import read_lines
from unabridged.train.options import TrainOptions
from unabridged.translate.options import ContextOptions

CORPORA = {"de": "general-de-en", "fr": "news-en-fr"}
SENTENCES = {"encoder": 2, "cache": 1, "memory": 1}
STEPS = {"de": {"encoder": 150, "cache": 150, "memory": 300}, "fr": dict.fromkeys(SENTENCES, 60)}
SET_ASIDE = 4
SECOND_STAGE = {
    "max_steps": 1000,
    "batch_tokens": 1024,
    "validate_every": 250,
    "learning_rate": 1e-3,
    "dropout": 0.1,
    "label_smoothing": 0.1,
}


def load(arguments, method, target="de"):
    model = arguments.models / f"{method}-{target}" if method in SENTENCES else T5
    return Translator.load(model, "en", target, threads=arguments.threads)


def fit_once(arguments, name, corpus, target, init, **options):
    def files(*names):
        return tuple(arguments.data / corpus / f"{name}.gz" for name in names)

    job = TrainingJob(
        train=files("train.en", f"train.{target}"),
        dev=files("dev.en", f"dev.{target}"),
        docids=files("train.docid", "dev.docid") if "context" in options else None,
        output=arguments.models / name,
        source="en",
        target=target,
        init=init,
    )
    if not job.output.exists():
        fit(job, TrainOptions(threads=arguments.threads, precision="float32", **options))
    return str(job.output)


def train(arguments, method):
    for target, corpus in CORPORA.items() if method in SENTENCES else ():
        options = {"context_sentences": SENTENCES[method], "max_steps": STEPS[target][method]}
        name = f"{method}-{target}"
        fit_once(arguments, name, corpus, target, T5, context=method, dev_lines=200, **options)


def accuracy(translator, groups, method):
    def share(own):
        return f"{np.mean(prefers_right(translator, own, ContextOptions(context=method))):.1%}"

    return share(groups) + ("" if method == "none" else f", shuffled {share(shuffled(groups))}")


def contrapro(arguments, method):
    """Every fourth group is set aside for choosing the default."""
    groups = read_contrastive(arguments.data / "contrapro/test.en-de.tsv.gz")
    own = [group for n, group in enumerate(groups) if (n % SET_ASIDE == 0) == arguments.set_aside]
    print(f"contrapro, {method}: {accuracy(load(arguments, method), own, method)}", flush=True)


def discevalmt(arguments, method):
    translator = load(arguments, method, "fr")
    for name in ("anaphora", "lexical_choice"):
        groups = read_contrastive(arguments.data / f"discevalmt/{name}.en-fr.tsv.gz")
        print(f"{name}, {method}: {accuracy(translator, groups, method)}", flush=True)


def news(arguments):
    docids = list(read_lines(arguments.data / "general-de-en/test.docid.gz"))
    return *pairs(arguments.data, "general-de-en/test", slice(None)), docids


def report(name, found, references, baselines):
    """BLEU, and its gain over each of the baselines with a 95% interval."""
    metric = bleu_metric("13a", lowercase=False, references=1)
    both = zip(found, references, strict=True)
    lines = np.array([metric.statistics(one.text, [reference]) for one, reference in both])
    print(f"BLEU, {name}: {metric.score(lines.sum(0)):.2f}", flush=True)
    for other, theirs in baselines.items():
        gain = metric.score(lines.sum(0)) - metric.score(theirs.sum(0))
        first, own = resample(metric, [theirs, lines], 1000, seed=0)
        low, high = interval(own - first)
        print(f"  over {other}: {gain:+.2f} ({low:+.2f} to {high:+.2f})", flush=True)
    return lines


def bleu(arguments, method):
    """The baseline is the first method."""
    sources, references, docids = news(arguments)
    found = load(arguments, method).translate(sources, docids=docids, context=method)
    baselines = vars(arguments).setdefault("baselines", {})
    lines = report(method, found, references, baselines)
    if not baselines:
        baselines[method] = lines


def dialogues(arguments, method):
    """The papers' two stages, on a model of our own: all its weights, and then the part alone.

    One control trains all the weights for as many steps more. The other is the same model, reading
    the lines in a shuffled order.
    """
    if method not in ("encoder", "cache"):
        return
    fitted = partial(fit_once, arguments, corpus="chat-de-en", target="de")
    base = fitted("chat-base", init=None, preset="tiny", max_steps=1500, validate_every=500)
    longer = fitted("chat-longer", init=base, **SECOND_STAGE)
    own = fitted(f"chat-{method}", init=base, context=method, **SECOND_STAGE)
    sources, references = pairs(arguments.data, "chat-de-en/test", slice(None))
    docids = list(read_lines(arguments.data / "chat-de-en/test.docid.gz"))

    def translate(model, context, order):
        translator = Translator.load(model, precision="float32", threads=arguments.threads)
        texts = [sources[n] for n in order]
        found = translator.translate(texts, docids=docids, context=context, checks="form")
        return [found[n] for n in np.argsort(order)]

    kept, mixed = range(len(sources)), np.random.default_rng(0).permutation(len(sources))
    controls = {
        "base": translate(base, "none", kept),
        "longer": translate(longer, "none", kept),
        "shuffled": translate(own, method, mixed),
    }
    baselines = {name: report(name, found, references, {}) for name, found in controls.items()}
    report(method, translate(own, method, kept), references, baselines)


def speed(arguments, method):
    sources, _, docids = (column[:800] for column in news(arguments))
    translator = load(arguments, method)
    translator.translate(sources[:8], context=method)
    start = time.perf_counter()
    translator.translate(sources, docids=docids, context=method)
    print(
        f"speed, {method}: {len(sources) / (time.perf_counter() - start):.1f} lines/s", flush=True
    )


if __name__ == "__main__":
    works = {work.__name__: work for work in (train, contrapro, discevalmt, bleu, speed, dialogues)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("works", nargs="*", help=f"Of {', '.join(works)}. Default: all.")
    parser.add_argument("--methods", nargs="+", default=["none", "prefix", *SENTENCES])
    parser.add_argument("--models", type=Path, default=Path("runs/context"))
    parser.add_argument("--set-aside", action="store_true", help="Use contrapro's other quarter.")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    for name in arguments.works or works:
        for method in arguments.methods:
            works[name](arguments, method)

"""Every way of reading context, on t5-small: contrastive accuracy, a control, BLEU and speed.

    python benchmarks/context.py DATA [WORK ...] [--methods none prefix] [--models FOLDER]

DATA holds general-de-en, news-en-fr, contrapro and discevalmt. `train` makes the models that the
other works need, and a run that was stopped goes on. Only `speed` is timed.
"""

import argparse
import time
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


def load(arguments, method, target="de"):
    model = arguments.models / f"{method}-{target}" if method in SENTENCES else T5
    return Translator.load(model, "en", target, threads=arguments.threads)


def train(arguments, method):
    for target, corpus in CORPORA.items() if method in SENTENCES else ():

        def files(*names, folder=arguments.data / corpus):
            return tuple(folder / f"{name}.gz" for name in names)

        job = TrainingJob(
            train=files("train.en", f"train.{target}"),
            dev=files("dev.en", f"dev.{target}"),
            docids=files("train.docid", "dev.docid"),
            output=arguments.models / f"{method}-{target}",
            source="en",
            target=target,
            init=T5,
        )
        if not job.output.exists():
            sizes = {"context_sentences": SENTENCES[method], "max_steps": STEPS[target][method]}
            machine = {"threads": arguments.threads, "precision": "float32"}
            fit(job, TrainOptions(context=method, dev_lines=200, **sizes, **machine))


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


def bleu(arguments, method):
    """With its difference from the first method's, and a 95% interval of that."""
    sources, references, docids = news(arguments)
    found = load(arguments, method).translate(sources, docids=docids, context=method)
    metric = bleu_metric("13a", lowercase=False, references=1)
    lines = np.array(
        [metric.statistics(t.text, [r]) for t, r in zip(found, references, strict=True)]
    )
    first, own = resample(
        metric, [vars(arguments).setdefault("baseline", lines), lines], 1000, seed=0
    )
    low, high = interval(own - first)
    print(
        f"BLEU, {method}: {metric.score(lines.sum(0)):.2f} ({low:+.2f} to {high:+.2f})", flush=True
    )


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
    works = {work.__name__: work for work in (train, contrapro, discevalmt, bleu, speed)}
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

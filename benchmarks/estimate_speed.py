"""Pairs a second of `estimate`, beside plain LaBSE encoding of the same pairs.

python benchmarks/estimate_speed.py SOURCE TARGET --from en --to de [--pairs 200]

Plain means `transformers` in float32, in length-sorted batches of 32, as sentence-transformers
runs it. Loading is left out on both sides.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from unabridged.model.locate import locate
from unabridged.quality.encoder import KINDS
from unabridged.quality.estimator import Estimator
from unabridged.text.lines import read_parallel

Pairs = Sequence[tuple[str, ...]]


def plain() -> Callable[[Pairs], object]:
    folder = locate(KINDS[0].repository)
    network, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    @torch.inference_mode()
    def encode(pairs: Pairs) -> object:
        texts = sorted((text for pair in pairs for text in pair), key=len)
        batches = (texts[start : start + 32] for start in range(0, len(texts), 32))
        inputs = (tokenizer(batch, padding=True, return_tensors="pt") for batch in batches)
        return [network(**given).pooler_output for given in inputs]

    return encode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--pairs", type=int, default=200)
    arguments = parser.parse_args()
    pairs = list(islice(read_parallel(arguments.files), arguments.pairs))

    def ours(**options: object) -> Callable[[Pairs], object]:
        estimator = Estimator.load(arguments.source, arguments.target, **options)
        return lambda given: list(estimator.stream(given))

    contenders = {
        "plain LaBSE": plain,
        "estimate": ours,
        "estimate --precision float32": lambda: ours(precision="float32"),
        "estimate --encoder small": lambda: ours(encoder="small"),
        "estimate --mewr": lambda: ours(mewr=True),
    }
    speeds = []
    for name, load in contenders.items():
        run = load()
        run(pairs[:4])
        start = time.perf_counter()
        run(pairs)
        speeds.append(len(pairs) / (time.perf_counter() - start))
        print(f"{name}: {speeds[-1]:.1f} pairs/s, {speeds[-1] / speeds[0]:.2f} times", flush=True)


if __name__ == "__main__":
    main()

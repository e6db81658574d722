"""Decoding on a GPU: its agreement with the processor, and its speed beside transformers.

    python benchmarks/gpu.py DATA [agreement] [speed] [--model FOLDER]

DATA holds ntrex/test.{en,de}.gz. The model is t5-small or a variant of it. Loading is not timed.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import torch
import transformers
from decode_setup import T5, pairs

from unabridged import Translator
from unabridged.metrics.corpus import bleu
from unabridged.text.languages import Language

PREFIX = "translate English to German: "
SEARCHES = {
    "greedy": {"beam": 1},
    "beam 4": {},
    "beam 64, ranked raw": {"beam": 64, "rank": "none"},
    "exact": {"search": "exact", "budget": 2000},
    "sample": {"search": "sample"},
    "mbr": {"search": "mbr", "samples": 8},
}


def load(arguments, **engine):
    translator = Translator.load(arguments.model, "en", "de", **engine)
    return lambda lines, **options: [
        found.text for found in translator.translate(lines, bare=True, **options)
    ]


def agreement(arguments):
    """The share of outputs that equal those of the processor in float32, and BLEU."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None, None, 10))
    engines = [("cpu", "float32"), (arguments.device, "float32"), (arguments.device, "bfloat16")]
    runs = [load(arguments, device=device, precision=kind, threads=4) for device, kind in engines]
    print(f"{'':28}" + "".join(f"{device + ' ' + kind:>18}" for device, kind in engines))
    for name, options in SEARCHES.items():
        count = len(lines) if name in ("greedy", "beam 4") else max(1, len(lines) // 5)
        found = [run(lines[:count], **options) for run in runs]
        cells = (
            f"{sum(a == b for a, b in zip(texts, found[0], strict=True)) / count:12.1%}"
            f"{bleu(texts, references[:count], Language('de')):6.1f}"
            for texts in found
        )
        print(f"{name:22}{count:6}" + "".join(cells), flush=True)


def generating(arguments):
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    family = transformers.AutoModelForSeq2SeqLM
    model = family.from_pretrained(arguments.model, dtype=torch.bfloat16).to(arguments.device)

    def translate(lines, beam, size):
        order, texts = sorted(range(len(lines)), key=lambda line: len(lines[line])), {}
        for first in range(0, len(order), size):
            batch = order[first : first + size]
            given = tokenizer([PREFIX + lines[n] for n in batch], padding=True, return_tensors="pt")
            found = model.generate(
                **given.to(model.device),
                num_beams=beam,
                max_new_tokens=2 * given.input_ids.shape[1] + 10,
                **({"early_stopping": True} if beam > 1 else {}),
            )
            decoded = tokenizer.batch_decode(found, skip_special_tokens=True)
            texts |= zip(batch, decoded, strict=True)
        return [texts[line] for line in range(len(lines))]

    return translate, tokenizer


def speed(arguments):
    """The first turn captures graphs and warms caches, so it is shown apart from the later ones."""
    lines, references = pairs(arguments.data, "ntrex/test", slice(None))
    generate, tokenizer = generating(arguments)
    print(f"{'':44}{'first s':>9}{'later s':>9}{'tokens/s':>10}{'BLEU':>6}{'peak GB':>9}")
    for count, beam in ((len(lines), 4), (len(lines), 1), (1, 4)):
        ours = load(arguments, device=arguments.device)
        contenders = {"ours": (ours, {})} | {
            f"transformers, batch {size}": (generate, {"size": size})
            for size in (arguments.batch if count > 1 else [1])
        }
        for name, (translate, options) in contenders.items():
            if torch.cuda.is_available():
                torch.cuda.reset_peak_memory_stats()
            seconds = []
            for _ in range(1 + (arguments.runs if count > 1 else 7)):
                start = time.perf_counter()
                texts = translate(lines[:count], beam=beam, **options)
                seconds.append(time.perf_counter() - start)
            tokens, later = sum(map(len, tokenizer(texts).input_ids)), median(seconds[1:])
            print(
                f"{f'{count} lines, beam {beam}, {name}':44}{seconds[0]:9.3f}{later:9.3f}"
                f"{tokens / later:10.0f}{bleu(texts, references[:count], Language('de')):6.1f}"
                f"{torch.cuda.max_memory_allocated() / 1e9:9.2f}",
                flush=True,
            )


if __name__ == "__main__":
    work = {"agreement": agreement, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(work)}; default: all")
    parser.add_argument("--model", default=T5)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--batch", type=int, nargs="+", default=[128, 512], help="of transformers")
    arguments = parser.parse_args()
    for name in arguments.work or work:
        work[name](arguments)

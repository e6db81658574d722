"""FlowSeq beside a Transformer: BLEU and time of each way to decode, on one thread.

    python benchmarks/flowseq.py DATA/multi30k FLOWSEQ TRANSFORMER [--split val] [--lines N]

Both models are German to English. Times are of the processor, and leave out loading and the checks.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

from unabridged import Translator
from unabridged.metrics.corpus import bleu
from unabridged.text.lines import read_lines


def measure(name, translator, sources, references, **options):
    with patch("unabridged.translate.sentence.check", return_value=()):
        translator.translate(sources[:20], bare=True, **options)
        start = time.process_time()
        found = [one.text for one in translator.translate(sources, bare=True, **options)]
        seconds = time.process_time() - start
    length = sum(len(text.split()) for text in found) / sum(len(r.split()) for r in references)
    print(
        f"{name}: BLEU {bleu(found, references, translator.target):.1f}, length {length:.2f}, "
        f"{len(sources) / seconds:.0f} lines/s",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("flowseq")
    parser.add_argument("transformer")
    parser.add_argument("--split", default="test_2016_flickr")
    parser.add_argument("--lines", type=int)
    arguments = parser.parse_args()
    text = [
        list(read_lines(arguments.data / f"{arguments.split}.{code}.gz"))[: arguments.lines]
        for code in ("de", "en")
    ]
    for precision in ("int8", "float32"):
        transformer = Translator.load(arguments.transformer, threads=1, precision=precision)
        measure(f"Transformer, {precision}, greedy", transformer, *text, search="greedy")
        measure(f"Transformer, {precision}, default", transformer, *text)
    flowseq = Translator.load(arguments.flowseq, threads=1)
    for beam in (1, 4):
        measure(f"FlowSeq, beam {beam}", flowseq, *text, beam=beam)
    flowseq.load_rescorer(arguments.transformer)
    for beam in (5, 30):
        measure(f"FlowSeq, beam {beam}, rescored", flowseq, *text, beam=beam)

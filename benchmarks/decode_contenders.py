"""One timed run of one decoder, in a process of its own so that its peak memory is its own.

`decode.py` sends the job as JSON on standard input. Loading and one warm-up are not timed.
"""

import json
import statistics
import sys
import time
from pathlib import Path

PREFIX = "translate English to German: "
SOME_DOUBT = "No, not never, nor so, and hardly at all, we think."


def ours(job):
    from unabridged import Translator
    from unabridged.search.beam import beam
    from unabridged.search.driver import Job
    from unabridged.search.prefixes import Space
    from unabridged.search.ranking import Ranking

    translator = Translator.load(job["model"], "en", "de", **job.get("engine", {}))

    def forced(sources):
        length, width = job["length"], job["beam"]
        space = Space(min_length=length, max_length=length)
        jobs = [
            Job(source, beam(space, Ranking("none", length), width), width) for source in sources
        ]
        return [list(found[0].tokens) for found in translator.engine.run(jobs)]

    def translate(lines):
        options = {"beam": job["beam"], "rank": job.get("rank")} | job.get("options", {})
        return [found.text for found in translator.translate(lines, **options)]

    return forced if "length" in job else translate


def ctranslate2(job):
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(job["tokenizer"])
    translator = ctranslate2.Translator(
        job["converted"],
        compute_type="int8",
        inter_threads=job["workers"],
        intra_threads=job["threads"],
    )
    settings = {"beam_size": job["beam"], "max_batch_size": job["batch"]}
    if "length" in job:
        words = list(json.loads(Path(job["model"], "vocab.json").read_text()))
    if job.get("rank") == "none":
        settings |= {"length_penalty": 0, "min_decoding_length": 0}

    def forced(sources):
        lengths = {"min_decoding_length": job["length"], "max_decoding_length": job["length"]}
        pieces = [[*(words[token] for token in source), "</s>"] for source in sources]
        found = translator.translate_batch(pieces, **settings, **lengths)
        return [each.hypotheses[0] for each in found]

    def translate(lines):
        pieces = [tokenizer.encode(PREFIX + line).tokens for line in lines]
        found = translator.translate_batch(pieces, **settings)
        return [tokenizer.decode(list(map(tokenizer.token_to_id, f.hypotheses[0]))) for f in found]

    return forced if "length" in job else translate


def transformers(job):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model = AutoModelForSeq2SeqLM.from_pretrained(job["model"])

    def translate(lines):
        order = sorted(range(len(lines)), key=lambda line: len(lines[line]))
        texts = {}
        for first in range(0, len(order), 32):
            batch = order[first : first + 32]
            given = tokenizer(
                [PREFIX + lines[line] for line in batch], padding=True, return_tensors="pt"
            )
            stopping = {"early_stopping": True} if job["beam"] > 1 else {}
            found = model.generate(**given, num_beams=job["beam"], max_new_tokens=300, **stopping)
            texts |= zip(
                batch, tokenizer.batch_decode(found, skip_special_tokens=True), strict=True
            )
        return [texts[line] for line in range(len(lines))]

    return translate


def main():
    job = json.load(sys.stdin)
    contenders = {"ours": ours, "ctranslate2": ctranslate2, "transformers": transformers}
    translate = contenders[job["contender"]](job)
    # The second is in doubt, so that the encoder is loaded too.
    translate(job["lines"][:1] if "length" in job else ["Yes.", SOME_DOUBT])
    times = []
    for _ in range(job.get("repeats", 1)):
        start = time.perf_counter()
        outputs = translate(job["lines"])
        times.append(time.perf_counter() - start)
    # Unlike getrusage, this leaves out what the parent process had used.
    with Path("/proc/self/status").open() as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024**2
    json.dump({"seconds": statistics.median(times), "outputs": outputs, "peak": peak}, sys.stdout)


if __name__ == "__main__":
    main()

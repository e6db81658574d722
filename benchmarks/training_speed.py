"""Training speed beside the same network in `transformers`.

    python benchmarks/training_speed.py MULTI30K_FOLDER

Both get the same starting weights, subwords, token budget, dropout, smoothing and clipping.
`transformers` also gets batches sorted by length, fused AdamW and a bare loop without `Trainer`.
"""

import argparse
import itertools
import random
import tempfile
import time
from pathlib import Path

import torch
import transformers as hf

from unabridged.corpus.sifting import ParallelFiles
from unabridged.model.export.common import Export
from unabridged.model.export.transformers import export_transformers
from unabridged.model.folder import load_model
from unabridged.model.padding import pad
from unabridged.pipelines.fit import fit
from unabridged.pipelines.job import TrainingJob
from unabridged.train.data import CorpusSource
from unabridged.train.likelihood import Likelihood
from unabridged.train.loop import DevScores, Task, Trainer
from unabridged.train.machine import open_machine
from unabridged.train.options import TrainOptions
from unabridged.train.run_folder import RunFolder

WARM_STEPS = 5


def ours(folder, options, machine):
    """Gives the time and the target tokens so far, after each step."""
    model, marks = load_model(folder), []
    source = CorpusSource(RunFolder(folder).corpus, model.vocabulary.frame, options, options.seed)
    task = Task(source, Likelihood(options), lambda _: DevScores(0, 0), concurrent=True)
    with tempfile.TemporaryDirectory() as saves:
        trainer = Trainer(model.network, task, options, Path(saves), machine)
        trainer.run(watch=lambda progress, _: marks.append((time.perf_counter(), progress.count)))
    return marks


def theirs(folder, batches, machine, attention):
    model = hf.MarianMTModel.from_pretrained(folder, attn_implementation=attention)
    model = model.to(machine.device).train()
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, (0.9, 0.98), fused=True)
    tokens, marks = 0, []
    for batch in batches:
        (sources, present), (targets, wanted) = (
            pad(side, machine.device) for side in zip(*batch, strict=True)
        )
        labels = targets.masked_fill(~wanted, -100)
        given = model.prepare_decoder_input_ids_from_labels(labels)
        with machine.autocast():
            logits = model(sources, present, decoder_input_ids=given, use_cache=False).logits
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), labels.flatten(), label_smoothing=0.1
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        tokens += int(wanted.sum())
        marks.append((time.perf_counter(), tokens))
    return marks


def sorted_batches(model, files, options):
    vocabulary, eos = model.vocabulary, model.network.config.eos
    pairs = [
        ([*vocabulary.encode_source(source), eos], [*vocabulary.encode_target(target), eos])
        for source, target in ParallelFiles(*files)
    ]
    batches = []
    for longer, group in itertools.groupby(sorted(pairs, key=_sizes), lambda p: _sizes(p)[0]):
        alike, size = list(group), options.batch_tokens // longer
        batches += [alike[start : start + size] for start in range(0, len(alike) - size + 1, size)]
    return random.Random(0).sample(batches, options.max_steps)


def _sizes(pair):
    source, target = map(len, pair)
    return max(source, target), target - source


def rate(marks):
    (start, before), (end, after) = marks[WARM_STEPS - 1], marks[-1]
    return (after - before) / (end - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds train.de.gz and train.en.gz")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--preset", default="small")
    arguments = parser.parse_args()
    hf.logging.disable_progress_bar()
    files = arguments.data / "train.de.gz", arguments.data / "train.en.gz"
    with tempfile.TemporaryDirectory() as scratch:
        folder, exported = Path(scratch, "ours"), Path(scratch, "theirs")
        job = TrainingJob(train=files, dev=files, output=folder, source="de", target="en")
        fit(job, TrainOptions(preset=arguments.preset, max_steps=1, dev_lines=1))
        model = load_model(folder)
        export_transformers(Export.of(model), exported)
        options = TrainOptions(**model.notes["options"]).replace(
            max_steps=WARM_STEPS + arguments.steps, decay=0, save_seconds=1e9
        )
        batches = sorted_batches(model, files, options)
        with open_machine(options) as machine:
            print(f"{machine.device}, {machine.dtype}, {torch.get_num_threads()} threads")
            rates = {
                f"unabridged, {name}": rate(ours(folder, options.replace(optimiser=name), machine))
                for name in ("muon", "adam")
            } | {
                f"transformers, {name} attention": rate(theirs(exported, batches, machine, name))
                for name in ("sdpa", "eager")
            }
    for name, speed in rates.items():
        print(f"{name:32}{speed:8,.0f} target tokens/s")


if __name__ == "__main__":
    main()

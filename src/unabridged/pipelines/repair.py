"""Repairing a trained model, so that its own probabilities favour whole translations.

A model that likes to copy its source is first trained out of that. A stop gate then learns to lose
the short outputs that a raw search finds. What a wide search still prefers, such as clipped
clauses, it reaches through improbable tokens, so the logits are sharpened as little as it takes
for the dev set to come out right.
"""

import heapq
import itertools
import logging
import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from unabridged.corpus.sifting import ParallelFiles
from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError, ModelError
from unabridged.metrics.corpus import bleu
from unabridged.model.folder import Model, load_model, save_model
from unabridged.model.locate import MODEL_FOLDER
from unabridged.model.network import Network
from unabridged.pipelines.provenance import Provenance
from unabridged.pipelines.repair_copying import without_copying
from unabridged.pipelines.repair_trials import (
    EncodedPair,
    Trial,
    end_of_first,
    measure_trial,
    search,
    until,
)
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import Hypothesis
from unabridged.train.loop import DevScores, Task, Trainer
from unabridged.train.machine import Machine
from unabridged.train.options import LoopOptions
from unabridged.train.repair import Contests, contest_loss, gate_of, sharpened, with_gate
from unabridged.train.repair_options import RepairOptions

log = logging.getLogger("unabridged")

TEMPERATURES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4)
_ROUNDS = 3
_HELD_OUT = 8
_COPYING_SHARE = 0.3
_GATE_SHARE = 0.2
_RESERVE_SHARE = 0.08
_LONGEST_SOURCE = 128
_RIVALS = SearchOptions(beam=8, nbest=8, rank="none")
# An output at least this long beside the whole translation is another wording, not a short one.
_WHOLE_ENOUGH = 0.85
_FITTING = LoopOptions(max_steps=400, learning_rate=0.05, warmup=5, validate_every=400, average=1)


@dataclass(frozen=True)
class _Contest:
    pair: EncodedPair
    outputs: list[Hypothesis]
    """The whole translation, then the short ones, with their scores before any gate."""


def write_repaired(
    name: str | Path | None,
    pair: tuple[str | None, str | None],
    train: ParallelFiles,
    dev: ParallelFiles,
    output: Path,
    options: RepairOptions,
    engine: EngineOptions,
    overwrite: bool,
    started: float | None = None,
) -> Trial:
    files = [train.source, train.target, dev.source, dev.target]
    MODEL_FOLDER.check(output, [name, *files])
    model = load_model(name, *pair)
    settings = [model.fingerprint(), options.model_dump(exclude={"max_minutes"})]
    provenance = Provenance.of(settings, files, max_minutes=options.max_minutes)
    if not overwrite:
        provenance.check(output)
    repaired, trial = repair(model, train, dev, options, engine, started)
    save_model(repaired, output, provenance.files)
    return trial


def repair(
    model: Model,
    train: ParallelFiles,
    dev: ParallelFiles,
    options: RepairOptions,
    engine: EngineOptions,
    started: float | None = None,
) -> tuple[Model, Trial]:
    """The repaired model, and how it did on dev. `max_minutes` counts from `started`."""
    started = time.monotonic() if started is None else started
    seconds = 60 * options.max_minutes
    if model.transformer.config.ending.kind == "gate":
        raise ModelError(f"{model.name} is already repaired; give the model that it was made from")
    lessons = _sample(model, train, options.train_lines, options.seed)
    checks = _sample(model, dev, options.dev_lines, options.seed)

    tuned = model
    if options.copy_steps:
        tuned = without_copying(model, lessons, options, engine, started + _COPYING_SHARE * seconds)
    network = tuned.transformer
    # MultiEoS already ties stopping to the length.
    if network.config.ending.kind == "single":
        network = _learn_gate(tuned, lessons, engine, time.monotonic() + _GATE_SHARE * seconds)
    end = started + (1 - _RESERVE_SHARE) * seconds
    trials = _try_temperatures(model, network, checks, options, engine, end)
    passed = [trial for trial in trials if not trial.faults]
    chosen = (
        max(passed, key=lambda trial: trial.temperature)
        if passed
        else min(trials, key=lambda trial: (len(trial.faults), trial.original_bleu - trial.bleu))
    )
    notes = {"from": model.name, "chosen": asdict(chosen), "trials": [*map(asdict, trials)]}
    network = sharpened(network, chosen.temperature)
    return replace(model, network=network, notes=model.notes | {"repair": notes}), chosen


def _sample(model: Model, files: ParallelFiles, count: int, seed: int) -> list[EncodedPair]:
    """Usable pairs from all over the files, in random order."""
    draw, vocabulary = random.Random(seed), model.vocabulary
    filled = (pair for pair in files if all(side.strip() for side in pair))
    pairs = [
        EncodedPair(
            source, reference, vocabulary.encode_source(source), vocabulary.encode_target(reference)
        )
        for source, reference in heapq.nsmallest(2 * count, filled, key=lambda _: draw.random())
    ]
    longest = min(_LONGEST_SOURCE, model.max_source_length)
    usable = [
        pair
        for pair in pairs
        if 0 < len(pair.source_tokens) <= longest
        and 0 < len(pair.reference_tokens) <= model.max_target_length
    ]
    if not usable:
        raise InputError(
            f"every pair of {files.source} has an empty side or is over {longest} subwords; "
            "put one sentence on a line"
        )
    return usable[:count]


def _learn_gate(
    model: Model, pairs: list[EncodedPair], options: EngineOptions, end: float
) -> Network:
    """Each round searches with the gate so far, so it meets subtler short outputs than the last."""
    ratio = sum(len(pair.reference_tokens) for pair in pairs) / sum(
        len(pair.source_tokens) for pair in pairs
    )
    network = with_gate(model.transformer, ratio)
    original = Engine(model, options)
    contests: list[_Contest] = []
    for number in range(min(_ROUNDS, len(pairs))):
        gated = Engine(replace(model, network=network), options)

        def gather(some: Sequence[EncodedPair], gated: Engine = gated) -> Iterable[_Contest]:
            wholes = search(original, some, SearchOptions())
            return map(
                _contest, itertools.repeat(network), some, wholes, search(gated, some, _RIVALS)
            )

        contests += until(end_of_first(_ROUNDS - number, end), pairs[number::_ROUNDS], gather)
        rivals = sum(len(contest.outputs) - 1 for contest in contests)
        log.info("fitting the stop gate on %d pairs and %d short outputs", len(contests), rivals)
        _fit_gate(replace(model, network=network), contests)
    return network


@torch.no_grad()
def _contest(
    network: Network, pair: EncodedPair, wholes: list[Hypothesis], found: list[Hypothesis]
) -> _Contest:
    short = [each for each in found if len(each.tokens) < _WHOLE_ENOUGH * len(wholes[0].tokens)]
    lengths = torch.tensor([len(each.tokens) for each in short])
    paid = gate_of(network).log_open(lengths, torch.tensor(len(pair.source_tokens))).tolist()
    ungated = [replace(h, log_prob=h.log_prob - p) for h, p in zip(short, paid, strict=True)]
    return _Contest(pair, [wholes[0], *ungated])


def _fit_gate(model: Model, found: list[_Contest]) -> None:
    """The network is frozen, so the scores that search gave are all that the loop needs."""
    vocabulary, held = model.vocabulary, found[::_HELD_OUT]
    learned = _tensors([each for n, each in enumerate(found) if n % _HELD_OUT] or found)

    def validate(network: Network) -> DevScores:
        winners = _tensors(held).scores(gate_of(network)).argmax(1).tolist()
        texts = [vocabulary.decode(c.outputs[w].tokens) for c, w in zip(held, winners, strict=True)]
        references = [each.pair.reference for each in held]
        loss = contest_loss(network, _tensors(held))
        return DevScores(float(loss.total) / loss.count, bleu(texts, references, vocabulary.target))

    task = Task(lambda _: itertools.repeat([learned]), contest_loss, validate)
    machine = Machine(torch.device("cpu"), torch.float32)
    with tempfile.TemporaryDirectory() as folder:
        Trainer(model.transformer, task, _FITTING, Path(folder), machine).run()


def _tensors(found: list[_Contest]) -> Contests:
    return Contests.of(
        [len(each.pair.source_tokens) for each in found],
        [len(each.pair.reference_tokens) for each in found],
        [[(len(output.tokens), output.log_prob) for output in each.outputs] for each in found],
    )


def _try_temperatures(
    model: Model,
    network: Network,
    pairs: list[EncodedPair],
    options: RepairOptions,
    settings: EngineOptions,
    end: float,
) -> list[Trial]:
    """Bisect for the mildest temperature that passes."""
    original, raw = Engine(model, settings), SearchOptions(beam=options.beam, rank="none")
    left = [options.temperature] if options.temperature else list(TEMPERATURES)
    trials: list[Trial] = []
    while left and not (trials and time.monotonic() > end):
        middle = len(left) // 2
        engine = Engine(replace(model, network=sharpened(network, left[middle])), settings)

        def both(
            some: Sequence[EncodedPair], engine: Engine = engine
        ) -> Iterable[tuple[EncodedPair, list[Hypothesis], list[Hypothesis]]]:
            return zip(
                some,
                search(original, some, SearchOptions()),
                search(engine, some, raw),
                strict=True,
            )

        found = list(until(end_of_first(len(left).bit_length(), end), pairs, both))
        trials.append(measure_trial(model, left[middle], [(p, a[0], b[0]) for p, a, b in found]))
        log.info("%s", trials[-1])
        left = left[middle + 1 :] if trials[-1].faults else left[:middle]
    return trials

"""The stage of `repair` that trains a model out of copying its source.

Beside the copies, it is shown its own translations and not the references. These would teach it
the style of a few hundred lines, and cost it some of what it knew.
"""

import copy
import itertools
import logging
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.model.folder import Model
from unabridged.model.network import Network
from unabridged.pipelines.repair_trials import EncodedPair, end_of_first, search, until
from unabridged.quality.checks import is_copy
from unabridged.search.driver import Job
from unabridged.search.forced import force_each
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import Tokens
from unabridged.train.data import Batch
from unabridged.train.loop import DevScores, Task, Trainer
from unabridged.train.machine import open_machine
from unabridged.train.options import LoopOptions, MachineOptions
from unabridged.train.repair import Copies, copying_loss
from unabridged.train.repair_options import RepairOptions

log = logging.getLogger("unabridged")

_PROBED = 40
# A model that ranks the copy above the reference for no more lines than this is left alone.
_MOST_PREFERRED = 0.05
_PAIRS_A_STEP = 8
_TUNING = LoopOptions(
    optimiser="adam", learning_rate=3e-4, weight_decay=0, warmup=5, average=1, save_seconds=3600
)


def without_copying(
    model: Model,
    pairs: Sequence[EncodedPair],
    options: RepairOptions,
    settings: EngineOptions,
    end: float,
) -> Model:
    """The model with its decoder's layers trained until `end` at most, if it needs that."""
    engine, frame = Engine(model, settings), model.vocabulary.frame
    pairs = [pair for pair in pairs if pair.source != pair.reference]
    jobs = [
        Job(pair.source_tokens, force_each([_copy(model, pair), pair.reference_tokens]))
        for pair in pairs[:_PROBED]
    ]
    preferred = sum(copied.log_prob > right.log_prob for copied, right in engine.run(jobs))
    if preferred <= _MOST_PREFERRED * len(jobs):
        return model
    log.info(
        "training against copying: a copy beats the reference on %d of %d lines",
        preferred,
        len(jobs),
    )

    def translate(some: Sequence[EncodedPair]) -> Iterator[tuple[Tokens, Tokens, Tokens]]:
        for pair, (best,) in zip(some, search(engine, some, SearchOptions()), strict=True):
            text = model.vocabulary.decode(best.tokens)
            faulty = best.stop == "limit" or is_copy(pair.source, text)
            target = pair.reference_tokens if faulty else best.tokens
            yield pair.source_tokens, target, _copy(model, pair)

    wanted = pairs[: options.copy_steps * _PAIRS_A_STEP]
    rows = list(until(end_of_first(3, end), wanted, translate))
    parts = []
    for start in range(0, len(rows), _PAIRS_A_STEP):
        sources, targets, copies = zip(*rows[start : start + _PAIRS_A_STEP], strict=True)
        parts.append(Copies(Batch(frame, sources, targets), copies))
    return replace(model, network=_trained(model.transformer, parts, options.seed, settings, end))


def _copy(model: Model, pair: EncodedPair) -> Tokens:
    return model.vocabulary.encode_target(pair.source)[: model.max_target_length]


def _trained(
    original: Network, parts: Sequence[Copies], seed: int, settings: EngineOptions, end: float
) -> Network:
    """One pass, without dropout: so short a run would spend itself on getting used to that."""
    network = copy.deepcopy(original).requires_grad_(False)
    network.decoder.layers.requires_grad_(True)

    def validate(network: Network) -> DevScores:
        loss = copying_loss(network, parts[-1])
        return DevScores(float(loss.total) / loss.count, math.nan)

    def without_dropout(network: Network, _step: int) -> None:
        network.eval()

    def source(step: int) -> Iterator[list[Copies]]:
        return ([part] for part in itertools.islice(parts, step, None))

    minutes = max(end - time.monotonic(), 1) / 60
    tuning = _TUNING.replace(max_steps=len(parts), max_minutes=minutes, seed=seed)
    place = MachineOptions(device=settings.device, threads=settings.threads)
    task = Task(source, copying_loss, validate, [without_dropout])
    with open_machine(place) as machine, tempfile.TemporaryDirectory() as folder:
        Trainer(network, task, tuning, Path(folder), machine).run()
    return network.cpu().requires_grad_(True).eval()

"""The parts of training that need a search: validation, and the samples of minimum risk."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from unabridged.corpus.documents import Pair, recent
from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError
from unabridged.metrics.corpus import bleu, tokeniser_for
from unabridged.model.architectures import AnyNetwork
from unabridged.model.flowseq.decoding import Order, ParallelDecoder
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.folder import Model
from unabridged.model.network import Network
from unabridged.model.stepwise import Stepwise
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import Context
from unabridged.train.data import Batch
from unabridged.train.elbo import terms
from unabridged.train.likelihood import segmental_loss, sentence_log_probs
from unabridged.train.loop import DevScores
from unabridged.train.machine import Machine
from unabridged.train.mixture import Change
from unabridged.train.options import ObjectiveOptions
from unabridged.train.risk import MinimumRisk, Tokens

_BATCH_TOKENS = 1500


def validator(
    model: Model,
    pairs: Sequence[tuple[str, ...]],
    machine: Machine,
    before: Sequence[Sequence[tuple[str, ...]]] | None = None,
    change: Change | None = None,
) -> Callable[[AnyNetwork], DevScores]:
    """Validates a network by its unsmoothed loss on these pairs, and by BLEU under greedy search.

    `before` gives the pairs that precede each in its document. A `change` is made once.
    """
    vocabulary, places = model.vocabulary, model.network.config.max_positions

    def encode(pair: tuple[str, ...]) -> Pair:
        return vocabulary.encode_source(pair[0]), vocabulary.encode_target(pair[1])

    encoded = (
        (*encode(pair), pair[1], recent([*map(encode, earlier)], len(earlier), places))
        for pair, earlier in zip(pairs, before or [()] * len(pairs), strict=True)
    )
    fitting = [
        (source, target, reference, past)
        for source, target, reference, past in encoded
        if source and target and model.reaches(len(source), len(target) + Context(past).size)
    ]
    if not fitting:
        raise InputError("every --dev pair has an empty side or is too long; give other files")
    sources, targets, references, pasts = zip(*fitting, strict=True)
    if change:
        random = np.random.default_rng(0)
        changed = (change(pair, random) for pair in zip(sources, targets, strict=True))
        sources, targets = zip(*changed, strict=True)
        references = tuple(map(vocabulary.decode, targets))
    whole = Batch(vocabulary.frame, sources, targets, pasts if before else None)
    batches = whole.split(_BATCH_TOKENS)
    tokens = sum(len(target) + 1 for target in targets)

    def validate(network: AnyNetwork) -> DevScores:
        with machine.autocast():
            loss = sum(_loss(network, batch) for batch in batches)
        if not math.isfinite(loss):
            return DevScores(loss, 0.0)
        found = _search(replace(model, network=network), whole, SearchOptions(beam=1), machine)
        outputs = [vocabulary.decode(best) for best, *_ in found]
        return DevScores(loss / tokens, bleu(outputs, references, vocabulary.target))

    return validate


def _loss(network: AnyNetwork, batch: Batch) -> float:
    if isinstance(network, Stepwise):
        return -float(sentence_log_probs(network, batch).sum())
    if isinstance(network, FlowNetwork):
        # The same draws each time, so that two validations differ by their weights alone.
        torch.manual_seed(0)
        return float(sum(terms(network, batch)))
    return float(segmental_loss(network, batch).total)


def minimum_risk(model: Model, options: ObjectiveOptions, machine: Machine) -> MinimumRisk:
    """An output costs its negative smoothed sentence BLEU.

    The rivals are samples, and the empty output. That is seldom sampled, however often it is the
    likeliest of all, and a loss that never saw it would leave it so.
    """
    vocabulary = model.vocabulary
    metric = BLEU(
        tokenize=tokeniser_for(vocabulary.target), smooth_method="add-k", effective_order=True
    )
    sampling = SearchOptions(search="sample", rank="none", nbest=options.risk_samples)

    def rivals(network: Network, batch: Batch) -> list[list[Tokens]]:
        seeded = sampling.replace(seed=int(torch.randint(2**62, ())))
        drawn = _search(replace(model, network=network), batch, seeded, machine)
        return [
            [(), *(output[: len(reference) * 3 // 2 + 1] for output in outputs)]
            for outputs, reference in zip(drawn, batch.targets, strict=True)
        ]

    def cost(output: Tokens, reference: Tokens) -> float:
        texts = vocabulary.decode(output), [vocabulary.decode(reference)]
        return -float(metric.sentence_score(*texts).score) / 100

    return MinimumRisk(options, rivals, cost)


def _search(
    model: Model, batch: Batch, options: SearchOptions, machine: Machine
) -> list[list[Tokens]]:
    if isinstance(model.network, FlowNetwork):
        proposed = ParallelDecoder(model.network, batch.frame).propose([*map(Order, batch.sources)])
        return [[candidate.tokens for candidate in own] for own in proposed]
    engine = Engine(
        model, EngineOptions(device=str(machine.device), threads=torch.get_num_threads())
    )
    pasts = batch.pasts or [()] * len(batch.sources)
    jobs = [
        engine.planner.job(source, options, seed=[n], context=Context(pasts[n]))
        for n, source in enumerate(batch.sources)
    ]
    return [[hypothesis.tokens for hypothesis in found] for found in engine.run(jobs)]

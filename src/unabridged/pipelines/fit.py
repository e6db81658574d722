"""From raw parallel text to a model folder."""

import itertools
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from unabridged.corpus.documents import with_earlier
from unabridged.corpus.store import Counts, Store
from unabridged.errors import ConfigError, InputError
from unabridged.model.endings import GuidedMultiEos
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.folder import Model, load_model, save_model
from unabridged.model.locate import CURVE, MODEL_FOLDER
from unabridged.model.network import Network
from unabridged.model.pretrained import Pretrained
from unabridged.model.stepwise import Stepwise
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines.job import TrainingJob
from unabridged.pipelines.preparing import Preparation
from unabridged.pipelines.validation import minimum_risk, validator
from unabridged.report.learning import learning_curve
from unabridged.report.plots import image_bytes, save_figure
from unabridged.text.lines import read_parallel
from unabridged.text.output import reporting_failure
from unabridged.train.checkpoints import checkpoint_name
from unabridged.train.data import Batch, CorpusSource, DocumentSource, Source
from unabridged.train.dropout import RisingDropout
from unabridged.train.elbo import Elbo
from unabridged.train.head_start import GuidedSource, begin
from unabridged.train.length_prior import fit_length_prior
from unabridged.train.lexicon import Lexicon
from unabridged.train.likelihood import Likelihood, segmental_loss
from unabridged.train.loop import Loss, Outcome, Task, Trainer, Watcher
from unabridged.train.machine import Machine, open_machine
from unabridged.train.mixture import MixedSource, Stream
from unabridged.train.networks import ending_config
from unabridged.train.optimisers import copy_into
from unabridged.train.options import TrainOptions
from unabridged.train.presets import Means, apply_preset, check_arch
from unabridged.train.run_folder import RunFolder
from unabridged.train.schedule import Progress

log = logging.getLogger("unabridged")

# Target subwords in a mean sentence, from which the small presets get a head start.
_LONG = 25


def fit(
    job: TrainingJob,
    asked: TrainOptions,
    watch: Watcher | None = None,
    started: float | None = None,
) -> Outcome | None:
    """Train, or resume, and write the model. Under `torchrun`, one process has the outcome.

    `started` is the `time.monotonic()` from which `max_minutes` counts.
    """
    started = time.monotonic() if started is None else started
    run_folder = RunFolder(job.output)
    _check(job, asked)
    base = load_model(job.init, job.source, job.target, to_train=True) if job.init else None
    _check_network(asked, base)
    prepared = Preparation(job, asked, base)
    pairs, dev_pairs = sum(found.pairs for found in prepared.surveys), prepared.dev.pairs
    with open_machine(asked) as machine, ExitStack() as claim:
        tunes = bool(base and not job.continues)
        means = Means(pairs, machine.flops, machine.processes, tunes, _smoothing(base))
        options, settled = apply_preset(asked, means), {}
        if machine.leads:
            claim.enter_context(run_folder.claimed())
            with reporting_failure(run_folder.folder):
                settled = prepared.settle(options, means).given()
        options = TrainOptions(**machine.agree(settled))
        if not run_folder.corpus.exists():
            raise InputError(
                f"this machine cannot see {run_folder.folder}; put -o on a shared disk"
            )
        model, counts = prepared.starting_model(options), prepared.counts
        _ready_encoder(model, options)
        streams, every = prepared.streams(model, options), -(-dev_pairs // options.dev_lines)
        _count_lengths(model, base, streams)
        dev = list(itertools.islice(job.read(job.dev), 0, None, every))
        before = list(itertools.islice(_before(job, options), 0, None, every))
        masking = streams[0].change if job.kind == "masked" else None
        objective = _objective(model, options, machine)
        rising = None if means.fine_tuning else _rising_dropout(model, options, counts)
        hooks: list[Callable[[Any, int], None]] = [rising] if rising else []
        if isinstance(objective, Elbo):
            hooks.append(objective.before_step)
        task: Task[Any, Batch] = Task(
            _head_start(_source(job, model, streams, options), model, options, counts, bool(base)),
            objective,
            validator(model, dev, machine, before, masking),
            hooks,
            concurrent=not options.risk,
        )
        trainer = Trainer(model.network, task, options, run_folder.saves, machine)
        if machine.leads:
            _report_unknown(model, streams, counts)
            _introduce(model, options, counts, machine)
        try:
            outcome = trainer.run(time.monotonic() - started, _plotting(run_folder, watch))
        except KeyboardInterrupt:
            if machine.leads and trainer.progress.step:
                _save_best_so_far(model, trainer, run_folder.best)
            raise
        if not machine.leads:
            return None
        notes = _notes(job, options, outcome, counts)
        curve = image_bytes(learning_curve(notes["history"]), "png")
        save_model(replace(model, notes=notes), job.output, {CURVE: curve, **job.more_files})
        run_folder.finished.touch()
        return outcome


def _save_best_so_far(model: Model, trainer: Trainer[Any, Batch], folder: Path) -> None:
    """The checkpoint that validated best or, before any validation, the weights as they are."""
    step = trainer.progress.step
    if trainer.progress.history:
        best = max(trainer.progress.history, key=lambda point: point.merit)
        copy_into(trainer.optimiser.weights, trainer.saves.tensors(checkpoint_name(best)))
        step = best.step
    save_model(replace(model, notes={"steps": step}), folder)
    log.warning("the best model so far is that of step %d; use it with --model %s", step, folder)


def _check(job: TrainingJob, asked: TrainOptions) -> None:
    if asked.arch == "phrase":
        raise ConfigError("this trains neural models only; use unabridged train --arch phrase")
    MODEL_FOLDER.check(job.output, [job.init])
    if bool(job.docids) != bool(asked.context):
        raise ConfigError("--context and --docids go together; give both or neither")
    if (job.also or asked.both_ways) and (asked.context or asked.risk):
        raise ConfigError("--context and --risk learn from --train alone; leave out the other text")
    if job.init is None:
        job.languages()


def _check_network(asked: TrainOptions, base: Model | None) -> None:
    if base and "arch" in asked.model_fields_set and asked.arch != base.arch:
        raise ConfigError(f"the --init model's arch is {base.arch}; leave out --arch")
    check_arch(asked, base.arch if base else asked.arch)
    known = base.network if base else None
    ending_config(asked, known.config.ending if isinstance(known, Stepwise) else None)


def _smoothing(base: Model | None) -> float:
    """Only a model of our own says what it had."""
    return float(base.notes.get("options", {}).get("label_smoothing", 0.0)) if base else 0.0


def _ready_encoder(model: Model, options: TrainOptions) -> None:
    front = model.network.front if isinstance(model.network, Network) else None
    if isinstance(front, Pretrained):
        front.ready(frozen=not options.encoder_rate)
    elif options.encoder_rate:
        raise ConfigError("--encoder-rate needs a pretrained --encoder; name one")


def _count_lengths(model: Model, base: Model | None, streams: list[Stream]) -> None:
    """Give a new length prior its numbers."""
    ending, before = (getattr(one and one.network, "ending", None) for one in (model, base))
    if isinstance(ending, GuidedMultiEos) and not isinstance(before, GuidedMultiEos):
        # Masked and garbled text has lengths of its own.
        translated = [stream for stream in streams if not stream.change] or streams
        ending.prior.copy_(fit_length_prior([stream.folder for stream in translated]))


def _source(job: TrainingJob, model: Model, streams: list[Stream], options: TrainOptions) -> Source:
    if len(streams) > 1 or streams[0].change:
        return MixedSource(streams, options, options.seed)
    reading = streams[0].folder, streams[0].frame, options, options.seed
    if job.docids:
        return DocumentSource(*reading, model.transformer.config)
    return CorpusSource(*reading)


def _head_start(
    source: Source, model: Model, options: TrainOptions, counts: list[Counts], trained: bool
) -> Source:
    """Change the network's first weights and guide the source, if that is wanted."""
    network = model.network
    if trained or not isinstance(network, Network | FlowNetwork):
        return source
    if network.config.front or not isinstance(source, CorpusSource):
        if options.head_start == "yes":
            raise ConfigError(
                "--head-start is for one parallel text, without --encoder or sde; leave it out"
            )
        return source
    long = counts[0].target_tokens >= _LONG * counts[0].pairs
    parallel = isinstance(network, FlowNetwork)
    usual = "yes" if parallel or (long and options.preset in ("tiny", "small")) else "no"
    if (options.head_start or usual) == "no":
        return source
    log.info("aligning words for a head start")
    lexicon = Lexicon.learn(source.folder, network.config.eos)
    begin(network, lexicon)
    return source if parallel else GuidedSource(source, lexicon, network.config.eos)


def _objective(
    model: Model, options: TrainOptions, machine: Machine
) -> Callable[[Any, Batch], Loss]:
    if model.arch == "npmt":
        return segmental_loss
    if model.arch == "flowseq":
        return Elbo(options)
    return minimum_risk(model, options, machine) if options.risk else Likelihood(options)


def _before(job: TrainingJob, options: TrainOptions) -> Iterator[list[tuple[str, ...]]]:
    """For each dev pair, those that precede it in its document. Nothing without documents."""
    if job.docids:
        lines = read_parallel([job.docids[1], *job.dev], job.encoding)
        named = ((line[0], line[1:]) for line in lines)
        yield from (earlier for _, earlier in with_earlier(named, options.context_sentences))


def _rising_dropout(
    model: Model, options: TrainOptions, counts: list[Counts]
) -> RisingDropout | None:
    """None if a rate was asked for, or if the text has more tokens than the network weights."""
    tokens = sum(one.target_tokens for one in counts)
    if "dropout" in options.model_fields_set or tokens > _weights(model):
        return None
    return RisingDropout(options.dropout, tokens / options.batch_tokens)


def _weights(model: Model) -> int:
    return sum(weight.numel() for weight in model.network.parameters() if weight.requires_grad)


def _report_unknown(model: Model, streams: list[Stream], counts: list[Counts]) -> None:
    if (unknown := model.vocabulary.unknown) is None:
        return
    pairs = sum(one.pairs for one in counts)
    if count := sum(Store(stream.folder).targets_holding(unknown) for stream in streams):
        log.warning(
            "warning: %s of %s targets (%.1f%%) hold an unknown token, a character that the "
            "vocabulary lacks, so the model will learn to write <unk>; replace such characters, "
            "or start from a model that has them",
            f"{count:,}",
            f"{pairs:,}",
            100 * count / pairs,
        )


def _introduce(model: Model, options: TrainOptions, counts: list[Counts], machine: Machine) -> None:
    for reason, count in sum((Counter(one.dropped) for one in counts), Counter[str]()).items():
        log.warning("left out %s pairs with %s", f"{count:,}", reason)
    log.info(
        "training %.1f million weights (%s) on %s pairs, in %s on %s",
        _weights(model) / 1e6,
        f"preset {options.preset}" if options.preset else "fine-tuning",
        f"{sum(one.pairs for one in counts):,}",
        "float32" if model.arch in ("npmt", "lstm") else str(machine.dtype).removeprefix("torch."),
        machine.device if machine.processes == 1 else f"{machine.processes} processes",
    )


def _plotting(run_folder: RunFolder, watch: Watcher | None) -> Watcher:
    """Also keep the learning curve so far in the run folder."""

    def watch_and_plot(progress: Progress, share: float) -> None:
        if progress.history and progress.history[-1].step == progress.step:
            curve = learning_curve([asdict(point) for point in progress.history])
            save_figure(curve, run_folder.folder / CURVE, backup=False)
        if watch:
            watch(progress, share)

    return watch_and_plot


def _notes(
    job: TrainingJob, options: TrainOptions, outcome: Outcome, counts: list[Counts]
) -> dict[str, Any]:
    chosen = (
        options.given() if job.init else options.model_dump(exclude=set(PhraseOptions.model_fields))
    )
    return {
        "init": job.init,
        "options": chosen,
        "pairs": counts[0].pairs,
        "steps": outcome.progress.step,
        "target_tokens": round(outcome.progress.count),
        "weights": outcome.chosen,
        "dev_loss": outcome.scores.loss,
        "dev_bleu": outcome.scores.bleu,
        "history": [asdict(point) for point in outcome.progress.history],
    }

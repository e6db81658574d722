"""From raw parallel text to a model folder."""

import hashlib
import itertools
import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from unabridged.corpus.documents import with_earlier
from unabridged.corpus.store import read_counts, write_store
from unabridged.corpus.subwords import learn_subwords
from unabridged.errors import ConfigError, InputError, RunError
from unabridged.model.config import EndingConfig
from unabridged.model.files import read_json
from unabridged.model.folder import Model, check_replaceable, load_model, save_model
from unabridged.model.network import Network
from unabridged.model.tokenizer_files import read_vocabulary
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines.job import Job as Job
from unabridged.pipelines.judging import minimum_risk, validator
from unabridged.report.learning import learning_curve
from unabridged.report.plots import save_figure
from unabridged.text.lines import read_lines, read_parallel
from unabridged.train.data import CorpusSource, DocumentSource
from unabridged.train.dropout import RisingDropout
from unabridged.train.likelihood import Likelihood
from unabridged.train.loop import Outcome, Task, Trainer, Watcher
from unabridged.train.machine import Machine, open_machine
from unabridged.train.networks import adapt, ending_config, fresh_config
from unabridged.train.options import MachineOptions, TrainOptions
from unabridged.train.presets import Means, apply_preset, fit_to_corpus
from unabridged.train.schedule import Progress
from unabridged.train.workspace import Workspace

log = logging.getLogger("unabridged")

CURVE = "learning-curve.png"
# These may change when a run is resumed. Any other change makes it another run.
_FREE = {"max_steps", "max_minutes", "patience", "save_seconds", *MachineOptions.model_fields}


@dataclass(frozen=True)
class _Survey:
    pairs: int
    characters: int
    digest: str


def fit(
    job: Job, asked: TrainOptions, watch: Watcher | None = None, started: float | None = None
) -> Outcome | None:
    """Train, or resume, and write the model. Under `torchrun`, one process has the outcome.

    `started` is the `time.monotonic()` from which `max_minutes` counts.
    """
    started = time.monotonic() if started is None else started
    workspace = Workspace(job.output)
    _check(job, asked)
    docids = job.docids or (None, None)
    surveys = _survey(job, job.train, docids[0]), _survey(job, job.dev, docids[1])
    base = load_model(job.init, job.source, job.target) if job.init else None
    ending_config(asked, base.network.config.ending if base else EndingConfig())
    with open_machine(asked) as machine, ExitStack() as claim:
        means = Means(surveys[0].pairs, machine.flops, machine.processes, base is not None)
        options, settled = apply_preset(asked, means), {}
        if machine.leads:
            claim.enter_context(workspace.claimed())
            settled = _prepare(job, asked, options, base, surveys, means).given()
        options = TrainOptions(**machine.agree(settled))
        if not workspace.corpus.exists():
            raise InputError(f"this machine cannot see {workspace.folder}; put -o on a shared disk")
        model = _starting_model(job, options, base)
        every = -(-surveys[1].pairs // options.dev_lines)
        reading = workspace.corpus, model.vocabulary.frame, options, options.seed
        dev = list(itertools.islice(job.read(job.dev), 0, None, every))
        before = list(itertools.islice(_before(job, options), 0, None, every))
        task = Task(
            DocumentSource(*reading, model.network.config)
            if job.docids
            else CorpusSource(*reading),
            minimum_risk(model, options, machine) if options.risk else Likelihood(options),
            validator(model, dev, machine, before),
            None if base else _rising_dropout(model.network, options, workspace),
            concurrent=not options.risk,
        )
        trainer = Trainer(model.network, task, options, workspace.saves, machine)
        if machine.leads:
            _introduce(model, options, workspace, machine)
        outcome = trainer.run(time.monotonic() - started, _plotting(workspace, watch))
        if not machine.leads:
            return None
        _deliver(replace(model, notes=_notes(job, options, outcome)), job.output)
        workspace.finished.touch()
        return outcome


def _check(job: Job, asked: TrainOptions) -> None:
    if asked.arch == "phrase":
        raise ConfigError("this trains neural models only; use unabridged train --arch phrase")
    if foreign := sorted(asked.model_fields_set & set(PhraseOptions.model_fields)):
        raise ConfigError(f"--{foreign[0].replace('_', '-')} is for --arch phrase; leave it out")
    check_replaceable(job.output)
    if bool(job.docids) != bool(asked.context):
        raise ConfigError("--context and --docids go together; give both or neither")
    if job.init is None:
        _languages(job)
    elif Path(job.init).resolve() == job.output.resolve():
        raise ConfigError("-o would overwrite the --init model; choose another folder")


def _languages(job: Job) -> tuple[str, str]:
    source, target = job.languages()
    return str(source), str(target)


def _survey(job: Job, files: tuple[Path, Path], docids: Path | None) -> _Survey:
    digest, pairs, characters, usable = hashlib.sha256(), 0, 0, False
    for source, target in job.read(files):
        digest.update(f"{source}\n{target}\n".encode())
        pairs += 1
        characters += len(source) + len(target)
        usable = usable or bool(source.strip() and target.strip())
    if not usable:
        raise InputError(f"{files[0]} and {files[1]} have no line with text on both sides")
    for _, name in read_parallel([files[0], docids], job.encoding) if docids else ():
        digest.update(f"{name}\n".encode())
    return _Survey(pairs, characters, digest.hexdigest())


def _before(job: Job, options: TrainOptions) -> Iterator[list[tuple[str, ...]]]:
    """For each dev pair, those that precede it in its document. Nothing without documents."""
    if job.docids:
        lines = read_parallel([job.docids[1], *job.dev], job.encoding)
        named = ((line[0], line[1:]) for line in lines)
        yield from (earlier for _, earlier in with_earlier(named, options.context_sentences))


def _prepare(
    job: Job,
    asked: TrainOptions,
    options: TrainOptions,
    base: Model | None,
    surveys: tuple[_Survey, _Survey],
    means: Means,
) -> TrainOptions:
    """Settle the options, learn subwords and encode the corpus, unless this run already has."""
    workspace, (train, dev) = Workspace(job.output), surveys
    given = asked.given()
    pair = (base.vocabulary.source, base.vocabulary.target) if base else _languages(job)
    identity = {key: value for key, value in given.items() if key not in _FREE} | {
        "training text": train.digest,
        "dev text": dev.digest,
        "languages": [str(language) for language in pair],
        "init": job.init,
    }
    if earlier := workspace.recall(identity):
        kept = {key: value for key, value in earlier.given().items() if key not in _FREE}
        options = TrainOptions(**given | kept)
    else:
        log.info("preparing %s pairs in %s", f"{train.pairs:,}", workspace.folder)
        if base is None:
            lines = itertools.chain.from_iterable(job.read(job.train))
            size = options.vocabulary
            learn_subwords(lines, train.characters, size, workspace.tokenizer, _languages(job))
        _encode(job, _starting_model(job, options, base), options.max_length)
    options = fit_to_corpus(options, means, read_counts(workspace.corpus).target_tokens)
    workspace.record(identity, options)
    workspace.finished.unlink(missing_ok=True)
    return options


def _encode(job: Job, model: Model, max_length: int) -> None:
    vocabulary, config = model.vocabulary, model.network.config
    folder = Workspace(job.output).corpus
    pairs = (
        (vocabulary.encode_source(source), vocabulary.encode_target(target))
        for source, target in job.read(job.train)
    )
    longest = min(max_length, model.max_source_length), min(max_length, model.max_target_length)
    docids = read_lines(job.docids[0], job.encoding) if job.docids else None
    if config.context_kind == "memory":  # it shares the decoder's places with the sentence
        longest = longest[0], min(longest[1], model.max_target_length * 2 // 3)
    size = max(config.source_vocabulary, config.target_vocabulary)
    write_store(folder, pairs, size, longest, docids)
    if job.docids and not read_counts(folder).pairs:
        raise InputError(
            f"{job.docids[0]} leaves no document with two usable lines; "
            "give the lines of a document the same id, and keep them together"
        )
    if not read_counts(folder).pairs:
        raise InputError(
            f"every pair of {job.train[0]} is empty or over {min(longest)} subwords; "
            "put one sentence on a line, or raise --max-length"
        )


def _starting_model(job: Job, options: TrainOptions, base: Model | None) -> Model:
    torch.manual_seed(options.seed)
    if base:
        return Model(str(job.output), adapt(base.network, options), base.vocabulary)
    folder = Workspace(job.output).tokenizer
    config = fresh_config(options, read_json(folder / "config.json")["vocab_size"])
    vocabulary = read_vocabulary(folder, config, (None, None))
    return Model(str(job.output), Network(config).initialise(), vocabulary)


def _rising_dropout(
    network: Network, options: TrainOptions, workspace: Workspace
) -> RisingDropout | None:
    """None if a rate was asked for, or if the corpus has more tokens than the network weights."""
    tokens = read_counts(workspace.corpus).target_tokens
    if "dropout" in options.model_fields_set or tokens > sum(
        map(torch.numel, network.parameters())
    ):
        return None
    return RisingDropout(options.dropout, tokens / options.batch_tokens)


def _introduce(model: Model, options: TrainOptions, workspace: Workspace, machine: Machine) -> None:
    counts = read_counts(workspace.corpus)
    for reason, count in counts.dropped.items():
        log.warning("left out %s pairs with %s", f"{count:,}", reason)
    weights = sum(weight.numel() for weight in model.network.parameters() if weight.requires_grad)
    log.info(
        "training %.1f million weights (%s) on %s pairs, in %s on %s",
        weights / 1e6,
        f"preset {options.preset}" if options.preset else "fine-tuning",
        f"{counts.pairs:,}",
        str(machine.dtype).removeprefix("torch."),
        machine.device if machine.processes == 1 else f"{machine.processes} processes",
    )


def _plotting(workspace: Workspace, watch: Watcher | None) -> Watcher:
    """Also keep the learning curve so far in the workspace."""

    def watch_and_plot(progress: Progress, share: float) -> None:
        if progress.history and progress.history[-1].step == progress.step:
            curve = learning_curve([asdict(point) for point in progress.history])
            save_figure(curve, workspace.folder / CURVE)
        if watch:
            watch(progress, share)

    return watch_and_plot


def _notes(job: Job, options: TrainOptions, outcome: Outcome) -> dict[str, Any]:
    chosen = (
        options.given() if job.init else options.model_dump(exclude=set(PhraseOptions.model_fields))
    )
    return {
        "init": job.init,
        "options": chosen,
        "pairs": read_counts(Workspace(job.output).corpus).pairs,
        "steps": outcome.progress.step,
        "target_tokens": round(outcome.progress.count),
        "weights": outcome.chosen,
        "dev_loss": outcome.scores.loss,
        "dev_bleu": outcome.scores.bleu,
        "history": [asdict(point) for point in outcome.progress.history],
    }


def _deliver(model: Model, folder: Path) -> None:
    try:
        save_model(model, folder)
        save_figure(learning_curve(model.notes["history"]), folder / CURVE)
    except (OSError, SafetensorError) as error:
        raise RunError(
            f"cannot write {folder} ({error}); free some space and run the same command again"
        ) from None

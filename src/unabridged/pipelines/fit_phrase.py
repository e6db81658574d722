"""From raw parallel text to a tuned phrase-based model's folder."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unabridged.errors import ConfigError, InputError
from unabridged.model.locate import MODEL_FOLDER
from unabridged.phrase.align.pipeline import Advance
from unabridged.phrase.folder import save_phrase_model
from unabridged.phrase.learn.training import train
from unabridged.phrase.learn.tuning import tune
from unabridged.phrase.lm.arpa import read_arpa
from unabridged.phrase.model import LONGEST_SOURCE, PhraseModel
from unabridged.phrase.options import PhraseOptions, usable_threads
from unabridged.pipelines.job import TrainingJob
from unabridged.text.lines import read_lines
from unabridged.train.options import TrainOptions

log = logging.getLogger("unabridged")

# Of the options that are not `PhraseOptions`, those that mean something here.
SHARED = {"arch", "seed", "threads", "max_minutes", "max_steps", "dev_lines", "device"}
# Of --max-minutes: when word alignment is cut short, and when tuning is.
_ALIGNED_BY, _TUNED_BY = 0.4, 0.95
# Of the progress bar.
_ALIGNING = 0.3


def fit_phrase(
    job: TrainingJob,
    options: TrainOptions,
    advance: Advance = lambda _: None,
    started: float | None = None,
) -> PhraseModel:
    """`started` is the `time.monotonic()` from which `max_minutes` counts."""
    started = time.monotonic() if started is None else started
    seconds = 60 * (options.max_minutes or math.inf)
    threads = usable_threads(options.threads)
    _check(job, options)
    languages, pairs, dev = job.languages(), _read(job, job.train), _read(job, job.dev)
    pairs = [*pairs, *(pair for text in job.also for pair in text.read())]
    model = train(
        pairs,
        languages,
        options,
        language_model=read_arpa(options.arpa, job.encoding) if options.arpa else None,
        more_text=read_lines(options.lm_text, job.encoding) if options.lm_text else (),
        threads=threads,
        deadline=started + _ALIGNED_BY * seconds,
        advance=lambda share: advance(_ALIGNING * share),
    )
    longest = min(options.max_words, LONGEST_SOURCE)
    dev = [
        pair for pair in dev if 0 < len(model.source.read(pair[0])) <= longest and pair[1].strip()
    ]
    if not dev:
        raise InputError(
            f"every pair of {job.dev[0]} is empty or over {longest} words; "
            "put one sentence on a line"
        )
    lines = min(len(dev), options.dev_lines)
    model, history = tune(
        model,
        [dev[len(dev) * line // lines] for line in range(lines)],
        options.max_steps or options.tuning_rounds,
        options.seed,
        threads,
        started + _TUNED_BY * seconds,
        lambda share: advance((1 - _ALIGNING) * share),
    )
    if not history:
        log.warning(
            "warning: --max-minutes left no time to tune, so the weights are the first ones"
        )
    own = options.model_dump(mode="json", include={*PhraseOptions.model_fields, *SHARED})
    notes = {"options": own, "dev_bleu": max(history, default=None), "history": history}
    model = replace(model, name=str(job.output), notes={**model.notes, **notes})
    save_phrase_model(model, job.output, job.more_files)
    return model


def check_phrase_options(options: TrainOptions, *others: str) -> None:
    """`others` are further flags that were given, and that only a network takes."""
    own = {*PhraseOptions.model_fields, *SHARED}
    if foreign := [*sorted(options.model_fields_set - own), *others]:
        flag = foreign[0].replace("_", "-")
        raise ConfigError(f"--{flag} is for a neural model, not --arch phrase; leave it out")
    if options.arpa and (options.lm_text or "lm_order" in options.model_fields_set):
        raise ConfigError("--arpa is a finished language model; leave out --lm-text and --lm-order")


def _check(job: TrainingJob, options: TrainOptions) -> None:
    MODEL_FOLDER.check(job.output)
    check_phrase_options(options, *(name for name in ("init", "docids") if getattr(job, name)))
    if any((text.source, text.target) != job.languages() for text in job.also):
        raise ConfigError("--arch phrase learns one language pair; leave out the others' --also")


def _read(job: TrainingJob, files: tuple[Path, Path]) -> Sequence[tuple[str, ...]]:
    pairs = list(job.read(files))
    if not any(source.strip() and target.strip() for source, target in pairs):
        raise InputError(f"{files[0]} and {files[1]} have no line with text on both sides")
    return pairs

"""Refusing a job with one-language text before any of its stages has cost time."""

import os
from collections.abc import Iterator

from unabridged.errors import ConfigError
from unabridged.model.locate import MODEL_FOLDER
from unabridged.pipelines.fit_phrase import check_phrase_options
from unabridged.pipelines.job import MonoJob
from unabridged.train.options import MonoOptions, TrainOptions
from unabridged.train.presets import check_arch


def check(job: MonoJob, options: TrainOptions) -> None:
    MODEL_FOLDER.check(job.output)
    if fault := next(_faults(job, options), None):
        raise ConfigError(fault)
    given = options.model_dump(exclude_unset=True, exclude={*MonoOptions.model_fields})
    if options.arch == "phrase":
        check_phrase_options(TrainOptions(**given))
    elif not job.init:
        check_arch(TrainOptions(**given), options.arch, "phrase")


def _faults(job: MonoJob, options: TrainOptions) -> Iterator[str]:
    neural, borrows = options.arch != "phrase", job.init or job.also or options.encoder
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        yield "--mono runs as one process; under torchrun, use back-translate and --synthetic"
    if job.source == job.target:
        yield "--from and --to are the same language; change one"
    if not job.mono[0] and (options.pretrain or not job.train):
        yield "--pretrain, and training without --train, need --mono text in both languages"
    if not job.train and (borrows or options.teacher):
        yield (
            "without --train nothing may come from parallel text; "
            "leave out --init, --also, --synthetic, --encoder and --teacher"
        )
    if "teacher_rounds" in options.model_fields_set and (job.train or not neural):
        yield "--teacher-rounds is for a network without --train; use --rounds"
    if neural and options.rounds == 0 and not (job.train and options.pretrain):
        yield "with --rounds 0, only --pretrain mass with --train uses --mono; raise it"
    if options.pretrain and borrows:
        yield "--pretrain starts a new network; leave out --init, --also and --encoder"
    if options.encoder and ((options.rounds or 1) > 1 or options.synthesis == "noise"):
        yield "an --encoder reads plain text of one language; leave out --rounds and noise"
    if options.teacher == "phrase" and options.synthesis == "sample":
        yield "a phrase-based teacher cannot sample; leave out --teacher"
    if options.risk or options.context:
        yield "--risk and --context are stages of their own; train with --mono first"
    if not neural and (options.pretrain or options.teacher or borrows):
        yield "--pretrain, --teacher, --init and --also are for a network, not --arch phrase"
    if options.lm_text or options.arpa:
        yield "the --mono text makes the language models; leave out --lm-text and --arpa"

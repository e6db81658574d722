"""The one way in to training: it picks the pipeline that suits the text and the kind of model."""

import logging
from dataclasses import replace
from pathlib import Path

from unabridged.errors import ConfigError
from unabridged.model.locate import MANIFEST, MODEL_FOLDER, read_json
from unabridged.pipelines.job import Bar, MonoJob, TrainingJob
from unabridged.pipelines.provenance import Provenance
from unabridged.records import TrainingResult
from unabridged.text.languages import Language
from unabridged.text.output import check_no_input
from unabridged.train.options import MonoOptions, TrainOptions
from unabridged.train.run_folder import FREE, RunFolder
from unabridged.train.schedule import watcher

log = logging.getLogger("unabridged")


def train(
    job: TrainingJob | MonoJob,
    options: TrainOptions,
    bar: Bar,
    started: float | None = None,
    overwrite: bool = False,
) -> TrainingResult | None:
    """Write the model, and say what was written. Under `torchrun`, only one process does."""
    _check(job, options)
    provenance, resumes = (
        _provenance(job, options),
        isinstance(job, MonoJob) or options.arch != "phrase",
    )
    if not overwrite and provenance.check(job.output, resumes=resumes):
        job = replace(job, resume="must")
    elif provenance.differs(job.output) and not isinstance(job, MonoJob):
        # The run folder knows an --init model by its name alone, and it may have been retrained.
        job = replace(job, resume="never")
    job = replace(job, more_files=provenance.files)
    try:
        if not _fit(job, options, bar, started):
            return None
    except KeyboardInterrupt:
        then = "resume" if resumes else "start again, as a phrase-based run keeps nothing"
        log.warning("training was interrupted; repeat the command to %s", then)
        raise
    manifest = read_json(job.output / MANIFEST)
    if job.dev and manifest["arch"] != "phrase":
        from unabridged.pipelines.closing_audit import audit_trained

        audit_trained(job, (manifest["source"], manifest["target"]), options)
    return TrainingResult(
        output=str(job.output),
        **{key: manifest[key] for key in ("arch", "source", "target")},
        **{key: manifest["notes"].get(key) for key in ("dev_bleu", "dev_loss", "steps", "weights")},
        rounds=str(RunFolder(job.output).rounds) if isinstance(job, MonoJob) else None,
    )


def _fit(
    job: TrainingJob | MonoJob, options: TrainOptions, bar: Bar, started: float | None
) -> bool:
    """Whether this process wrote the model."""
    if isinstance(job, MonoJob):
        from unabridged.pipelines.rounds import fit_mono

        return bool(fit_mono(job, options, bar, started))
    with bar("training") as advance:
        if options.arch == "phrase":
            from unabridged.pipelines.fit_phrase import fit_phrase

            return bool(fit_phrase(job, options, advance, started))
        from unabridged.pipelines.fit import fit

        return bool(fit(job, options, watcher(advance), started))


def _files(job: TrainingJob | MonoJob, options: TrainOptions) -> list[Path | None]:
    more = job.mono if isinstance(job, MonoJob) else job.docids or ()
    others = (path for text in job.also for path in text.files)
    return [*(job.train or ()), *(job.dev or ()), *more, *others, options.lm_text, options.arpa]


def _provenance(job: TrainingJob | MonoJob, options: TrainOptions) -> Provenance:
    settings = [
        options.model_dump(exclude_unset=True, exclude=FREE),
        [one and Language.parse(str(one)) for one in (job.source, job.target)],
        [(text.kind, text.source, text.target) for text in job.also],
        job.init,
    ]
    files = [*_files(job, options), Path(job.init, MANIFEST).expanduser() if job.init else None]
    return Provenance.of(settings, files, options.max_steps, options.max_minutes)


def _check(job: TrainingJob | MonoJob, options: TrainOptions) -> None:
    mono = job.mono if isinstance(job, MonoJob) else ()
    teacher = None if options.teacher in ("phrase", "transformer") else options.teacher
    inputs = [*_files(job, options), job.init, teacher, options.encoder]
    MODEL_FOLDER.check(job.output, inputs)
    check_no_input(RunFolder(job.output).folder, inputs)
    synthetic = mono or any(text.kind == "synthetic" for text in job.also)
    needs = {
        "--mono": (MonoOptions.model_fields.keys(), mono),
        "--mono or --synthetic": ({"synthesis", "tagged"}, synthetic),
        "--also": ({"pair_temperature"}, job.also),
        "--also or --mono": ({"denoising"}, job.also or mono),
        "--encoder": ({"encoder_mix"}, options.encoder),
    }
    for flag, (names, present) in needs.items():
        if not present and (idle := sorted(options.model_fields_set.intersection(names))):
            raise ConfigError(
                f"--{idle[0].replace('_', '-')} needs {flag}; give it, or leave it out"
            )
    if options.synthesis == "sample" and not mono:
        raise ConfigError("--synthetic pairs are made already; sample with back-translate --search")

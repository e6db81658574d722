"""The one way in to training: it picks the pipeline that suits the text and the kind of model."""

from unabridged.errors import ConfigError
from unabridged.pipelines.job import Bar, MonoJob, TrainingJob
from unabridged.train.options import MonoOptions, TrainOptions
from unabridged.train.run_folder import RunFolder
from unabridged.train.schedule import watcher


def train(
    job: TrainingJob | MonoJob, options: TrainOptions, bar: Bar, started: float | None = None
) -> str | None:
    """Write the model, and say what was written. Under `torchrun`, only one process does."""
    _check(job, options)
    if isinstance(job, MonoJob):
        from unabridged.pipelines.rounds import fit_mono

        rounds = fit_mono(job, options, bar, started)
        return f"wrote {job.output}. Each round's model is in {rounds}"
    with bar("training") as advance:
        if options.arch == "phrase":
            from unabridged.pipelines.fit_phrase import fit_phrase

            bleu = fit_phrase(job, options, advance, started).notes["dev_bleu"]
            return f"wrote {job.output}" + ("" if bleu is None else f": dev BLEU {bleu:.2f}")
        from unabridged.pipelines.fit import fit

        outcome = fit(job, options, watcher(advance), started)
    if outcome is None:
        return None
    return (
        f"wrote {job.output} with {outcome.chosen}: dev BLEU {outcome.scores.bleu:.2f}. "
        f"{job.output}.training is needed only to train on from here."
    )


def _check(job: TrainingJob | MonoJob, options: TrainOptions) -> None:
    mono = job.mono if isinstance(job, MonoJob) else ()
    others = (path for text in job.also for path in text.files)
    files = [*(job.train or ()), *(job.dev or ()), *mono, *others]
    teacher = None if options.teacher in ("phrase", "transformer") else options.teacher
    RunFolder(job.output).check_apart([*files, job.init, teacher, options.encoder])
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

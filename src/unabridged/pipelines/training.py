"""The one way in to training: it picks the pipeline that suits the text and the kind of model."""

from unabridged.errors import ConfigError
from unabridged.pipelines.job import Bar, Job, MonoJob
from unabridged.train.options import MonoOptions, TrainOptions
from unabridged.train.schedule import watcher


def train(
    job: Job | MonoJob, options: TrainOptions, bar: Bar, started: float | None = None
) -> str | None:
    """Write the model, and say what was written. Under `torchrun`, only one process does."""
    if isinstance(job, MonoJob):
        from unabridged.pipelines.rounds import fit_mono

        return (
            f"wrote {job.output}. Each round's model is in {fit_mono(job, options, bar, started)}"
        )
    if foreign := sorted(options.model_fields_set & MonoOptions.model_fields.keys()):
        raise ConfigError(
            f"--{foreign[0].replace('_', '-')} needs --mono; give it, or leave it out"
        )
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

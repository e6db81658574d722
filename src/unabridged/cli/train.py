"""`unabridged train`: from raw parallel text to a model folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines.job import Job
from unabridged.train.options import (
    DataOptions,
    LoopOptions,
    MachineOptions,
    ObjectiveOptions,
    ShapeOptions,
    TrainOptions,
    read_options,
)
from unabridged.train.schedule import Progress

TrainFiles = Annotated[
    tuple[Path, Path], typer.Option("--train", metavar="SRC TGT", help="The text to learn from.")
]
DevFiles = Annotated[
    tuple[Path, Path], typer.Option("--dev", metavar="SRC TGT", help="Other text, to validate on.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")]
Config = Annotated[Path | None, typer.Option("--config", help="TOML whose keys are these flags.")]
Docids = Annotated[
    tuple[Path, Path] | None,
    typer.Option("--docids", metavar="TRAIN DEV", help="Each line's document, for --context."),
]
Init = Annotated[str | None, typer.Option("--init", help="Fine-tune this hub model or folder.")]


@contextmanager
def watching(label: str) -> Iterator[Callable[[Progress, float], None]]:
    """A progress bar in percent, as a run under a time limit cannot know its steps."""
    shown = 0.0

    def watch(_progress: Progress, share: float) -> None:
        nonlocal shown
        advance(100 * (share - shown))
        shown = share

    with progress(f"{label}, percent", 100) as advance:
        yield watch


@flags.with_options
def train(
    *,
    from_: flags.From = None,
    to: flags.To = None,
    train_files: TrainFiles,
    dev_files: DevFiles,
    output: Output,
    config: Config = None,
    init: Init = None,
    docids: Docids = None,
    encoding: flags.Encoding = "utf-8",
    schedule: LoopOptions,
    objective: ObjectiveOptions,
    shape: ShapeOptions,
    data: DataOptions,
    machine: MachineOptions,
    phrase: PhraseOptions,
) -> None:
    """Train a model on parallel text, or fine-tune one. Repeat the command to resume.

    Flags override --config, which overrides the preset. The defaults shown are the small preset's.
    """
    started = time.monotonic()
    options = read_options(config) if config else TrainOptions()
    for group in (schedule, objective, shape, data, machine, phrase):
        options = options.replace(**group.model_dump(exclude_unset=True))

    job = Job(
        train=train_files,
        dev=dev_files,
        output=output,
        source=from_,
        target=to,
        init=init,
        encoding=encoding,
        docids=docids,
    )
    (_train_phrases if options.arch == "phrase" else _train_network)(job, options, started)


def _train_phrases(job: Job, options: TrainOptions, started: float) -> None:
    from unabridged.pipelines.fit_phrase import fit_phrase

    with progress("training, percent", 100) as advance:
        model = fit_phrase(job, options, lambda share: advance(100 * share), started)
    bleu = model.notes["dev_bleu"]
    note(f"wrote {job.output}" + ("" if bleu is None else f": dev BLEU {bleu:.2f}"))


def _train_network(job: Job, options: TrainOptions, started: float) -> None:
    from unabridged.pipelines.fit import fit

    output = job.output
    with watching("training") as watch:
        outcome = fit(job, options, watch, started)
    if outcome:
        note(
            f"wrote {output} with {outcome.chosen}: dev BLEU {outcome.scores.bleu:.2f}. "
            f"{output}.training is needed only to train on from here."
        )

"""`unabridged train`: from raw parallel text to a model folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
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
) -> None:
    """Train a model on parallel text, or fine-tune one. Repeat the command to resume.

    Flags override --config, which overrides the preset. The defaults shown are the small preset's.
    """
    started = time.monotonic()
    options = read_options(config) if config else TrainOptions()
    for group in (schedule, objective, shape, data, machine):
        options = options.replace(**group.model_dump(exclude_unset=True))

    from unabridged.pipelines.fit import Job, fit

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
    with watching("training") as watch:
        outcome = fit(job, options, watch, started)
    if outcome:
        note(
            f"wrote {output} with {outcome.chosen}: dev BLEU {outcome.scores.bleu:.2f}. "
            f"{output}.training is needed only to train on from here."
        )

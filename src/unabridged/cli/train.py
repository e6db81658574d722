"""`unabridged train`: from raw text to a model folder."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
from unabridged.errors import ConfigError
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines import training
from unabridged.pipelines.job import Text, make_job, named_pair
from unabridged.text.languages import Language
from unabridged.train.options import (
    DataOptions,
    LoopOptions,
    MachineOptions,
    MixtureOptions,
    MonoOptions,
    ObjectiveOptions,
    ShapeOptions,
    TrainOptions,
    read_options,
)

_TRAIN = typer.Option("--train", metavar="SRC TGT", help="The text to learn from.")
_DEV = typer.Option("--dev", metavar="SRC TGT", help="Other text, to validate on.")
TrainFiles = Annotated[tuple[Path, Path], _TRAIN]
DevFiles = Annotated[tuple[Path, Path], _DEV]
Output = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")]
Config = Annotated[Path | None, typer.Option("--config", help="TOML whose keys are these flags.")]
Docids = Annotated[
    tuple[Path, Path] | None,
    typer.Option("--docids", metavar="TRAIN DEV", help="Each line's document, for --context."),
]
Init = Annotated[str | None, typer.Option("--init", help="Fine-tune this hub model or folder.")]
Mono = Annotated[
    tuple[Path, Path] | None,
    typer.Option(
        "--mono",
        metavar="SRC_TEXT TGT_TEXT",
        help="Text of each language that is not parallel, to back-translate. The first may be -. "
        "Without --train and --dev, training is unsupervised.",
    ),
]
Synthetic = Annotated[
    tuple[Path, Path] | None,
    typer.Option("--synthetic", metavar="SRC TGT", help="Pairs from back-translate."),
]
Also = Annotated[
    list[str] | None,
    typer.Option(
        "--also",
        metavar="LANG:SRC,LANG:TGT",
        help="More parallel text, of any pair, such as fr:train.fr,en:train.en. May be repeated.",
    ),
]


@contextmanager
def bar(label: str) -> Iterator[Callable[[float], None]]:
    """In percent, as a run under a time limit cannot know its steps."""
    with progress(f"{label}, percent", 100) as advance:
        yield lambda share: advance(100 * share)


@flags.with_options
def train(
    *,
    from_: flags.From = None,
    to: flags.To = None,
    train_files: Annotated[tuple[Path, Path] | None, _TRAIN] = None,
    dev_files: Annotated[tuple[Path, Path] | None, _DEV] = None,
    output: Output,
    config: Config = None,
    init: Init = None,
    docids: Docids = None,
    mono: Mono = None,
    also: Also = None,
    synthetic: Synthetic = None,
    encoding: flags.Encoding = "utf-8",
    schedule: LoopOptions,
    objective: ObjectiveOptions,
    shape: ShapeOptions,
    data: DataOptions,
    mixture: MixtureOptions,
    rounds: MonoOptions,
    machine: MachineOptions,
    phrase: PhraseOptions,
) -> None:
    """Train a model, or fine-tune one. Repeat the command to resume.

    Flags override --config, which overrides the preset. The defaults shown are the small preset's.
    """
    started = time.monotonic()
    options = read_options(config) if config else TrainOptions()
    for group in (schedule, objective, shape, data, mixture, rounds, machine, phrase):
        options = options.replace(**group.model_dump(exclude_unset=True))
    if bool(train_files) != bool(dev_files) or not (train_files or mono):
        raise ConfigError("give both --train and --dev, or for unsupervised training --mono alone")
    texts = [_other_text(given, encoding) for given in also or ()]
    if synthetic:
        texts.append(Text(*named_pair(from_, to), synthetic, "synthetic"))

    job = make_job(
        from_,
        to,
        mono,
        train=train_files,
        dev=dev_files,
        also=tuple(texts),
        docids=docids,
        output=output,
        init=init,
        encoding=encoding,
    )
    if summary := training.train(job, options, bar, started):
        note(summary)


def _other_text(given: str, encoding: str) -> Text:
    found = re.fullmatch(r"\s*([\w-]+):(.+),\s*([\w-]+):(.+)", given)
    if not found:
        raise ConfigError(f"--also {given} names no pair; write it as fr:train.fr,en:train.en")
    files = Path(found[2]).expanduser(), Path(found[4]).expanduser()
    return Text(Language.parse(found[1]), Language.parse(found[3]), files, "real", encoding)

"""`unabridged train`: from raw text to a model folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unabridged.api import train_model
from unabridged.cli import flags
from unabridged.cli.console import as_json, note, progress
from unabridged.cli.help import ONE_OR_TWO
from unabridged.phrase.options import PhraseOptions
from unabridged.train.options import (
    DataOptions,
    LoopOptions,
    MachineOptions,
    MixtureOptions,
    MonoOptions,
    ObjectiveOptions,
    ShapeOptions,
)

_TRAIN = typer.Option("--train", metavar="SRC TGT", help="The text to learn from.")
_DEV = typer.Option("--dev", metavar="SRC TGT", help="Other text, to validate on.")
TrainFiles = Annotated[tuple[Path, Path], _TRAIN]
DevFiles = Annotated[tuple[Path, Path], _DEV]
TrainCorpus = Annotated[
    list[Path] | None,
    typer.Option(
        "--train",
        metavar=ONE_OR_TWO,
        help="The text to learn from: two files, or one of TSV, TMX, JSON Lines or Parquet.",
    ),
]
DevCorpus = Annotated[
    list[Path] | None,
    typer.Option(
        "--dev", metavar=ONE_OR_TWO, help="Other text, to validate on. Default: a part of --train."
    ),
]
_OUTPUT = typer.Option("--output", "-o", help="The model folder to write.")
Output = Annotated[Path, _OUTPUT]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a finished model that another run made.")
]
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
    train_files: TrainCorpus = None,
    dev_files: DevCorpus = None,
    output: Annotated[Path | None, _OUTPUT] = None,
    overwrite: Overwrite = False,
    config: Config = None,
    init: Init = None,
    docids: Docids = None,
    mono: Mono = None,
    also: Also = None,
    synthetic: Synthetic = None,
    columns: flags.CorpusColumns = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of the input files. Default: utf-8.")
    ] = None,
    json: flags.Json = False,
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
    groups = (schedule, objective, shape, data, mixture, rounds, machine, phrase)
    result = train_model(
        train_files or None,
        dev_files or None,
        output,
        config=config,
        bar=bar,
        source=from_,
        target=to,
        init=init,
        docids=docids,
        mono=mono,
        also=also or None,
        synthetic=synthetic,
        columns=columns,
        encoding=encoding,
        overwrite=overwrite or None,
        **{name: value for group in groups for name, value in group.given().items()},
    )
    if result is None:
        return
    if json:
        print(as_json(result))
    weights = f" with {result.weights}" if result.weights else ""
    bleu = "" if result.dev_bleu is None or result.rounds else f": dev BLEU {result.dev_bleu:.2f}"
    note(f"wrote {result.output}{weights}{bleu}")
    if result.rounds:
        note(f"each round's model is in {result.rounds}")
    elif result.steps:
        note(f"{result.output}.training is needed only to train on from here")

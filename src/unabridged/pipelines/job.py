"""What to train on and where to put the result, for any kind of model."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from unabridged.corpus.sifting import ParallelFiles
from unabridged.errors import ConfigError
from unabridged.text.languages import Language

Bar = Callable[[str], AbstractContextManager[Callable[[float], None]]]
"""Given a label, opens a progress bar that is told each further share of the work."""

Kind = Literal["real", "synthetic", "denoising", "masked"]
"""The last two are for one-language text, which stands on both sides."""


def named_pair(source: str | None, target: str | None) -> tuple[Language, Language]:
    if source is None or target is None:
        raise ConfigError("name the two languages with --from and --to")
    return Language.parse(source), Language.parse(target)


@dataclass(frozen=True)
class Text:
    source: Language
    target: Language
    files: tuple[Path, Path]
    kind: Kind = "real"
    encoding: str = "utf-8"

    def read(self) -> ParallelFiles:
        return ParallelFiles(*self.files, self.encoding)

    def reversed(self) -> "Text":
        return Text(self.target, self.source, self.files[::-1], self.kind, self.encoding)


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    train: tuple[Path, Path]
    dev: tuple[Path, Path]
    output: Path
    source: str | None = None
    target: str | None = None
    init: str | None = None
    """A model to fine-tune."""
    encoding: str = "utf-8"
    docids: tuple[Path, Path] | None = None
    """The document of each line of `train`, and of `dev`."""
    kind: Kind = "real"
    """Of `train` and `dev`."""
    also: tuple[Text, ...] = ()
    """More to learn from. Only `dev` chooses the weights."""
    later: tuple[Text, ...] = ()
    """What later stages will learn from, and the subwords must suit too."""
    continues: bool = False
    """Whether `init` is an earlier stage of this training, to go on from at the full rate."""

    def read(self, files: tuple[Path, Path]) -> ParallelFiles:
        return ParallelFiles(*files, self.encoding)

    def languages(self) -> tuple[Language, Language]:
        return named_pair(self.source, self.target)


@dataclass(frozen=True, kw_only=True)
class MonoJob:
    """Training with one-language text. With no `train` and `dev`, it is unsupervised."""

    source: Language
    target: Language
    mono: tuple[Path | None, Path]
    output: Path
    train: tuple[Path, Path] | None = None
    dev: tuple[Path, Path] | None = None
    also: tuple[Text, ...] = ()
    init: str | None = None
    encoding: str = "utf-8"


def make_job(
    source: str | None, target: str | None, mono: tuple[Path, Path] | None, **common: Any
) -> TrainingJob | MonoJob:
    """`common` holds what the two have in common. A first `mono` file named `-` is none."""
    if mono is None:
        return TrainingJob(source=source, target=target, **common)
    if common.pop("docids", None):
        raise ConfigError("--docids is a stage of its own; train with --mono first")
    pair = named_pair(source, target)
    sides = None if mono[0].name == "-" else mono[0], mono[1]
    return MonoJob(source=pair[0], target=pair[1], mono=sides, **common)

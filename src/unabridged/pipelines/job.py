"""What to train on and where to put the result, for any kind of model."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from unabridged.corpus.sifting import ParallelFiles
from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.text.languages import Language
from unabridged.train.options import TrainOptions, read_toml
from unabridged.train.run_folder import Resume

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
class _Job:
    output: Path
    init: str | None = None
    """A model to fine-tune."""
    also: tuple[Text, ...] = ()
    """More to learn from. Only `dev` chooses the weights."""
    encoding: str = "utf-8"
    more_files: Mapping[str, bytes] = field(default_factory=dict)
    """To put into the model's folder, by name."""
    resume: Resume = "may"
    """Whether to go on from what the run folder holds."""


@dataclass(frozen=True, kw_only=True)
class TrainingJob(_Job):
    train: tuple[Path, Path]
    dev: tuple[Path, Path]
    source: str | None = None
    target: str | None = None
    docids: tuple[Path, Path] | None = None
    """The document of each line of `train`, and of `dev`."""
    kind: Kind = "real"
    """Of `train` and `dev`."""
    later: tuple[Text, ...] = ()
    """What later stages will learn from, and the subwords must suit too."""
    continues: bool = False
    """Whether `init` is an earlier stage of this training, to go on from at the full rate."""

    def read(self, files: tuple[Path, Path]) -> ParallelFiles:
        return ParallelFiles(*files, self.encoding)

    def languages(self) -> tuple[Language, Language]:
        return named_pair(self.source, self.target)


@dataclass(frozen=True, kw_only=True)
class MonoJob(_Job):
    """Training with one-language text. With no `train` and `dev`, it is unsupervised."""

    source: Language
    target: Language
    mono: tuple[Path | None, Path]
    train: tuple[Path, Path] | None = None
    dev: tuple[Path, Path] | None = None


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


class JobOptions(Options):
    """The flags of `train` that say what to learn from and where to write."""

    source: str | None = None
    target: str | None = None
    train: tuple[Path, ...] | None = None
    dev: tuple[Path, ...] | None = None
    columns: str | None = None
    output: Path | None = None
    overwrite: bool = False
    init: str | Path | None = None
    docids: tuple[Path, Path] | None = None
    mono: tuple[Path, Path] | None = None
    also: str | tuple[str, ...] = ()
    synthetic: tuple[Path, Path] | None = None
    encoding: str = "utf-8"

    @field_validator("train", "dev", mode="before")
    @classmethod
    def _one_file(cls, value: object) -> object:
        return (value,) if isinstance(value, str | Path) else value

    def job(self) -> TrainingJob | MonoJob:
        """`train` and `dev` must be two files each, as `as_plain_files` leaves them."""
        if self.output is None:
            raise ConfigError("name the model's folder with --output")
        if not self.train and (self.dev or not self.mono):
            raise ConfigError("give --train, or for unsupervised training --mono alone")
        common = self.model_dump(include={"train", "dev", "docids", "output", "encoding"})
        init, also = self.init and str(self.init), self.other_texts()
        return make_job(self.source, self.target, self.mono, also=also, init=init, **common)

    def other_texts(self) -> tuple[Text, ...]:
        also = [*map(self._other_text, [self.also] if isinstance(self.also, str) else self.also)]
        if self.synthetic:
            also.append(Text(*named_pair(self.source, self.target), self.synthetic, "synthetic"))
        return tuple(also)

    def _other_text(self, given: str) -> Text:
        found = re.fullmatch(r"\s*([\w-]+):(.+),\s*([\w-]+):(.+)", given)
        if not found:
            raise ConfigError(f"--also {given} names no pair; write it as fr:train.fr,en:train.en")
        files = Path(found[2]).expanduser(), Path(found[4]).expanduser()
        pair = Language.parse(found[1]), Language.parse(found[3])
        return Text(*pair, files, "real", self.encoding)


def read_config(path: Path) -> dict[str, Any]:
    """Read a TOML file whose keys are the names of `train`'s flags, with `_` or `-`."""
    values = {}
    for key, value in read_toml(path).items():
        name = {"from": "source", "to": "target"}.get(key, key.replace("-", "_"))
        opposite = TrainOptions.model_fields.get(name.removeprefix("no_"))
        if name.startswith("no_") and opposite and opposite.default is True and type(value) is bool:
            name, value = name.removeprefix("no_"), not value
        values[name] = value
    own = values.keys() & JobOptions.model_fields.keys()
    try:
        JobOptions(**{name: values[name] for name in own})
        TrainOptions(**{name: values[name] for name in values if name not in own})
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return values

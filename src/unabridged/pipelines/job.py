"""What to train on and where to put the result, for any kind of model."""

from dataclasses import dataclass
from pathlib import Path

from unabridged.corpus.sifting import ParallelFiles
from unabridged.errors import ConfigError
from unabridged.text.languages import Language


@dataclass(frozen=True, kw_only=True)
class Job:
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

    def read(self, files: tuple[Path, Path]) -> ParallelFiles:
        return ParallelFiles(*files, self.encoding)

    def languages(self) -> tuple[Language, Language]:
        if self.source is None or self.target is None:
            raise ConfigError("name the two languages with --from and --to")
        return Language.parse(self.source), Language.parse(self.target)

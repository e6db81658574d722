"""The files that help `translate`, and learning from each line as it is done."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from unabridged.errors import ConfigError, InputError
from unabridged.options import Options
from unabridged.text.lines import count_lines, read_lines
from unabridged.text.output import check_apart
from unabridged.translate.options import RATE
from unabridged.translate.result import Translation
from unabridged.translate.stream import Reading

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


class AidOptions(Options):
    model_config = ConfigDict(title="Terms and memory")

    glossary: Path | None = Field(
        None, description="CSV or TSV of terms. One without a translation is kept as it is."
    )
    memory: Path | None = Field(None, description="A translation memory, as TMX.")
    adaptation: Path | None = Field(None, description="Start from what --save-adaptation wrote.")

    @property
    def files(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def apply(self, translator: "Translator", encoding: str = "utf-8") -> None:
        if self.glossary:
            translator.load_glossary(self.glossary, encoding)
        if self.adaptation:
            translator.load_adaptation(self.adaptation)
        if self.memory:
            translator.memory.load(self.memory)


class LearningOptions(Options):
    model_config = ConfigDict(title="Learning")

    learn_from: Path | None = Field(
        None, description="Post-edits, line for line. Each is learned once its line is translated."
    )
    learn_from_output: bool = Field(
        False, description="Adapt to each unflagged translation, as if it were a post-edit."
    )
    learn: Literal["both", "memory", "weights"] = Field(
        "both", description="What a post-edit goes into."
    )
    learn_rate: float = Field(
        RATE, gt=0, le=10, description="Higher makes corrections stick sooner, and errors too."
    )
    save_memory: Path | None = Field(None, description="Write the memory here at the end, as TMX.")
    save_adaptation: Path | None = Field(None, description="Write all that was learned here.")

    @model_validator(mode="after")
    def _one_teacher(self) -> Self:
        if self.learn_from and self.learn_from_output:
            raise ValueError("give --learn-from or --learn-from-output, not both")
        return self

    @property
    def wanted(self) -> bool:
        return bool(self.learn_from or self.learn_from_output)

    def check_outputs(self, others: Sequence[Path | None]) -> None:
        """A memory or an adaptation may replace the one that was read, and nothing else."""
        if self.save_memory:
            check_apart(self.save_memory, [*others, self.learn_from, self.save_adaptation])
        if self.save_adaptation:
            check_apart(self.save_adaptation, [*others, self.learn_from])

    def check_model(self, translator: "Translator") -> None:
        if self.save_adaptation and not translator.adapts:
            raise ConfigError("--save-adaptation needs one Transformer; use --save-memory")

    def save(self, translator: "Translator") -> None:
        if self.save_memory:
            translator.memory.save(self.save_memory)
        if self.save_adaptation:
            translator.save_adaptation(self.save_adaptation)


class Teacher:
    """Learns from each line after it is translated, so no line sees its own post-edit."""

    def __init__(
        self,
        translator: "Translator",
        reading: Reading,
        options: LearningOptions,
        post_edits: Iterator[str] | None,
    ) -> None:
        self._translator, self._reading = translator, reading
        self._options, self._post_edits = options, post_edits

    def learn(self, source: str, translation: Translation) -> None:
        rate = self._options.learn_rate
        if self._post_edits is None:
            if not translation.flags and translation.match < 1:
                self._translator.learn(source, translation.text, remember=False, rate=rate)
        elif (post_edit := next(self._post_edits)).strip():
            into = self._options.learn
            self._reading.correct(post_edit)
            self._translator.learn(
                source,
                post_edit,
                weights=into != "memory",
                remember=into != "weights",
                rate=rate,
            )


class Alongside:
    """A file that has a line for each line of the input. Where it can be, that is checked first."""

    def __init__(self, path: Path, beside: Path | None, total: int | None, encoding: str) -> None:
        held = None if path.is_file() else list(read_lines(path, encoding))
        self._count = count_lines(path, encoding) if held is None else len(held)
        self._lines = read_lines(path, encoding) if held is None else iter(held)
        self._names, self._read = (beside or "standard input", path), 0
        if total not in (None, self._count):
            raise self._unequal(str(total))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        self._read += 1
        if self._read > self._count:
            raise self._unequal(f"over {self._count}")
        return next(self._lines)

    def finish(self) -> None:
        if self._read < self._count:
            raise self._unequal(str(self._read))

    def _unequal(self, total: str) -> InputError:
        return InputError(
            f"{self._names[0]} has {total} lines but {self._names[1]} has {self._count}; "
            "the files must match line for line"
        )


def digest(paths: Sequence[Path | None]) -> list[str]:
    """Tells one set of files from another, by their contents."""
    digests = []
    for path in filter(None, paths):
        with path.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digests

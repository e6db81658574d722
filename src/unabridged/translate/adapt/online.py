"""Online learning: from each line of a text as soon as it is translated."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.text.output import check_apart
from unabridged.translate.options import RATE
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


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
    def _one_source(self) -> Self:
        if self.learn_from and self.learn_from_output:
            raise ValueError("give --learn-from or --learn-from-output, not both")
        return self

    @property
    def learns(self) -> bool:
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


def learn_line(
    translator: "Translator",
    source: str,
    translation: Translation,
    post_edit: str | None,
    options: LearningOptions,
) -> None:
    """Learn from a line's post-edit, or where there are none, from its own sound translation."""
    rate, into = options.learn_rate, options.learn
    if post_edit is None:
        if not translation.flags and translation.match < 1:
            translator.learn(source, translation.text, remember=False, rate=rate)
    elif post_edit.strip():
        weights, remember = into != "memory", into != "weights"
        translator.learn(source, post_edit, weights=weights, remember=remember, rate=rate)

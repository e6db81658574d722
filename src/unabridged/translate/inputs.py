"""A text to translate, with all that its translation depends on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from unabridged.errors import InputError
from unabridged.text.lines import MAX_LINE_CHARACTERS, is_text

TextPair = tuple[str, str]
Progress = Callable[[float], None]
"""Told how many more texts are done, in fractions of a text."""


def no_progress(_: float) -> None:
    pass


class Mask(Protocol):
    """What a file's format must keep of a text, and the model cannot be told."""

    text: str
    """The text as the model should get it."""
    ordered: bool
    """Whether its placeholders must stay in their order."""

    def restore(self, output: str) -> str | None:
        """The translation as the file needs it, or None if it cannot be had from this output."""

    def accepts(self, translation: str) -> bool:
        """Whether the file can take this translation from the memory."""

    def strictest(self) -> "Mask":
        """For when `restore` fails: a mask that costs some fluency, and that no model can break."""


@dataclass(frozen=True)
class Input:
    text: str
    number: int = 0
    """Its place in the whole job, which tells its random draws from those of other texts."""
    prefix: str = ""
    """The translation begins with this."""
    document: Hashable | None = None
    """Texts of one document are each other's context."""
    before: Sequence[TextPair] = ()
    """For a document's first input: the texts before it, which have been translated already."""
    mask: Mask | None = None


def checked_text(text: str, number: int, role: str = "text") -> str:
    if not isinstance(text, str):
        raise InputError(f"{role} {number} is {type(text).__name__}, not a string")
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"{role} {number} is over {MAX_LINE_CHARACTERS:,} characters; split it")
    if not is_text(text):
        raise InputError(f"{role} {number} holds NUL or a lone surrogate; decode it properly first")
    return text

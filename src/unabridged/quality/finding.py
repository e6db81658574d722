"""A fault that a check found, and where it lies."""

from typing import NamedTuple

from unabridged.text.languages import Language
from unabridged.text.words import Span

Languages = tuple[Language | None, Language | None]
"""Those of a source and of its translation. Without them, fewer checks can be made."""


class Finding(NamedTuple):
    """Spans count characters, from 0. One is None where its text has no words at fault."""

    flag: str
    source: Span | None = None
    translation: Span | None = None


class Meaning(NamedTuple):
    """What an encoder makes of a source and its translation."""

    similarity: float
    """The cosine of their sentence vectors."""
    findings: list[Finding]

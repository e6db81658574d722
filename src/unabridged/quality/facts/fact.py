"""One number, month or weekday that a text states."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum

from unabridged.quality.facts.lexicon import Kind
from unabridged.text.words import Span


class Weight(IntEnum):
    """How surely a fact must have a counterpart."""

    FAINT = 0
    """It often has none: "one", "first", "millions"."""
    SOFT = 1
    """Its loss is a fault if the other text has another in its place."""
    FIRM = 2


@dataclass(eq=False, slots=True)
class Fact:
    kind: Kind
    span: Span
    """In the normalised text, with its sign and unit."""
    values: list[Decimal]
    """What it may mean, the likeliest first. A time of day is hours and hundredths: 19.30."""
    weight: Weight
    spelled: bool = False
    figure: Span = (0, 0)
    """The number alone."""
    vague: bool = False
    """An ordinal in words, a decade, or a scale with no number, as in "millions"."""
    scale: int = 1
    negative: bool = False
    units: frozenset[str] = field(default_factory=frozenset)
    """All that its unit may be: "pounds" are money or weight."""
    unit_is_sure: bool = False
    total: float | None = None
    """In its own unit, the amount that it makes up with its neighbour."""
    in_date: bool = False
    is_time: bool = False
    time: Decimal | None = None
    """On the 24-hour clock, if a word such as "pm" or "evening" stands by it."""

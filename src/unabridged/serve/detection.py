"""Naming a text's language. A few words say little, so the languages served are favoured."""

from collections.abc import Collection
from functools import cache

from pydantic import BaseModel, Field

from unabridged.quality.language import identifier
from unabridged.text.languages import Language

_SAMPLE_CHARACTERS = 2000
# How many times likelier than any other language these are, before the text is read.
_SOURCE_ODDS = 200
_SERVED_ODDS = 30


class Detection(BaseModel):
    confidence: float = Field(description="0 to 100.")
    language: str


def detect(text: str, sources: Collection[str], served: Collection[str]) -> Detection:
    """`sources` are the codes that could be translated from, and `served` all that are known."""
    sample = text.strip()[:_SAMPLE_CHARACTERS]
    if not any(character.isalpha() for character in sample):
        return Detection(confidence=0, language="en" if "en" in sources else min(sources))
    codes = _codes(frozenset(served))
    chances: dict[str, float] = {}
    for label, chance in identifier().rank(sample):
        code = codes[label]
        odds = _SOURCE_ODDS if code in sources else _SERVED_ODDS if code in served else 1
        chances[code] = chances.get(code, 0) + odds * chance
    best = max(chances, key=lambda code: chances[code])
    return Detection(confidence=round(100 * chances[best] / sum(chances.values())), language=best)


@cache
def _codes(served: frozenset[str]) -> dict[str, str]:
    """The server's spelling of each of the identifier's labels."""
    languages = {label: Language.find(label) for label in identifier().labels}
    return {label: (one and one.best_of(served)) or label for label, one in languages.items()}

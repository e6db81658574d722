"""What the store keeps, as the review API shows it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from unabridged.formats import Segment
from unabridged.text.languages import Language

Span = tuple[int, int]
State = Literal["waiting", "machine", "draft", "accepted"]


class LanguagePair(NamedTuple):
    """Two language codes, as /languages spells them."""

    source: str
    target: str

    @property
    def languages(self) -> tuple[Language, Language]:
        return Language.parse(self.source), Language.parse(self.target)


class Correction(NamedTuple):
    id: int
    original: str
    translation: str
    document: str | None
    number: int | None


class Findings(BaseModel):
    """What is known of a segment's text. Spans count code points, tags included."""

    flags: list[str] = []
    risk: float = Field(0, description="Grows with the number of words likely to need changing.")
    match: float = Field(0, description="Similarity of the memory's best match; 1 if reused.")
    quality: float | None = Field(None, description="0 to 100, once it has been estimated.")
    omitted: list[Span] = []
    changed_in_source: list[Span] = []
    suspect: list[Span] = []
    unsupported: list[Span] = []
    changed_in_target: list[Span] = []


class Entry(BaseModel):
    """A segment of a document, and how far its translation has come."""

    number: int
    segment: Segment
    text: str
    state: State
    version: int = Field(description="How often a person has saved it. A save must name this.")
    findings: Findings


class Summary(BaseModel):
    id: str
    name: str
    source: str
    target: str
    created: str
    clock: int = Field(description="Pass it as `since` to get only later changes.")
    segments: int
    waiting: int = Field(description="Segments not yet translated.")
    accepted: int
    due: int = Field(description="Segments that await the model, for the first time or again.")
    unjudged: int = Field(description="Segments that await an estimate.")
    learning: bool = Field(description="Whether corrections have yet to reach its segments.")

    @property
    def pair(self) -> LanguagePair:
        return LanguagePair(self.source, self.target)


class Memory(BaseModel):
    source: str
    target: str
    corrections: int

"""What the store keeps, as the review API shows it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, computed_field

from unabridged.formats import Segment, placeholders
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


class Term(BaseModel):
    """An entry of a language pair's glossary."""

    id: int
    source: str
    target: str
    original: str
    translation: str


class LeftOut(BaseModel):
    """Visible text that the file's reader cannot translate."""

    key: str
    text: str
    reason: str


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
    dismissed: list[str] = Field([], description="Flags that a person has found groundless.")
    clock: int = Field(0, description="Of two copies of an entry, the newer has the higher.")

    @computed_field(description="Those of the source.")  # type: ignore[prop-decorator]
    @property
    def placeholders(self) -> list[str]:
        return placeholders.find(self.segment.source, self.segment.syntax)

    @computed_field(description="Why a draft cannot be accepted.")  # type: ignore[prop-decorator]
    @property
    def problem(self) -> str | None:
        return self.segment.problem(self.text) if self.state == "draft" else None

    @property
    def flags(self) -> list[str]:
        return [flag for flag in self.findings.flags if flag not in self.dismissed]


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

"""What `Translator` needs of a kind of model. Splitting, protection and checks serve all kinds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from unabridged.search.driver import Task
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import NO_CONTEXT, Context
from unabridged.search.steering import Bonuses
from unabridged.text.languages import Language
from unabridged.translate.adapt.memory import Match
from unabridged.translate.context import TextPair
from unabridged.translate.options import TranslateOptions
from unabridged.translate.protection import Masker


@dataclass(frozen=True, kw_only=True)
class Query:
    """One search for the translations of one sentence."""

    source: str
    options: SearchOptions
    seed: Sequence[int] = ()
    prefix: str = ""
    context: Context = NO_CONTEXT
    bonuses: Bonuses | None = None
    required: Sequence[TextPair] = ()
    """Words of the source, and what they must become."""
    bare: bool = False
    again: bool = False
    """Whether this is the second try."""


class Draft(NamedTuple):
    text: str
    log_prob: float
    score: float
    flags: tuple[str, ...] = ()
    """The faults that only the model knows of."""


class Reads(Protocol):
    """Turns earlier sentences and their translations into a model's context."""

    @property
    def sentences(self) -> int: ...

    def context(self, history: Sequence[TextPair], text: str) -> Context: ...


class Backend(Protocol):
    name: str
    source: Language
    target: Language
    masker: Masker
    room: int
    """The most source tokens that it reads."""

    def count(self, text: str) -> int:
        """The tokens in a source text."""

    def reader(self, options: TranslateOptions) -> Reads:
        """This comes before any work, and refuses options that the model cannot follow."""

    def guidance(
        self, source: str, matches: Sequence[Match], weight: float
    ) -> Task[Bonuses | None]:
        """What draws a search towards the memory's near matches."""

    def search(self, query: Query) -> Task[list[Draft]]:
        """Up to `nbest` translations, the best first."""

    def run(self, tasks: Sequence[Task[None]]) -> None:
        """Run tasks that are made of this backend's searches, side by side."""

    def fingerprint(self) -> str:
        """Changes with anything that changes the translations."""

"""A backend is a kind of model. Splitting, masking, checks and second tries serve every kind."""

import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from unabridged.search.driver import Task
from unabridged.search.forced import Scores
from unabridged.text.languages import Language
from unabridged.translate import alignment
from unabridged.translate.adapt.memory import Match, Memory
from unabridged.translate.inputs import TextPair
from unabridged.translate.options import ContextOptions, TranslateOptions
from unabridged.translate.protection import Masker

if TYPE_CHECKING:
    from unabridged.engine.engine import Engine
    from unabridged.model.folder import Model

SECOND_TRY_DRAFTS = 4

_STOPPED: ContextVar[threading.Event | None] = ContextVar("stopped", default=None)
"""In a thread of `Backend.run`: set once that call has failed or was interrupted."""


@dataclass(frozen=True, kw_only=True)
class Query:
    """A request for the translations of one sentence. A backend uses what it can of it."""

    source: str
    options: TranslateOptions
    seed: Sequence[int] = ()
    prefix: str = ""
    history: Sequence[TextPair] = ()
    """The sentences before it in its document, with their translations."""
    matches: Sequence[Match] = ()
    """The memory's near matches, the closest first."""
    terms: Sequence[TextPair] = ()
    """The glossary's entries that occur in it."""
    required: Sequence[TextPair] = ()
    """Words of the source, and what they must become, since an earlier try lacked a term."""
    again: bool = False
    """The first try had a fault, so this one should look further."""

    @property
    def wanted(self) -> int:
        """The most drafts that will be read."""
        return SECOND_TRY_DRAFTS if self.again else self.options.nbest


class Draft(NamedTuple):
    text: str
    log_prob: float | None = None
    score: float = 0.0
    flags: tuple[str, ...] = ()
    """The faults that only the model knows of."""


class Scoring(Protocol):
    """A network whose probabilities can be read: all searches, `score` and `audit` work on it."""

    model: "Model"
    engine: "Engine"

    def score(
        self,
        pairs: Sequence[TextPair],
        first: int,
        before: Sequence[Sequence[TextPair]] | None,
        options: ContextOptions,
    ) -> list[Scores]: ...


class Adapting(Protocol):
    """Weights that learn from corrections. Their file holds the memory too."""

    def learn(self, pairs: Sequence[TextPair], rate: float) -> None: ...

    def reset(self) -> None: ...

    def save_adaptation(self, path: Path, memory: Memory) -> None: ...

    def load_adaptation(self, path: Path, memory: Memory) -> None: ...


class Backend:
    """A new backend implements `translate`, and overrides whatever else it can do better."""

    max_source_tokens = 1024
    threads = 1
    """How many calls of `translate` may run at once."""
    reads_sources_alone = False
    """Whether an earlier sentence serves as context while its translation is still empty. If so,
    a document is cut into enough runs to keep every thread busy."""
    parallel = False
    """Whether it writes all its words at once. Then a `rescorer` may choose among its drafts."""
    knows_its_doubts = True
    """Whether a high probability is reason to spare a translation the encoder."""
    scorer: Scoring | None = None
    rescorer: Scoring | None = None
    adapter: Adapting | None = None

    def __init__(self, name: str, source: Language, target: Language) -> None:
        self.name, self.source, self.target = name, source, target
        self.usage: Counter[str] = Counter()
        """The "requests" sent to a server so far, and their "prompt" and "completion" tokens."""

    def translate(self, query: Query) -> list[Draft]:
        """Up to `query.wanted` translations, the best first."""
        raise NotImplementedError

    def search(self, query: Query) -> Task[list[Draft]]:
        """`translate` as a task. A backend that decodes in batches yields its jobs from here."""
        yield from ()
        if (stopped := _STOPPED.get()) and stopped.is_set():
            raise CancelledError
        return self.translate(query)

    def source_contribution(self, translation: str, log_prob: float) -> Task[float | None]:
        """By how many nats a token its source made a translation likelier, if that can be known."""
        yield from ()
        return None

    def run(self, tasks: Sequence[Task[None]]) -> None:
        """Run tasks that are made of this backend's searches, side by side.

        After an error or Ctrl-C no search begins, as each may be a request to pay for.
        """
        workers, stopped = ThreadPoolExecutor(self.threads), threading.Event()

        def work(task: Task[None]) -> None:
            _STOPPED.set(stopped)
            try:
                list(task)
            except CancelledError:
                pass
            except BaseException:
                stopped.set()
                raise

        try:
            list(workers.map(work, tasks))
        finally:
            stopped.set()
            workers.shutdown(cancel_futures=True)

    def working_on(self, output: Path | None) -> AbstractContextManager[None]:
        """Surrounds a whole job, up to the writing of its output."""
        return nullcontext()

    def check_options(self, options: TranslateOptions) -> None:
        """Refuse options that the model cannot follow. This comes before any work."""

    def context_sentences(self, options: ContextOptions) -> int:
        """How many earlier sentences it reads. With none, a document's all go side by side."""
        return 0

    def widened(self, options: TranslateOptions, count: int) -> TranslateOptions:
        """The options under which it offers so many varied candidates."""
        return options.replace(search="beam", nbest=count)

    def count(self, text: str) -> int:
        """The tokens in a source text. Lacking a tokenizer, take four bytes for one."""
        return len(text.encode()) // 4

    def reads(self, text: str) -> bool:
        """Whether the model has every character of this source text."""
        return True

    @cached_property
    def masker(self) -> Masker:
        return Masker(self)

    def align(self, source: Sequence[str], target: Sequence[str]) -> alignment.Links:
        """Link the words of a translation to those of its source."""
        return alignment.align(source, target)

    @property
    def fingerprint(self) -> str:
        """Changes with the weights."""
        return self.name

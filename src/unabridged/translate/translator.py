"""The one way from text to translations. Files, audits and training all come through here."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError, ModelError
from unabridged.phrase.folder import fingerprint, is_phrase_model, load_phrase_model
from unabridged.phrase.model import PhraseModel
from unabridged.phrase.options import RESCORING_WEIGHTS
from unabridged.phrase.rescoring import Rescorer
from unabridged.search.forced import Scores
from unabridged.text.languages import Language
from unabridged.text.lines import MAX_LINE_CHARACTERS, is_text
from unabridged.text.windows import windows
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.glossary_file import read_glossary
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.backends.base import Backend
from unabridged.translate.backends.phrase_based import PhraseBased
from unabridged.translate.context import TextPair, by_sentence
from unabridged.translate.options import RATE, ContextOptions, TranslateOptions
from unabridged.translate.result import Translation
from unabridged.translate.stream import Reading
from unabridged.translate.window import Progress, Window

# A phrase-based model needs no torch, whose import takes seconds.
if TYPE_CHECKING:
    from unabridged.engine.engine import Engine
    from unabridged.model.folder import Model
    from unabridged.translate.adapt.dynamic_evaluation import Adaptation
    from unabridged.translate.backends.neural import Neural


class _NoNetworkError(ModelError, AttributeError):
    """An AttributeError too, so that `hasattr` works on what only a network has."""


class Translator:
    """A model for one language pair, ready to work. Threads may share it."""

    def __init__(self, model: "Model | PhraseModel", options: EngineOptions | None = None) -> None:
        self.backend = _backend(model, options or EngineOptions())
        self.glossary = Glossary()
        self.memory = Memory(self.source, self.target)
        self._fallback: Backend | None = None
        self._rescorer: Rescorer | None = None

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        source: str | None = None,
        target: str | None = None,
        *,
        via: str | None = None,
        via_model: str | Path | None = None,
        **options: Any,
    ) -> "Translator":
        """Load a hub model or a folder. `options` are `precision`, `threads` and `device`.

        With `via`, `model` translates into that language, and `via_model`, or else `model` again,
        goes on from it.
        """
        engine = EngineOptions(**options)
        if via or via_model:
            from unabridged.translate.pivot import Pivot

            first = Translator.load(model, source, via, **options)
            return Pivot(
                first, Translator.load(via_model or model, str(first.target), target, **options)
            )
        if model and is_phrase_model(model):
            return cls(load_phrase_model(model, source, target), engine)
        from unabridged.model.folder import load_model

        return cls(load_model(model, source, target), engine)

    @property
    def source(self) -> Language:
        return self.backend.source

    @property
    def target(self) -> Language:
        return self.backend.target

    @property
    def neural(self) -> bool:
        """Only a neural model has `model`, `engine` and `adaptation`, or can `score`."""
        return not isinstance(self.backend, PhraseBased)

    @property
    def adapts(self) -> bool:
        """Whether its weights can learn from corrections."""
        return self.neural and self._network("this").adapts

    @property
    def model(self) -> "Model":
        return self._network("this").model

    @property
    def engine(self) -> "Engine":
        return self._network("this").engine

    @property
    def adaptation(self) -> "Adaptation":
        return self._network("adapting weights").adaptation

    def translate(
        self,
        texts: Iterable[str],
        *,
        prefixes: Sequence[str] | None = None,
        docids: Iterable[Hashable] | None = None,
        **options: Any,
    ) -> list[Translation]:
        """One translation for each text. `options` are the flags of the `translate` command.

        With `prefixes`, each translation begins with the matching one. Texts with the same one of
        `docids` are a document.
        """
        if prefixes is None or isinstance(texts, str):
            return list(self.stream(texts, docids=docids, **options))
        texts = list(texts)
        if len(prefixes) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(prefixes)} prefixes")
        ids = None if docids is None else list(docids)
        return self.translate_window(texts, TranslateOptions(**options), 0, prefixes, docids=ids)

    def stream(
        self, texts: Iterable[str], *, docids: Iterable[Hashable] | None = None, **options: Any
    ) -> Iterator[Translation]:
        """As `translate`, in constant memory: texts are read a window at a time."""
        if isinstance(texts, str):
            raise InputError("texts is one string; put it in a list")
        reading = Reading(self, TranslateOptions(**options), docids)
        for window in windows(_checked(text, number) for number, text in enumerate(texts, 1)):
            yield from reading.translate(window)
        reading.finish()

    def translate_window(
        self,
        texts: Sequence[str],
        options: TranslateOptions,
        first: int = 0,
        prefixes: Sequence[str] | None = None,
        progress: Progress = lambda _: None,
        docids: Sequence[Hashable] | None = None,
        before: Sequence[TextPair] = (),
    ) -> list[Translation]:
        """Translate texts that are all in memory. `first` counts the texts that came before.

        `before` holds those, with their translations, that are in the first text's document.
        """
        window = Window(
            self.backend, options, self.glossary, self.memory, self._fallback, self._rescorer
        )
        return window.translate(texts, first, prefixes, progress, docids, before)

    def score(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        first: int = 0,
        *,
        before: Sequence[Sequence[TextPair]] | None = None,
        **options: Any,
    ) -> list[Scores]:
        """The bare model's log-probability of each target, given its source.

        `before` gives the pairs that precede each one. `options` say how to read them.
        """
        if len(sources) != len(targets):
            raise InputError(f"there are {len(sources)} sources but {len(targets)} targets")
        if before is not None and len(before) != len(sources):
            raise InputError(f"there are {len(sources)} sources but {len(before)} contexts")
        numbered = enumerate(zip(sources, targets, strict=True), first + 1)
        pairs = [
            (_checked(one, number), _checked(other, number)) for number, (one, other) in numbered
        ]
        network = self._network("scoring a given translation")
        return network.score(pairs, first, before, ContextOptions(**options))

    def learn(
        self,
        source: str,
        post_edit: str,
        *,
        weights: bool = True,
        remember: bool = True,
        rate: float = RATE,
    ) -> None:
        """Learn from a correction: remember it, and with `weights` adapt a network to it."""
        _checked(source, 1), _checked(post_edit, 2)
        if remember:
            self.memory.add(source, post_edit)
        if weights and (self.adapts or not remember):
            self.adaptation.learn(
                by_sentence([(source, post_edit)], self.source, self.target), rate
            )

    def save_adaptation(self, path: str | Path) -> None:
        """Write all that was learned, the memory too, to one file."""
        self._network("an adaptation").save_adaptation(Path(path), self.memory)

    def load_adaptation(self, path: str | Path) -> None:
        """Take up the weights that `save_adaptation` wrote, and add its memory to this one."""
        self._network("an adaptation").load_adaptation(Path(path), self.memory)

    def reset(self) -> None:
        """Go back to the base model and an empty memory. The glossary stays."""
        if self.adapts:
            self.adaptation.reset()
        self.memory = Memory(self.source, self.target)

    def load_glossary(self, path: str | Path, encoding: str = "utf-8") -> None:
        """Use the terms of a CSV or TSV file, in place of any others."""
        self.glossary = read_glossary(Path(path), self.source, self.target, encoding)

    def load_fallback(self, folder: str | Path) -> None:
        """Let this phrase-based model translate the sentences that two tries leave flagged."""
        model = load_phrase_model(folder, str(self.source), str(self.target))
        self._fallback = PhraseBased(model, EngineOptions())

    def load_rescorer(
        self, folder: str | Path, weights: Sequence[float] = RESCORING_WEIGHTS
    ) -> None:
        """Choose among a network's outputs with the help of this phrase-based model."""
        self._network("rescoring")
        model = load_phrase_model(folder, str(self.source), str(self.target))
        self._rescorer = Rescorer(model, weights)

    def fingerprint(self) -> str:
        """Changes with the models, and with how they run."""
        parts = [backend.fingerprint() for backend in (self.backend, self._fallback) if backend]
        if self._rescorer:
            parts.append(f"{fingerprint(self._rescorer.model)} {self._rescorer.weights}")
        return " ".join(parts)

    def _network(self, job: str) -> "Neural":
        if not self.neural:
            raise _NoNetworkError(f"{self._kind()}, and {job} needs a neural model")
        return cast("Neural", self.backend)

    def _kind(self) -> str:
        return f"model {self.backend.name} is phrase-based"


def _backend(model: "Model | PhraseModel", options: EngineOptions) -> Backend:
    if isinstance(model, PhraseModel):
        return PhraseBased(model, options)
    from unabridged.translate.backends.neural import Neural

    return Neural(model, options)


def _checked(text: str, number: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"text {number} is {type(text).__name__}, not a string")
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"text {number} is over {MAX_LINE_CHARACTERS:,} characters; split it")
    if not is_text(text):
        raise InputError(f"text {number} holds NUL or a lone surrogate; decode it properly first")
    return text

"""The one way from text to translations. Files, the server, audits and training all come here."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError, InputError, ModelError
from unabridged.phrase.folder import fingerprint, load_phrase_model
from unabridged.phrase.options import RESCORING_WEIGHTS
from unabridged.phrase.rescoring import Rescorer
from unabridged.quality.options import EncoderOptions
from unabridged.search.forced import Scores
from unabridged.text.windows import windows
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.glossary_file import read_glossary
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.alignment import Links, align
from unabridged.translate.backends.base import Adapting, Backend, Scoring
from unabridged.translate.backends.loading import load_backends
from unabridged.translate.backends.phrase_based import PhraseBased
from unabridged.translate.context import by_sentence
from unabridged.translate.inputs import Input, Progress, TextPair, checked_text, no_progress
from unabridged.translate.masks import through_masks
from unabridged.translate.meaning import MeaningChecker
from unabridged.translate.options import RATE, ContextOptions, TranslateOptions, TranslatorOptions
from unabridged.translate.pieces import as_prose
from unabridged.translate.pipeline import Pipeline
from unabridged.translate.pivot import Pivot
from unabridged.translate.rerank import Reranker
from unabridged.translate.result import Translation
from unabridged.translate.stream import Stream

if TYPE_CHECKING:
    from unabridged.engine.engine import Engine
    from unabridged.model.folder import Model
    from unabridged.quality.estimator import Estimator

Part = TypeVar("Part")


class Translator:
    """A model for one language pair, ready to work. Threads may share it."""

    def __init__(
        self, backend: Backend, options: TranslatorOptions | None = None, via: Backend | None = None
    ) -> None:
        """In a pivot, `via` translates into the language that `backend` goes on from."""
        if via and (via.target.is_like(backend.target) or via.target.is_like(via.source)):
            raise ConfigError("--via needs a third language; check --from, --via and --to")
        self.backend, self.via = backend, via
        self.options = options = options or TranslatorOptions()
        self.source, self.target = (via or backend).source, backend.target
        self.glossary = Glossary()
        self.memory = Memory(self.source, self.target)
        self._fallback: Backend | None = None
        self._rescorer: Rescorer | None = None
        self._lessons = hashlib.sha256()
        if options.glossary:
            self.load_glossary(options.glossary, options.encoding)
        if options.adaptation:
            self.load_adaptation(options.adaptation)
        if options.memory:
            self.memory.load(options.memory)
        if options.fallback:
            self.load_fallback(options.fallback)
        if options.rescore:
            self.load_rescorer(options.rescore, options.rescore_weights)

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        source: str | None = None,
        target: str | None = None,
        **options: Any,
    ) -> "Translator":
        """Load a hub model or a folder. `options` are those of `TranslatorOptions`.

        With `via`, `model` translates into that language, and `via_model`, or else `model` again,
        goes on from it.
        """
        chosen = TranslatorOptions(**options)
        *via, backend = load_backends(model, source, target, chosen)
        return cls(backend, chosen, *via)

    @contextmanager
    def working_on(self, output: Path | None) -> Iterator[None]:
        """Put a job and its writing within this, and an endpoint's replies survive a kill."""
        with ExitStack() as stack:
            stack.enter_context(self.backend.working_on(output))
            if self.via:
                stack.enter_context(self.via.working_on(output and Path(f"{output}.via")))
            yield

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
        if prefixes is not None and not isinstance(texts, str):
            texts = list(texts)
            if isinstance(prefixes, str) or len(prefixes) != len(texts):
                raise InputError(f"there are {len(texts)} texts; give a list of as many prefixes")
        return list(self.stream(texts, prefixes=prefixes or (), docids=docids, **options))

    def stream(
        self,
        texts: Iterable[str],
        *,
        prefixes: Iterable[str] = (),
        docids: Iterable[Hashable] | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Iterator[Translation]:
        """As `translate`, in constant memory: texts are read a window at a time."""
        if isinstance(texts, str):
            raise InputError("texts is one string; put it in a list")
        chosen, starts = TranslateOptions(**options), iter(prefixes)

        def translate(inputs: Sequence[Input]) -> list[Translation]:
            inputs = inputs if chosen.bare else as_prose(inputs, self.source, self.target)
            return self.translate_inputs(inputs, chosen, progress)

        stream = Stream(translate, docids, one_document=bool(chosen.context))
        for window in windows(checked_text(text, number) for number, text in enumerate(texts, 1)):
            yield from stream.translate(window, starts)
        stream.finish()

    def translate_inputs(
        self, inputs: Sequence[Input], options: TranslateOptions, progress: Progress = no_progress
    ) -> list[Translation]:
        """Translate texts that are all in memory. The estimate comes last, on the final text."""
        found = self._draft(inputs, options, progress)
        if not (options.estimate or options.rerank or options.retry_below):
            return found
        reranker = Reranker(self.estimator, options, self.backend.widened, self._draft)
        return reranker.rerank(inputs, found)

    def _draft(
        self, inputs: Sequence[Input], options: TranslateOptions, progress: Progress = no_progress
    ) -> list[Translation]:
        ends = Pipeline(self.backend, self.memory, self.glossary, self._fallback, self._rescorer)
        meaning = self._meaning if options.checks == "all" and not options.bare else {}
        steps: Pipeline | Pivot = replace(ends, meaning=meaning.get(self.backend))
        if self.via:
            first, second = (
                Pipeline(one, Memory(one.source, one.target), meaning=meaning.get(one))
                for one in (self.via, self.backend)
            )
            steps = Pivot(first, second, ends)
        return through_masks(steps.translate, self.memory, inputs, options, progress)

    def align(self, source: Sequence[str], target: Sequence[str]) -> Links:
        """Link the words of a translation to those of its source."""
        return (align if self.via else self.backend.align)(source, target)

    @cached_property
    def _meaning(self) -> dict[Backend, MeaningChecker]:
        name, engine = self.options.encoder, self.options.part(EngineOptions)
        backends = filter(None, [self.via, self.backend])
        return {one: MeaningChecker(name, engine, one.source, one.target) for one in backends}

    @cached_property
    def estimator(self) -> "Estimator":
        from unabridged.quality.estimator import Estimator

        given = self.options.part(EncoderOptions).given() | self.options.part(EngineOptions).given()
        return Estimator.load(str(self.source), str(self.target), **given)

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
        pairs = [(checked_text(one, n), checked_text(other, n)) for n, (one, other) in numbered]
        scorer = self._scorer("scoring a given translation")
        return scorer.score(pairs, first, before, ContextOptions(**options))

    @property
    def model(self) -> "Model":
        return self._scorer("this").model

    @property
    def engine(self) -> "Engine":
        return self._scorer("this").engine

    @property
    def adapts(self) -> bool:
        """Whether its weights can learn from corrections."""
        return bool(self.backend.adapter and not self.via)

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
        pair = checked_text(source, 1), checked_text(post_edit, 2)
        if remember:
            self.memory.add(*pair)
        if weights and (self.adapts or not remember):
            self._adapter().learn(by_sentence([pair], self.source, self.target), rate)
            self._lessons.update(repr((pair, rate)).encode())

    def save_adaptation(self, path: str | Path) -> None:
        """Write all that was learned, the memory too, to one file."""
        self._adapter().save_adaptation(Path(path), self.memory)

    def load_adaptation(self, path: str | Path) -> None:
        """Take up the weights that `save_adaptation` wrote, and add its memory to this one."""
        self._adapter().load_adaptation(Path(path), self.memory)
        with Path(path).open("rb") as stream:
            self._lessons = hashlib.file_digest(stream, "sha256")

    def reset(self) -> None:
        """Go back to the base model and an empty memory. The glossary stays."""
        if self.adapts:
            self._adapter().reset()
        self.memory, self._lessons = Memory(self.source, self.target), hashlib.sha256()

    def load_glossary(self, path: str | Path, encoding: str = "utf-8") -> None:
        """Use the terms of a CSV or TSV file, in place of any others."""
        self.glossary = read_glossary(Path(path), self.source, self.target, encoding)

    def load_fallback(self, folder: str | Path) -> None:
        """Let this phrase-based model translate the sentences that two tries leave flagged."""
        if self.via:
            raise ConfigError("--fallback needs a direct model; leave out --via")
        model = load_phrase_model(folder, str(self.source), str(self.target))
        self._fallback = PhraseBased(model, EngineOptions())

    def load_rescorer(
        self, folder: str | Path, weights: Sequence[float] = RESCORING_WEIGHTS
    ) -> None:
        """Choose among a network's outputs with the help of this phrase-based model, or among
        FlowSeq's with the help of this network."""
        if self.backend.parallel and not self.via:
            placing = self.options.part(EngineOptions).given()
            judge = Translator.load(folder, str(self.source), str(self.target), **placing)
            self.backend.rescorer = judge._scorer("rescoring FlowSeq")
            return
        self._scorer("rescoring")
        model = load_phrase_model(folder, str(self.source), str(self.target))
        self._rescorer = Rescorer(model, weights)

    def fingerprint(self) -> str:
        """A digest of all that decides a translation, but for a call's own options."""
        rescorer = self._rescorer
        parts = (
            [one.fingerprint for one in (self.via, self.backend, self._fallback) if one],
            rescorer and (fingerprint(rescorer.model), rescorer.weights),
            self._lessons.hexdigest(),
            self.glossary.entries(),
            list(self.memory.pairs()),
            self.options.part(EncoderOptions).given(),
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _scorer(self, job: str) -> Scoring:
        return self._part(self.backend.scorer, f"{job} needs a neural model that goes word by word")

    def _adapter(self) -> Adapting:
        return self._part(self.backend.adapter, "adapting needs a neural model, a Transformer")

    def _part(self, part: Part | None, need: str) -> Part:
        if self.via:
            raise ModelError(f"{need}, not two in a pivot; give one --model, and no --via")
        if part is None:
            raise ModelError(f"{need}, which model {self.backend.name} is not")
        return part

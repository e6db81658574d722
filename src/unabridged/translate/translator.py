"""The one way from text to translations. Files, audits and training all come through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError
from unabridged.model.folder import Model, load_model
from unabridged.search.driver import Job, Task
from unabridged.search.forced import Scores, force
from unabridged.text.lines import MAX_LINE_CHARACTERS, is_text
from unabridged.text.sentences import split_sentences
from unabridged.text.windows import windows
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pieces import fit, plain_breaks, spaced
from unabridged.translate.protection import STYLES, Guard, StandIns
from unabridged.translate.result import Translation, join
from unabridged.translate.sentence import SentenceTranslator, Tools
from unabridged.translate.spelling import Speller

# Models see few longer sentences in training, and drop parts of them.
LONGEST_SENTENCE = 160
# Left free in the model's window, as a second try spells its stand-ins differently.
_SPARE_SHARE = 0.5

Progress = Callable[[float], None]
"""Told how many more texts are done, in fractions of a text."""


class _Piece(NamedTuple):
    text: str
    whole: bool
    """False if it is a part of a sentence that was too long."""


class Translator:
    """A model for one language pair, ready to work. Threads may share it."""

    def __init__(self, model: Model, options: EngineOptions | None = None) -> None:
        self.model = model
        self.engine = Engine(model, options)
        vocabulary = model.vocabulary
        self._tools = Tools(vocabulary, self.engine.planner, Guard(vocabulary), Speller(vocabulary))

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        source: str | None = None,
        target: str | None = None,
        **options: Any,
    ) -> "Translator":
        """Load a hub model or a folder. `options` are `precision`, `threads` and `device`."""
        engine = EngineOptions(**options)
        return cls(load_model(model, source, target), engine)

    def translate(
        self, texts: Iterable[str], *, prefixes: Sequence[str] | None = None, **options: Any
    ) -> list[Translation]:
        """One translation for each text. `options` are the flags of the `translate` command.

        With `prefixes`, each translation begins with the matching one.
        """
        if prefixes is None or isinstance(texts, str):
            return list(self.stream(texts, **options))
        texts = list(texts)
        if len(prefixes) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(prefixes)} prefixes")
        return self.translate_window(texts, TranslateOptions(**options), prefixes=prefixes)

    def stream(self, texts: Iterable[str], **options: Any) -> Iterator[Translation]:
        """As `translate`, in constant memory: texts are read a window at a time."""
        if isinstance(texts, str):
            raise InputError("texts is one string; put it in a list")
        settings = TranslateOptions(**options)
        first = 0
        for window in windows(_checked(text, number) for number, text in enumerate(texts, 1)):
            yield from self.translate_window(window, settings, first)
            first += len(window)

    def translate_window(
        self,
        texts: Sequence[str],
        options: TranslateOptions,
        first: int = 0,
        prefixes: Sequence[str] | None = None,
        progress: Progress = lambda _: None,
    ) -> list[Translation]:
        """Translate texts that are all in memory. `first` counts the texts that came before."""
        pieces = [self._cut(text, options.bare) for text in texts]
        tasks, shares = [], []
        for number, own in enumerate(pieces):
            for place, piece in enumerate(own):
                prefix = prefixes[number] if prefixes and not place else ""
                worker = SentenceTranslator(self._tools, options, (first + number, place), prefix)
                tasks.append(self._task(worker, piece, options.bare, place + 1 == len(own)))
                shares.append(1 / len(own))
        done = iter(self.engine.run_tasks(tasks, lambda task: progress(shares[task])))
        return [join([next(done) for _ in own], options.nbest) for own in pieces]

    def score(self, sources: Sequence[str], targets: Sequence[str], first: int = 0) -> list[Scores]:
        """The bare model's log-probability of each target, given its source."""
        if len(sources) != len(targets):
            raise InputError(f"there are {len(sources)} sources but {len(targets)} targets")
        model, jobs = self.model, []
        for number, (source, target) in enumerate(zip(sources, targets, strict=True), first + 1):
            given = model.vocabulary.encode_source(_checked(source, number))
            wanted = model.vocabulary.encode_target(_checked(target, number))
            if len(given) > model.max_source_length or len(wanted) > model.max_target_length:
                raise InputError(
                    f"line {number} has {len(given)} source and {len(wanted)} target subwords, but "
                    f"the model takes {model.max_source_length} and {model.max_target_length}; "
                    "split the line"
                )
            jobs.append(Job(given, force(wanted)))
        return self.engine.run(jobs)

    def _cut(self, text: str, bare: bool) -> list[_Piece]:
        encode = self.model.vocabulary.encode_source
        if bare:
            cut = [fit(text, self.model.max_source_length, lambda piece: len(encode(piece)))]
        else:
            guard = self._tools.guard

            def count(piece: str) -> int:
                return len(encode(StandIns(guard.guard(piece), STYLES[0]).text))

            limit = min(LONGEST_SENTENCE, int(self.model.max_source_length * _SPARE_SHARE))
            sentences = split_sentences(plain_breaks(text), self.model.vocabulary.source)
            cut = [fit(sentence, limit, count) for sentence in sentences or [""]]
        return [_Piece(part, len(parts) == 1) for parts in cut for part in parts]

    def _task(
        self, worker: SentenceTranslator, piece: _Piece, bare: bool, last: bool
    ) -> Task[Translation]:
        if not piece.text.strip():
            return Translation(piece.text)
        if bare:
            translation = (yield from worker.bare(piece.text)).between("", "" if last else " ")
        else:
            translation = yield from worker.careful(piece.text)
        if not piece.whole and translation.log_prob:
            translation = translation.flagged("pieced")
        if last:
            return translation
        vocabulary = self.model.vocabulary
        text = spaced(translation.text, vocabulary.source, vocabulary.target)
        return replace(translation, text=text)


def _checked(text: str, number: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"text {number} is {type(text).__name__}, not a string")
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"text {number} is over {MAX_LINE_CHARACTERS:,} characters; split it")
    if not is_text(text):
        raise InputError(f"text {number} holds NUL or a lone surrogate; decode it properly first")
    return text

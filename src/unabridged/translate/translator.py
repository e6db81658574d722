"""The one way from text to translations. Files, audits and training all come through here."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError
from unabridged.model.folder import Model, load_model
from unabridged.search.driver import Job, Task
from unabridged.search.forced import Scores, force_each
from unabridged.search.scorer import NO_CONTEXT
from unabridged.text.languages import Language
from unabridged.text.lines import MAX_LINE_CHARACTERS, is_text
from unabridged.text.sentences import sentence_pairs, split_sentences
from unabridged.text.windows import windows
from unabridged.translate.adaptation import Adaptation
from unabridged.translate.documents import Reader, Run, TextPair, documents_of, runs, worth_keeping
from unabridged.translate.glossary import Glossary
from unabridged.translate.glossary_file import read_glossary
from unabridged.translate.guide import guidance
from unabridged.translate.learned import load_learned, save_learned
from unabridged.translate.memory import Memory
from unabridged.translate.options import ContextOptions, TranslateOptions
from unabridged.translate.pieces import fit, plain_breaks, spaced
from unabridged.translate.protection import STYLES, Guard, StandIns
from unabridged.translate.reading import Reading
from unabridged.translate.result import Translation, join
from unabridged.translate.sentence import SentenceTranslator, Tools
from unabridged.translate.spelling import Speller
from unabridged.translate.terms import checked, with_terms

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


class _Unit(NamedTuple):
    """A piece, and where it stands."""

    piece: _Piece
    line: int
    place: int
    share: float
    last: bool


class Translator:
    """A model for one language pair, ready to work. Threads may share it."""

    def __init__(self, model: Model, options: EngineOptions | None = None) -> None:
        self.model = model
        self.engine = Engine(model, options)
        vocabulary = model.vocabulary
        self._tools = Tools(vocabulary, self.engine.planner, Guard(vocabulary), Speller(vocabulary))
        self.glossary = Glossary()
        self.memory = Memory(self.source, self.target)
        self.adaptation = Adaptation(model, self.engine, self._tools.guard)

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

    @property
    def source(self) -> Language:
        return self.model.vocabulary.source

    @property
    def target(self) -> Language:
        return self.model.vocabulary.target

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
        reader = Reader.of(self.model, self._tools.guard, options)
        documents = documents_of(docids, len(texts), options)
        units = [
            _Unit(piece, number, place, 1 / len(own), place + 1 == len(own))
            for number, text in enumerate(texts)
            for own in [self._pieces(text, options.bare)]
            for place, piece in enumerate(own)
        ]
        found: dict[int, Translation] = {}

        def in_order(run: Run) -> Task[None]:
            opens = not run.lead_in and documents[units[run.members[0]].line] == documents[0]
            history = self._sentence_pairs(before) if opens and documents[0] is not None else []
            for at, number in enumerate((*run.lead_in, *run.members)):
                unit = units[number]
                prefix = prefixes[unit.line] if prefixes and not unit.place else ""
                seed, context = (
                    (first + unit.line, unit.place),
                    reader.context(history, unit.piece.text),
                )
                worker = SentenceTranslator(self._tools, options, seed, prefix, context)
                translation = yield from self._task(worker, unit, options)
                if worth_keeping(unit.piece.text, translation.text):
                    history.append((unit.piece.text, translation.text))
                if at >= len(run.lead_in):
                    found[number] = translation
                    progress(unit.share)

        owners = [documents[unit.line] if reader.sentences else None for unit in units]
        tasks = [in_order(run) for run in runs(owners, options.context_run, reader.sentences)]
        self.engine.run_tasks(tasks, lambda _: None)
        lines = itertools.groupby(range(len(units)), key=lambda number: units[number].line)
        return [join([found[number] for number in own], options.nbest) for _, own in lines]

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
        model, reader = (
            self.model,
            Reader.of(self.model, self._tools.guard, ContextOptions(**options)),
        )
        rows = []
        for number, (source, target) in enumerate(zip(sources, targets, strict=True), first + 1):
            given = model.vocabulary.encode_source(_checked(source, number))
            wanted = model.vocabulary.encode_target(_checked(target, number))
            if len(given) > model.max_source_length or len(wanted) > model.max_target_length:
                raise InputError(
                    f"line {number} has {len(given)} source and {len(wanted)} target subwords, but "
                    f"the model takes {model.max_source_length} and {model.max_target_length}; "
                    "split the line"
                )
            earlier = before[number - first - 1] if before else ()
            context = reader.context([pair for pair in earlier if worth_keeping(*pair)], source)
            fits = len(wanted) + context.size <= model.max_target_length
            rows.append(((given, context if fits else NO_CONTEXT), wanted))
        jobs = [
            Job(given, force_each([wanted for _, wanted in rivals]), context=context)
            for (given, context), rivals in itertools.groupby(rows, key=lambda row: row[0])
        ]
        return [scores for rivals in self.engine.run(jobs) for scores in rivals]

    def learn(
        self, source: str, post_edit: str, *, weights: bool = True, remember: bool = True
    ) -> None:
        """Learn from a correction: remember it, and with `weights` adapt the model to it."""
        _checked(source, 1), _checked(post_edit, 2)
        if remember:
            self.memory.add(source, post_edit)
        if weights:
            self.adaptation.learn(self._sentence_pairs([(source, post_edit)]))

    def save_adaptation(self, path: str | Path) -> None:
        """Write all that was learned, the memory too, to one file."""
        save_learned(Path(path), self.adaptation, self.memory)

    def load_adaptation(self, path: str | Path) -> None:
        """Take up the weights that `save_adaptation` wrote, and add its memory to this one."""
        load_learned(Path(path), self.adaptation, self.memory)

    def reset(self) -> None:
        """Go back to the base model and an empty memory. The glossary stays."""
        self.adaptation.reset()
        self.memory = Memory(self.source, self.target)

    def load_glossary(self, path: str | Path, encoding: str = "utf-8") -> None:
        """Use the terms of a CSV or TSV file, in place of any others."""
        self.glossary = read_glossary(Path(path), self.source, self.target, encoding)

    def _sentence_pairs(self, pairs: Sequence[TextPair]) -> list[TextPair]:
        split = (one for pair in pairs for one in sentence_pairs(*pair, self.source, self.target))
        return [pair for pair in split if worth_keeping(*pair)]

    def _pieces(self, text: str, bare: bool) -> list[_Piece]:
        return [_Piece(text, True)] if self.memory.exact(text) else self._cut(text, bare)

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
        self, worker: SentenceTranslator, unit: _Unit, options: TranslateOptions
    ) -> Task[Translation]:
        text, core = unit.piece.text, unit.piece.text.strip()
        if not core:
            return Translation(text)
        known = self.memory.exact(text)
        if known and known.startswith(worker.prefix):
            before, _, after = text.partition(core)
            translation = checked(Translation(known, match=1.0), self.glossary.find(text))
            translation = translation.between(before, after)
        else:
            translation = yield from self._search(worker, text, options)
            translation = translation.between("", " " if options.bare and not unit.last else "")
        if not unit.piece.whole and translation.log_prob:
            translation = translation.flagged("pieced")
        if unit.last:
            return translation
        return replace(translation, text=spaced(translation.text, self.source, self.target))

    def _search(
        self, worker: SentenceTranslator, text: str, options: TranslateOptions
    ) -> Task[Translation]:
        matches = self.memory.near(text, options.min_match)
        if matches and options.match_weight:
            bonuses = yield from guidance(self.model, text, matches, options.match_weight)
            worker = replace(worker, bonuses=bonuses)
        translation = yield from with_terms(worker, text, self.glossary, options.bare)
        return replace(translation, match=matches[0].similarity) if matches else translation


def _checked(text: str, number: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"text {number} is {type(text).__name__}, not a string")
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"text {number} is over {MAX_LINE_CHARACTERS:,} characters; split it")
    if not is_text(text):
        raise InputError(f"text {number} holds NUL or a lone surrogate; decode it properly first")
    return text

"""Translating a window of texts: cut them into sentences, take each document in order, rejoin."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from unabridged.phrase.rescoring import Rescorer
from unabridged.search.driver import Task
from unabridged.search.options import SearchOptions
from unabridged.text.sentences import split_sentences
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.backends.base import Backend
from unabridged.translate.context import (
    Run,
    TextPair,
    by_sentence,
    documents_of,
    runs,
    worth_keeping,
)
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pieces import fit, plain_breaks, spaced
from unabridged.translate.protection import STYLES, Placeholders
from unabridged.translate.result import Translation, join
from unabridged.translate.sentence import SentenceTranslator, harm
from unabridged.translate.terms import checked, with_terms

# Models see few longer sentences in training, and drop parts of them.
LONGEST_SENTENCE = 160
# Left free in the model's window, as a second try spells its placeholders differently.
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


@dataclass(frozen=True)
class Window:
    backend: Backend
    options: TranslateOptions
    glossary: Glossary
    memory: Memory
    fallback: Backend | None
    rescorer: Rescorer | None

    def translate(
        self,
        texts: Sequence[str],
        first: int,
        prefixes: Sequence[str] | None,
        progress: Progress,
        docids: Sequence[Hashable] | None,
        before: Sequence[TextPair],
    ) -> list[Translation]:
        options = self.options
        reader = self.backend.reader(options)
        documents = documents_of(docids, len(texts), options)
        units = [
            _Unit(piece, number, place, 1 / len(own), place + 1 == len(own))
            for number, text in enumerate(texts)
            for own in [self._pieces(text, options.bare)]
            for place, piece in enumerate(own)
        ]
        earlier = by_sentence(before, self.backend.source, self.backend.target)
        found: dict[int, Translation] = {}

        def in_order(run: Run) -> Task[None]:
            document = documents[units[run.members[0]].line]
            opens = not run.lead_in and document is not None and document == documents[0]
            history = list(earlier) if opens else []
            for at, number in enumerate((*run.lead_in, *run.members)):
                unit = units[number]
                prefix = prefixes[unit.line] if prefixes and not unit.place else ""
                seed = first + unit.line, unit.place
                context = reader.context(history, unit.piece.text)
                worker = SentenceTranslator(
                    self.backend, options, seed, prefix, context, rescorer=self.rescorer
                )
                translation = yield from self._task(worker, unit, options)
                if worth_keeping(unit.piece.text, translation.text):
                    history.append((unit.piece.text, translation.text))
                if at >= len(run.lead_in):
                    found[number] = translation
                    progress(unit.share)

        owners = [documents[unit.line] if reader.sentences else None for unit in units]
        tasks = [in_order(run) for run in runs(owners, options.context_run, reader.sentences)]
        self.backend.run(tasks)
        lines = itertools.groupby(range(len(units)), key=lambda number: units[number].line)
        return [join([found[number] for number in own], options.nbest) for _, own in lines]

    def _pieces(self, text: str, bare: bool) -> list[_Piece]:
        return [_Piece(text, True)] if self.memory.exact(text) else self._cut(text, bare)

    def _cut(self, text: str, bare: bool) -> list[_Piece]:
        backend = self.backend
        if bare:
            cut = [fit(text, backend.room, backend.count)]
        else:

            def count(piece: str) -> int:
                return backend.count(Placeholders(backend.masker.mask(piece), STYLES[0]).text)

            limit = min(LONGEST_SENTENCE, int(backend.room * _SPARE_SHARE))
            sentences = split_sentences(plain_breaks(text), self.backend.source)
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
        return replace(
            translation, text=spaced(translation.text, self.backend.source, self.backend.target)
        )

    def _search(
        self, worker: SentenceTranslator, text: str, options: TranslateOptions
    ) -> Task[Translation]:
        matches = self.memory.near(text, options.min_match)
        if matches and options.match_weight:
            bonuses = yield from self.backend.guidance(text, matches, options.match_weight)
            worker = replace(worker, bonuses=bonuses)
        translation = yield from with_terms(worker, text, self.glossary, options.bare)
        if self.fallback and harm(translation) and not options.bare:
            other = SentenceTranslator(self.fallback, SearchOptions(), (), worker.prefix)
            found = yield from with_terms(other, text, self.glossary, bare=False)
            found = replace(found.flagged("fallback"), alternatives=translation.alternatives)
            translation = min(translation, found, key=harm)
        return replace(translation, match=matches[0].similarity) if matches else translation

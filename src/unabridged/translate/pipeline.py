"""From texts to translations with one model: split, take each document in order, rejoin."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unabridged.phrase.rescoring import Rescorer
from unabridged.search.driver import Task
from unabridged.text.sentences import split_sentences
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.backends.base import Backend, Query
from unabridged.translate.backends.rescoring import rescored
from unabridged.translate.context import Run, by_sentence, runs, worth_keeping
from unabridged.translate.inputs import Input, Progress, TextPair
from unabridged.translate.meaning import MeaningChecker
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pieces import fit, plain_breaks, spaced
from unabridged.translate.protection import STYLES, Placeholders
from unabridged.translate.result import Translation, join
from unabridged.translate.sentence import SentenceTranslator
from unabridged.translate.terms import checked, with_terms

# Models see few longer sentences in training, and drop parts of them.
LONGEST_SENTENCE = 160
# Left free in the model's window, as a second try spells its placeholders differently.
_SPARE_SHARE = 0.5


class _Piece(NamedTuple):
    """What the model reads at once: a sentence, or a part of one that is too long."""

    text: str
    whole: bool
    owner: int
    """The input that it is cut from."""
    place: int
    total: int
    """How many pieces that input has."""

    @property
    def last(self) -> bool:
        return self.place + 1 == self.total


@dataclass(frozen=True)
class Pipeline:
    backend: Backend
    memory: Memory
    glossary: Glossary = field(default_factory=Glossary)
    fallback: Backend | None = None
    rescorer: Rescorer | None = None
    meaning: MeaningChecker | None = None

    def translate(
        self, inputs: Sequence[Input], options: TranslateOptions, progress: Progress
    ) -> list[Translation]:
        backend = self.backend
        backend.check_options(options)
        sentences = backend.context_sentences(options)
        pieces = [
            piece for owner, one in enumerate(inputs) for piece in self._cut(one, owner, options)
        ]
        documents = [inputs[piece.owner].document if sentences else None for piece in pieces]
        found: dict[int, Translation] = {}

        def in_order(run: Run) -> Task[None]:
            first = run.members[0]
            opens = documents[first] is not None and not run.lead_in
            before = inputs[pieces[first].owner].before if opens else ()
            history = by_sentence(before, backend.source, backend.target)[-sentences:]
            if backend.reads_sources_alone:
                history += [(pieces[number].text, "") for number in run.lead_in]
                run = run._replace(lead_in=[])
            for at, number in enumerate((*run.lead_in, *run.members)):
                piece = pieces[number]
                translation = yield from self._piece(piece, inputs[piece.owner], history, options)
                if (
                    worth_keeping(piece.text, translation.text)
                    and "failed" not in translation.flags
                ):
                    history = [*history, (piece.text, translation.text)][-sentences:]
                if at >= len(run.lead_in):
                    found[number] = translation
                    progress(1 / piece.total)

        longest = options.context_run
        if backend.reads_sources_alone:
            longest = min(longest, math.ceil(len(pieces) / backend.threads) or 1)
        backend.run([in_order(run) for run in runs(documents, longest, sentences)])
        by_input = itertools.groupby(range(len(pieces)), key=lambda number: pieces[number].owner)
        return [join([found[number] for number in own], options.nbest) for _, own in by_input]

    def _cut(self, one: Input, owner: int, options: TranslateOptions) -> list[_Piece]:
        backend = self.backend
        if self.remembered(one.text, one.prefix):
            cut = [[one.text]]
        elif options.bare:
            cut = [fit(one.text, backend.max_source_tokens, backend.count)]
        else:

            def count(piece: str) -> int:
                return backend.count(Placeholders(backend.masker.mask(piece), STYLES[0]).text)

            limit = min(LONGEST_SENTENCE, int(backend.max_source_tokens * _SPARE_SHARE))
            sentences = split_sentences(plain_breaks(one.text), backend.source)
            cut = [fit(sentence, limit, count) for sentence in sentences or [""]]
        parts = [(part, len(own) == 1) for own in cut for part in own]
        return [_Piece(*part, owner, place, len(parts)) for place, part in enumerate(parts)]

    def _piece(
        self, piece: _Piece, one: Input, history: Sequence[TextPair], options: TranslateOptions
    ) -> Task[Translation]:
        if not piece.text.strip():
            return Translation(piece.text)
        prefix = "" if piece.place else one.prefix
        translation = self.remembered(piece.text, prefix)
        if translation is None:
            seed = one.number, piece.place
            query = Query(
                source=piece.text, options=options, seed=seed, prefix=prefix, history=history
            )
            translation = yield from self._search(query, bool(one.mask and one.mask.ordered))
            translation = translation.between("", " " if options.bare and not piece.last else "")
        if not piece.whole and translation.log_prob != 0:
            translation = translation.flagged("pieced")
        if piece.last:
            return translation
        return replace(
            translation, text=spaced(translation.text, self.backend.source, self.backend.target)
        )

    def remembered(self, text: str, prefix: str) -> Translation | None:
        """The memory's translation of this very text."""
        known = self.memory.exact(text)
        if not (known and known.startswith(prefix)):
            return None
        before, _, after = text.partition(text.strip())
        return checked(Translation(before + known + after, match=1.0), self.glossary.find(text))

    def _search(self, query: Query, ordered: bool) -> Task[Translation]:
        text, options, backend = query.source, query.options, self.backend
        matches, terms = self.memory.near(text, options.min_match), self.glossary.find(text)
        aided = replace(
            query,
            matches=matches if options.match_weight else (),
            terms=[(term.source, term.target) for term in terms],
        )
        search = rescored(backend.search, self.rescorer) if self.rescorer else backend.search
        worker = SentenceTranslator(backend, search, aided, ordered, self.meaning)
        translation = yield from with_terms(worker, text, terms)
        if self.fallback and translation.harm and not options.bare:
            plain = Query(source=text, options=TranslateOptions(), prefix=query.prefix)
            other = SentenceTranslator(
                self.fallback, self.fallback.search, plain, ordered, self.meaning
            )
            found = yield from with_terms(other, text, terms)
            if (found := found.flagged("fallback")).harm < translation.harm:
                translation = replace(found, alternatives=translation.alternatives)
        return replace(translation, match=matches[0].similarity) if matches else translation

"""Translating one sentence with care: protect, search, check, and if need be try again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from unabridged.errors import ConfigError
from unabridged.phrase.rescoring import Rescorer
from unabridged.quality.checks import check
from unabridged.search.driver import Task
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import NO_CONTEXT, Context
from unabridged.search.steering import Bonuses
from unabridged.text.sentences import halve
from unabridged.text.spans import find_spans
from unabridged.text.words import size
from unabridged.translate.backends.base import Backend, Draft, Query
from unabridged.translate.protection import STYLES, Masked, Placeholders
from unabridged.translate.result import Translation, join

# A second search looks further from the model's first choice, for an output without the fault.
_SECOND_SEARCH = SearchOptions(beam=4, nbest=4, max_gap=2.5, max_lag=4)
# Pushed further than this many nats to avoid a small fault, a model writes unflagged nonsense.
_MOST_GIVEN_UP = 6.0
_RESCORED = 8
_RESCORING_GAP = 2.0
_USUAL_RATIOS = 0.9, 1.45
_AROUND = " \"'“”„«»‘’()"
_MENDED_BY_PIECES = {"empty", "looping", "cut_off", "untranslated", "short"}

Searching = TypeVar("Searching", bound=SearchOptions)


@dataclass(frozen=True)
class SentenceTranslator:
    backend: Backend
    options: SearchOptions
    seed: Sequence[int]
    prefix: str = ""
    context: Context = NO_CONTEXT
    bonuses: Bonuses | None = None
    required: tuple[tuple[str, str], ...] = ()
    """Where the source has the first of a pair, the translation must have the second."""
    rescorer: Rescorer | None = None

    @property
    def unaided(self) -> "SentenceTranslator":
        """Without the document and the memory, which can lead a model astray."""
        return replace(self, context=NO_CONTEXT, bonuses=None)

    def bare(self, text: str) -> Task[Translation]:
        """The model's own answer, checked but not mended."""
        hidden = Placeholders(Masked("", text, "", []), STYLES[0])
        found = yield from self._search(hidden, self.options, bare=True)
        return _listed(found) if found else (yield from replace(self, required=()).bare(text))

    def once(self, text: str, fixed: Sequence[str] = ()) -> Task[Translation | None]:
        """As `careful`, with no second try."""
        sentence = self.backend.masker.mask(text).fixing(fixed)
        found = yield from self._search(Placeholders(sentence, STYLES[0]), self.options)
        if not found or (self.context.joined and _lost_its_place(sentence.text, found[0].text)):
            return (yield from self.unaided.once(text, fixed)) if self != self.unaided else None
        return _listed(found).between(sentence.before, sentence.after)

    def careful(self, text: str, fixed: Sequence[str] = ()) -> Task[Translation]:
        """`fixed` words of the text are kept as they are, like placeholders."""
        sentence = self.backend.masker.mask(text).fixing(fixed)
        if not sentence.has_words:
            return Translation(text) if fixed else _copied(text)
        best = yield from self._whole(sentence)
        if best is None:
            best = yield from self.unaided._around_spans(sentence)
        elif _may_lack_a_clause(sentence.text, best) and not self.prefix:
            best = yield from self.unaided._by_clauses(sentence.text, best)
        return best.between(sentence.before, sentence.after)

    def _whole(self, sentence: Masked) -> Task[Translation | None]:
        """The better of two tries. None if neither kept the protected spans."""
        first = yield from self._search(Placeholders(sentence, STYLES[0]), self.options)
        if first and self.context.joined and _lost_its_place(sentence.text, first[0].text):
            first = []
        if first and not harm(first[0]):
            return _listed(first)
        if self != self.unaided:
            plain = yield from self.unaided._whole(sentence)
            aided = _listed(first) if first else None
            return min(filter(None, [plain, aided]), key=harm, default=None)
        second = _SECOND_SEARCH.replace(
            min_ratio=self.options.min_ratio, max_ratio=self.options.max_ratio
        )
        again = yield from self._search(Placeholders(sentence, STYLES[1]), second, again=True)
        if first and not _MENDED_BY_PIECES.intersection(first[0].flags):
            again = [each for each in again if each.log_prob > first[0].log_prob - _MOST_GIVEN_UP]
        if not (tries := first + again):
            return None
        best = min(tries, key=harm)
        others = [other for other in first if other.text != best.text]
        return _listed([best, *others][: self.options.nbest])

    def _by_clauses(self, text: str, whole: Translation) -> Task[Translation]:
        halves = halve(text, clauses_only=True)
        if len(halves) == 1:
            return whole
        pieces = []
        for half in halves:
            pieces.append((yield from self.careful(half)))
        pieced = join(pieces).flagged("pieced")
        return min(whole, replace(pieced, alternatives=whole.alternatives), key=harm)

    def _around_spans(self, sentence: Masked) -> Task[Translation]:
        """The last resort, which cannot lose a span: translate only what lies between them."""
        pieces = []
        for number, (gap, kept) in enumerate(
            zip(sentence.gaps(), [*sentence.kept(), ""], strict=True)
        ):
            start = len(gap) - len(gap.lstrip(" .,;:!?)"))
            core = gap[start:].rstrip()
            piece = Translation(core)
            if any(character.isalpha() for character in core):
                alone = replace(self, prefix="") if number else self
                piece = (yield from alone._whole(Masked("", core, "", []))) or piece
            pieces.append(piece.between(gap[:start], gap[start + len(core) :] + kept))
        return join(pieces).flagged("pieced")

    def _search(
        self, hidden: Placeholders, options: SearchOptions, bare: bool = False, again: bool = False
    ) -> Task[list[Translation]]:
        """The n-best list, less any output that lost a placeholder."""
        source = hidden.text if bare else self.backend.masker.for_model(hidden.text)
        query = Query(
            source=source,
            options=for_rescoring(options) if self.rescorer else options,
            seed=self.seed,
            prefix=hidden.mask(self.prefix).rstrip(),
            context=self.context,
            bonuses=self.bonuses,
            required=[(cue, due) for cue, due in self.required if cue in source],
            bare=bare,
            again=again,
        )
        drafts = yield from self.backend.search(query)
        languages = self.backend.source, self.backend.target
        if self.rescorer:
            drafts = _rescored(drafts, self.rescorer.bonuses(source, [one.text for one in drafts]))
        return [
            Translation(restored, draft.log_prob, draft.score).flagged(
                *check(hidden.without(source), hidden.without(draft.text), languages), *draft.flags
            )
            for draft in drafts[: options.nbest]
            if (restored := hidden.restore(draft.text)) is not None
        ]


def for_rescoring(options: Searching) -> Searching:
    """A search whose list is long and varied enough to choose from."""
    if options.search != "beam":
        raise ConfigError(f"--rescore needs beam search; leave out --search {options.search}")
    gap = _RESCORING_GAP if options.max_gap is None else options.max_gap
    return options.replace(nbest=max(options.nbest, options.beam, _RESCORED), max_gap=gap)


def _rescored(drafts: list[Draft], bonuses: list[float]) -> list[Draft]:
    pairs = zip(drafts, bonuses, strict=True)
    rescored = (draft._replace(score=draft.score + bonus) for draft, bonus in pairs)
    return sorted(rescored, key=lambda draft: -draft.score)


def _may_lack_a_clause(source: str, translation: Translation) -> bool:
    shrunk = "number_changed" in translation.flags and size(translation.text) < size(source)
    return shrunk or bool(_MENDED_BY_PIECES.intersection(translation.flags))


def _lost_its_place(source: str, translation: str) -> bool:
    """After a forced sentence, a model may add to that one, or stop in the middle of its own."""
    ours, theirs = source.strip(_AROUND), translation.strip(_AROUND)
    return (
        (theirs[:1].islower() and not ours[:1].islower())
        or (theirs[-1:].isalnum() and not ours[-1:].isalnum())
        or not _USUAL_RATIOS[0] < (size(theirs) + 10) / (size(ours) + 10) < _USUAL_RATIOS[1]
    )


def _copied(text: str) -> Translation:
    """Text with nothing for the model. It is a fault if that is for lack of its letters."""
    unread = Masked("", text, "", find_spans(text)).has_words
    return Translation(text, flags=("untranslated",) if unread else ())


def _listed(translations: list[Translation]) -> Translation:
    return replace(translations[0], alternatives=tuple(translations[1:]))


def harm(translation: Translation) -> int:
    return translation.harm

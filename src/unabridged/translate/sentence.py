"""Translating one sentence with care: protect, search, check, and if need be try again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from unabridged.quality.checks import check
from unabridged.search.driver import Task
from unabridged.text.sentences import halve
from unabridged.text.spans import find_spans
from unabridged.text.words import size
from unabridged.translate.backends.base import Backend, Query
from unabridged.translate.backends.rescoring import Search
from unabridged.translate.protection import STYLES, Masked, Placeholders
from unabridged.translate.result import Translation, join, listed

# Pushed further than this many nats to avoid a small fault, a model writes unflagged nonsense.
_MOST_GIVEN_UP = 6.0
_MENDED_BY_PIECES = {"empty", "looping", "cut_off", "untranslated", "short"}


@dataclass(frozen=True)
class SentenceTranslator:
    backend: Backend
    search: Search
    """The backend's own, or one that wraps it."""
    query: Query
    """What each try asks the backend, but for its source."""
    ordered: bool = False
    """Whether the protected spans must stay in their order."""

    @property
    def unaided(self) -> "SentenceTranslator":
        """Without the document and the memory, which can lead a model astray."""
        return self.asking(history=(), matches=())

    @property
    def is_aided(self) -> bool:
        return bool(self.query.history or self.query.matches)

    def asking(self, **changes: Any) -> "SentenceTranslator":
        return replace(self, query=replace(self.query, **changes))

    def bare(self, text: str) -> Task[Translation]:
        """The model's own answer, checked but not mended."""
        found = yield from self._try(Masked("", text, "", []))
        if not found and self.query.required:
            return (yield from self.asking(required=()).bare(text))
        return listed(found) if found else Translation("", flags=("empty",))

    def once(self, text: str, fixed: Sequence[str] = ()) -> Task[Translation | None]:
        """As `careful`, with no second try."""
        sentence = self.backend.masker.mask(text).fixing(fixed)
        if found := (yield from self._try(sentence)):
            return listed(found).between(sentence.before, sentence.after)
        return (yield from self.unaided.once(text, fixed)) if self.is_aided else None

    def careful(self, text: str, fixed: Sequence[str] = ()) -> Task[Translation]:
        """`fixed` words of the text are kept as they are, like placeholders."""
        sentence = self.backend.masker.mask(text).fixing(fixed)
        if not sentence.has_words:
            return Translation(text) if fixed else _copied(text)
        best = yield from self._whole(sentence)
        if best is None:
            best = yield from self.unaided._around_spans(sentence)
        elif _may_lack_a_clause(sentence.text, best) and not self.query.prefix:
            best = yield from self.unaided._by_clauses(sentence.text, best)
        best = best.flagged("unknown_word") if sentence.copies_a_word else best
        return best.between(sentence.before, sentence.after)

    def _whole(self, sentence: Masked) -> Task[Translation | None]:
        """The better of two tries. None if neither kept the protected spans."""
        first = yield from self._try(sentence)
        if first and not first[0].harm:
            return listed(first)
        if self.is_aided:
            plain = yield from self.unaided._whole(sentence)
            aided = listed(first) if first else None
            return min(filter(None, [plain, aided]), key=_harm, default=None)
        again = yield from self._try(sentence, again=True)
        if first and not _MENDED_BY_PIECES.intersection(first[0].flags):
            again = [each for each in again if not _is_far_less_probable(each, first[0])]
        if not (tries := first + again):
            return None
        best = min(tries, key=_harm)
        others = [other for other in first if other.text != best.text]
        return listed([best, *others][: self.query.options.nbest])

    def _by_clauses(self, text: str, whole: Translation) -> Task[Translation]:
        halves = halve(text, clauses_only=True)
        if len(halves) == 1:
            return whole
        pieces = []
        for half in halves:
            pieces.append((yield from self.careful(half)))
        pieced = join(pieces).flagged("pieced")
        return min(whole, replace(pieced, alternatives=whole.alternatives), key=_harm)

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
                alone = self.asking(prefix="") if number else self
                piece = (yield from alone._whole(Masked("", core, "", []))) or piece
            pieces.append(piece.between(gap[:start], gap[start + len(core) :] + kept))
        return join(pieces).flagged("pieced")

    def _try(self, sentence: Masked, again: bool = False) -> Task[list[Translation]]:
        """The n-best list, less any output that lost a placeholder."""
        hidden, bare = Placeholders(sentence, STYLES[again]), self.query.options.bare
        source = hidden.text if bare else self.backend.masker.for_model(hidden.text)
        query = replace(
            self.query,
            source=source,
            prefix=hidden.mask(self.query.prefix).rstrip(),
            required=[(cue, due) for cue, due in self.query.required if cue in source],
            again=again,
        )
        drafts = yield from self.search(query)
        languages = self.backend.source, self.backend.target
        return [
            Translation(restored, draft.log_prob, draft.score).flagged(
                *check(hidden.without(source), hidden.without(draft.text), languages), *draft.flags
            )
            for draft in drafts[: query.wanted]
            if (restored := hidden.restore(draft.text)) is not None
            and (not self.ordered or _keeps_order(sentence.kept(), restored))
        ]


def _keeps_order(spans: Sequence[str], text: str) -> bool:
    places = [text.find(span) for span in dict.fromkeys(spans)]
    return places == sorted(places)


def _is_far_less_probable(one: Translation, other: Translation) -> bool:
    if one.log_prob is None or other.log_prob is None:
        return False
    return one.log_prob <= other.log_prob - _MOST_GIVEN_UP


def _may_lack_a_clause(source: str, translation: Translation) -> bool:
    shrunk = "number_changed" in translation.flags and size(translation.text) < size(source)
    return shrunk or bool(_MENDED_BY_PIECES.intersection(translation.flags))


def _copied(text: str) -> Translation:
    """Text with nothing for the model. It is a fault if that is for lack of its letters."""
    unread = Masked("", text, "", find_spans(text)).has_words
    return Translation(text, flags=("untranslated",) if unread else ())


def _harm(translation: Translation) -> int:
    return translation.harm

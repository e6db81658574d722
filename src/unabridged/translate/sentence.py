"""Translating one sentence with care: protect, search, check, and if need be try again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from unabridged.quality.checks import check
from unabridged.quality.finding import Meaning
from unabridged.quality.screening import SURELY_ATTACHED, is_detached, is_doubtful
from unabridged.search.driver import Task
from unabridged.text.languages import Language
from unabridged.text.sentences import halve
from unabridged.text.spans import find_spans
from unabridged.text.words import size, visible, words
from unabridged.translate.backends.base import Backend, Query
from unabridged.translate.backends.rescoring import Search
from unabridged.translate.meaning import MeaningChecker
from unabridged.translate.protection import STYLES, Masked, Placeholders
from unabridged.translate.result import Translation, join, listed
from unabridged.translate.retries import FACTS, Retry, retries

# Pushed further than this many nats to avoid a small fault, a model writes unflagged nonsense.
_MOST_GIVEN_UP = 6.0
# A translation with one of these cannot be right, so any try of less harm is better.
_GROSS = {"empty", "looping", "cut_off", "untranslated", "short", "hallucination", "wrong_language"}
# Only the encoder vouches for these, so it must also find a new try closer to the source.
_SUSPECTED = {"omission", "addition", "negation_changed"}
# In the cosine of sentence vectors.
_CLOSER, _ABOUT_AS_CLOSE, _CLOSE = 0.02, -0.05, 0.62


@dataclass(frozen=True)
class SentenceTranslator:
    backend: Backend
    search: Search
    """The backend's own, or one that wraps it."""
    query: Query
    """What each try asks the backend, but for its source."""
    ordered: bool = False
    """Whether the protected spans must stay in their order."""
    meaning: MeaningChecker | None = None
    """Without it, only form and facts are checked."""

    @property
    def unaided(self) -> "SentenceTranslator":
        """Without the document and the memory, which can lead a model astray."""
        return self.asking(history=(), matches=())

    @property
    def is_aided(self) -> bool:
        return bool(self.query.history or self.query.matches)

    @property
    def languages(self) -> tuple[Language, Language]:
        return self.backend.source, self.backend.target

    def asking(self, **changes: Any) -> "SentenceTranslator":
        return replace(self, query=replace(self.query, **changes))

    def bare(self, text: str) -> Task[Translation]:
        """The model's own answer, checked but not mended."""
        found = yield from self._try(Masked("", text, "", []), Retry())
        if not found and self.query.required:
            return (yield from self.asking(required=()).bare(text))
        return listed(found) if found else Translation("", flags=("empty",))

    def once(self, text: str, fixed: Sequence[str] = ()) -> Task[Translation | None]:
        """As `careful`, with no second try."""
        sentence = self.backend.masker.mask(text).fixing(fixed)
        if found := (yield from self._first_try(sentence)):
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
            best = yield from self.unaided._by_clauses(sentence, best, fixed)
        best = best.flagged("unknown_word") if sentence.copies_a_word else best
        return best.between(sentence.before, sentence.after)

    def _whole(self, sentence: Masked) -> Task[Translation | None]:
        """The best of the tries. None if none kept the protected spans."""
        first = yield from self._first_try(sentence)
        if first and not first[0].harm:
            return listed(first)
        if self.is_aided:
            plain = yield from self.unaided._whole(sentence)
            aided = listed(first) if first else None
            return min(filter(None, [plain, aided]), key=lambda one: one.harm, default=None)
        first = first or (yield from self._first_try(sentence, wider=True))[:1]
        if not first:
            return None
        best, source = first[0], self._for_model(Placeholders(sentence, STYLES[0]))
        for retry in retries(source, _wording(sentence, best.text), best.flags, self.languages):
            if not best.harm:
                break
            # A translation that must begin as given cannot have other signs put around it.
            if not (self.query.prefix and (retry.added or any(retry.around))):
                for found in (yield from self._try(sentence, retry)):
                    best = yield from self._better(sentence, best, found)
        others = [other for other in first if other.text != best.text]
        return listed([best, *others][: self.query.options.nbest])

    def _by_clauses(
        self, sentence: Masked, whole: Translation, fixed: Sequence[str]
    ) -> Task[Translation]:
        halves = halve(sentence.text, clauses_only=True)
        if len(halves) == 1:
            return whole
        pieces = []
        for half in halves:
            pieces.append((yield from self.careful(half, fixed)))
        pieced = join(pieces)
        both = _wording(sentence, sentence.text), _wording(sentence, pieced.text)
        # The encoder is a better judge of the whole than of a few words, and will read that.
        kept = tuple(flag for flag in pieced.flags if flag not in _SUSPECTED)
        pieced = replace(pieced, flags=kept).flagged("pieced", *check(*both, self.languages))
        best = yield from self._better(sentence, whole, pieced)
        return replace(best, alternatives=whole.alternatives)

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

    def _better(self, sentence: Masked, old: Translation, new: Translation) -> Task[Translation]:
        """A check can be wrong, so a new try must do more than pass it.

        Unless the old one is grossly at fault, the new one may have no other fault, nor be far
        less probable. And the encoder must find it about as close to the source, or closer.
        """
        if new.harm >= old.harm or new.text == old.text or words(new.text) == words(sentence.text):
            return old
        gross = _GROSS.intersection(old.flags)
        if not gross and "pieced" not in new.flags and _is_far_less_probable(new, old):
            return old
        new = yield from self._with_meaning(sentence, new)
        faults = {flag for flag in new.flags if flag not in old.flags and flag != "pieced"}
        if new.harm >= old.harm or (faults and not gross):
            return old
        before, after = (self._read(sentence, one) for one in (old, new))
        if before is None or after is None:
            return new
        if gross:
            # Nothing is closer to the source than a copy of it.
            enough = SURELY_ATTACHED if "untranslated" in gross else _CLOSE
            least = min(before.similarity + _CLOSER, enough)
        elif set(old.flags) - set(new.flags) <= _SUSPECTED:
            least = before.similarity + _CLOSER
        else:  # a fact that is rightly localised looks less like the source's
            least = min(before.similarity + _ABOUT_AS_CLOSE, SURELY_ATTACHED)
        return new if after.similarity >= least else old

    def _first_try(self, sentence: Masked, wider: bool = False) -> Task[list[Translation]]:
        """The encoder reads only what is in doubt."""
        found = yield from self._try(sentence, Retry(wider=wider))
        if wider:
            found.sort(key=lambda one: one.harm)
        for place, one in enumerate(found[: self.query.options.nbest] if self.meaning else ()):
            both = _wording(sentence, sentence.text), _wording(sentence, one.text)
            log_prob = one.log_prob if self.backend.knows_its_doubts else None
            if one.harm or is_doubtful(*both, log_prob, self.languages):
                found[place] = yield from self._with_meaning(sentence, one)
        return found

    def _with_meaning(self, sentence: Masked, translation: Translation) -> Task[Translation]:
        """Flagged by the encoder, and by the model if its answer hardly depends on the source."""
        if self.meaning is None or {"untranslated", "failed"}.intersection(translation.flags):
            return translation
        read = self._read(sentence, translation)
        if read:
            translation = translation.flagged(*(found.flag for found in read.findings))
        similarity, log_prob = read.similarity if read else None, translation.log_prob
        # The model's score is of other text where something was masked.
        unscored = sentence.spans or sentence.shouted or "hallucination" in translation.flags
        if log_prob is None or unscored or (similarity or 0) >= SURELY_ATTACHED:
            return translation
        gain = yield from self.backend.source_contribution(translation.text, log_prob)
        detached = gain is not None and is_detached(translation.text, log_prob, gain, similarity)
        return translation.flagged("hallucination") if detached else translation

    def _read(self, sentence: Masked, translation: Translation) -> Meaning | None:
        both = _wording(sentence, sentence.text), _wording(sentence, translation.text)
        return self.meaning.read(*both) if self.meaning else None

    def _for_model(self, hidden: Placeholders) -> str:
        return (
            hidden.text if self.query.options.bare else self.backend.masker.for_model(hidden.text)
        )

    def _try(self, sentence: Masked, retry: Retry) -> Task[list[Translation]]:
        """The n-best list, checked for form and facts, less any output that lost a placeholder."""
        hidden = Placeholders(sentence, STYLES[retry.wider])
        source = self._for_model(hidden)
        query = replace(
            self.query,
            source=retry.source or source,
            prefix=hidden.mask(self.query.prefix).rstrip(),
            required=[(cue, due) for cue, due in self.query.required if cue in source],
            again=retry.wider,
        )
        found = []
        for draft in (yield from self.search(query))[: query.wanted]:
            answer = retry.restore(draft.text)
            if answer is None or (text := hidden.restore(answer)) is None:
                continue
            if not self.ordered or _keeps_order(sentence.kept(), text):
                flags = check(hidden.without(source), hidden.without(answer), self.languages)
                translation = Translation(text, draft.log_prob, draft.score)
                found.append(translation.flagged(*flags, *draft.flags))
        return found


def _wording(sentence: Masked, text: str) -> str:
    """A sentence or its translation as it is compared: without what is protected, or shouting."""
    for kept in sorted(sentence.kept(), key=len, reverse=True):
        text = text.replace(kept, "_", 1)
    return visible(text.capitalize() if sentence.shouted else text)


def _keeps_order(spans: Sequence[str], text: str) -> bool:
    places = [text.find(span) for span in dict.fromkeys(spans)]
    return places == sorted(places)


def _is_far_less_probable(one: Translation, other: Translation) -> bool:
    if one.log_prob is None or other.log_prob is None:
        return False
    return one.log_prob <= other.log_prob - _MOST_GIVEN_UP


def _may_lack_a_clause(source: str, translation: Translation) -> bool:
    if "failed" in translation.flags:
        return False
    shrunk = FACTS.intersection(translation.flags) and size(translation.text) < size(source)
    return bool(shrunk or {*_GROSS, "omission"}.intersection(translation.flags))


def _copied(text: str) -> Translation:
    """Text with nothing for the model. It is a fault if that is for lack of its letters."""
    unread = Masked("", text, "", find_spans(text)).has_words
    return Translation(text, flags=("untranslated",) if unread else ())

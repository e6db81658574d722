"""Translating one sentence with care: protect, search, check, and if need be try again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unabridged.model.vocabulary import Vocabulary
from unabridged.quality.checks import check, size
from unabridged.search.driver import Task
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner
from unabridged.search.scorer import NO_CONTEXT, Context, Hypothesis
from unabridged.search.steering import Bonuses
from unabridged.text.sentences import halve
from unabridged.text.spans import find_spans
from unabridged.translate.protection import STYLES, Guard, Guarded, StandIns
from unabridged.translate.result import Translation, join
from unabridged.translate.spelling import Likings, Speller

# A second search looks further from the model's first choice, for an output without the fault.
_SECOND_SEARCH = SearchOptions(beam=4, nbest=4, max_gap=2.5, max_lag=4)
# How bad each fault is, for choosing between tries. Piecing costs least: nothing is lost by it.
_HARM = {
    "empty": 20,
    "looping": 8,
    "cut_off": 8,
    "untranslated": 6,
    "short": 5,
    "number_changed": 4,
    "unknown_token": 2,
    "pieced": 1,
}
# Pushed further than this many nats to avoid a small fault, a model writes unflagged nonsense.
_MOST_GIVEN_UP = 6.0
_USUAL_RATIOS = 0.9, 1.45
_AROUND = " \"'“”„«»‘’()"
_MENDED_BY_PIECES = {"empty", "looping", "cut_off", "untranslated", "short"}


@dataclass(frozen=True)
class Tools:
    """What a model lends to all its sentences."""

    vocabulary: Vocabulary
    planner: Planner
    guard: Guard
    speller: Speller


@dataclass(frozen=True)
class SentenceTranslator:
    tools: Tools
    options: SearchOptions
    seed: Sequence[int]
    prefix: str = ""
    context: Context = NO_CONTEXT
    bonuses: Bonuses | None = None
    required: tuple[tuple[str, str], ...] = ()
    """Where the source has the first of a pair, the translation must have the second."""

    @property
    def unaided(self) -> "SentenceTranslator":
        """Without the document and the memory, which can lead a model astray."""
        return replace(self, context=NO_CONTEXT, bonuses=None)

    def bare(self, text: str) -> Task[Translation]:
        """The model's own answer, checked but not mended."""
        hidden = StandIns(Guarded("", text, "", []), STYLES[0])
        found = yield from self._search(hidden, self.options, bare=True)
        return _listed(found) if found else (yield from replace(self, required=()).bare(text))

    def careful(self, text: str) -> Task[Translation]:
        sentence = self.tools.guard.guard(text)
        if not sentence.has_words:
            return _copied(text)
        best = yield from self._whole(sentence)
        if best is None:
            best = yield from self.unaided._around_spans(sentence)
        elif _may_lack_a_clause(sentence.text, best) and not self.prefix:
            best = yield from self.unaided._by_clauses(sentence.text, best)
        return best.between(sentence.before, sentence.after)

    def _whole(self, sentence: Guarded) -> Task[Translation | None]:
        """The better of two tries. None if neither kept the protected spans."""
        first = yield from self._search(StandIns(sentence, STYLES[0]), self.options)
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
        again = yield from self._search(StandIns(sentence, STYLES[1]), second, again=True)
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

    def _around_spans(self, sentence: Guarded) -> Task[Translation]:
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
                piece = (yield from alone._whole(Guarded("", core, "", []))) or piece
            pieces.append(piece.between(gap[:start], gap[start + len(core) :] + kept))
        return join(pieces).flagged("pieced")

    def _search(
        self, hidden: StandIns, options: SearchOptions, bare: bool = False, again: bool = False
    ) -> Task[list[Translation]]:
        """The n-best list, less any output that lost a stand-in."""
        vocabulary = self.tools.vocabulary
        source = hidden.text if bare else self.tools.guard.for_model(hidden.text)
        prefix = hidden.hide(self.prefix).rstrip()
        forced = vocabulary.encode_target(prefix) if prefix else []
        given = vocabulary.encode_source(source)
        required = [vocabulary.encode_target(due) for cue, due in self.required if cue in source]
        found: list[Hypothesis] = yield self.tools.planner.job(
            given,
            options,
            prefix=forced,
            avoid=[vocabulary.unknown] if again and vocabulary.unknown is not None else [],
            seed=self.seed,
            context=self.context,
            bonuses=self.bonuses,
            required=[phrase for phrase in required if vocabulary.unknown not in phrase],
            joiners=self.tools.speller.joiners if required else (),
        )
        translations = []
        for hypothesis in found[: options.nbest]:
            likings = (
                [] if bare else (yield from self.tools.speller.likings(given, hypothesis.tokens))
            )
            text, lacking = self._spell(hypothesis.tokens, prefix, forced, likings)
            if (restored := hidden.restore(text)) is not None:
                faults = {
                    "unknown_token": lacking,
                    "cut_off": hypothesis.stop == "limit",
                    "unproven": hypothesis.proven is False,
                }
                translations.append(
                    Translation(restored, hypothesis.log_prob, hypothesis.score).flagged(
                        *check(hidden.without(source), hidden.without(text)),
                        *(flag for flag, present in faults.items() if present),
                    )
                )
        return translations

    def _spell(
        self, tokens: tuple[int, ...], prefix: str, forced: list[int], likings: Likings
    ) -> tuple[str, bool]:
        if not forced:
            return self.tools.speller.spell(tokens, likings)
        # The prefix stays as it was typed, even where the model cannot spell it.
        rest = tokens[len(forced) :]
        passed = sum(token == self.tools.vocabulary.unknown for token in forced)
        text, lacking = self.tools.speller.spell(rest, likings[passed:])
        decode = self.tools.vocabulary.decode
        spaced = decode(tokens)[len(decode(forced)) :].startswith(" ")
        return prefix + " " * spaced + text, lacking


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
    unread = Guarded("", text, "", find_spans(text)).has_words
    return Translation(text, flags=("untranslated",) if unread else ())


def _listed(translations: list[Translation]) -> Translation:
    return replace(translations[0], alternatives=tuple(translations[1:]))


def harm(translation: Translation) -> int:
    return sum(_HARM.get(flag, 0) for flag in translation.flags)

"""The checks of meaning: dropped and invented clauses, negations, and numbers that changed places.

They read how a multilingual encoder matches the subwords of the two texts.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from unabridged.quality import signals
from unabridged.quality.checks import is_looping
from unabridged.quality.encoder import Encoder
from unabridged.quality.facts.negation import negations
from unabridged.quality.facts.pairing import shared_numbers
from unabridged.quality.finding import Finding, Languages, Meaning
from unabridged.quality.language import is_foreign
from unabridged.quality.matching import MatchedPair, MatchedText, match_pairs
from unabridged.quality.weights import Floats, Weights, sigmoid
from unabridged.text.words import Span

# A chance that needs no other evidence, in a translation of so many subwords.
_SURELY_DETACHED, _ENOUGH_SUBWORDS = 0.9, 8
# The thresholds for an addition are strict, so it counts for these log-odds that the subwords'
# own detector finds one too.
_AGREEMENT = 0.5
# Each two numbers of a text are compared, so a table of them is not.
_MOST_NUMBERS = 12
# Subwords on either side of a number that say what it counts.
_NEIGHBOURS = 4
# How much better the word closest to a negation must suit some other word.
_LOST_NEGATION, _ADDED_NEGATION = {"small": 0.09, "labse": 0.03}, 0.13
# Translators often turn "rarely" into "not often". So an added negation counts only where the
# sentences' cosine falls below this too.
_OPPOSED = 0.62
# In these, sound sentences often have a negation where their English has none. So one that
# is lost counts only at this higher margin, or under this cosine.
_FOND_OF_NEGATION = ("ar", "ja", "ko", "ru", "th", "uk", "zh")
_SURELY_LOST, _APART = 0.35, 0.72


def check_meaning(
    encoder: Encoder, pairs: Iterable[tuple[str, str]], languages: Languages
) -> Iterator[Meaning | None]:
    """For each source and translation in turn. None where either has no words."""
    weights = Weights.shipped(encoder.kind.name)
    for match in match_pairs(encoder, pairs):
        yield Meaning(match.cosine, findings(match, weights, languages)) if match else None


def findings(match: MatchedPair, weights: Weights, languages: Languages) -> list[Finding]:
    source, target = match.source, match.target
    omitted = _unmatched(match, weights, languages, added=False)
    unsupported = _unmatched(match.reversed(), weights, languages, added=True)
    found = [Finding("omission", span) for span in omitted]
    found += [Finding("addition", None, span) for span in unsupported]
    whole = (0, len(source.text)), (0, len(target.text))
    if _is_detached(match, weights):
        found.append(Finding("hallucination", *whole))
    elif not match.copied:
        found += _changed_negations(match, weights.encoder, languages)
        found += _swapped_numbers(match, languages)
    if languages[1] and not match.copied and is_foreign(source.text, target.text, languages[1]):
        found.append(Finding("wrong_language", *whole))
    return found


def clause_odds(match: MatchedPair, weights: Weights) -> tuple[float, Floats]:
    """The log-odds that the target lacks a clause, and each source subword's chance to be in it."""
    assert weights.clauses
    odds, rows, pair = signals.for_clause_subwords(match, weights.unmatched)
    clauses = weights.clauses
    chances = sigmoid(odds + clauses.subword(rows) if clauses.subword else odds)
    whole = clauses.whole(signals.for_detectors(match)) if clauses.whole else 0
    return float(clauses.line(signals.for_clause_line(chances, pair)) + whole), chances


def _unmatched(
    match: MatchedPair, weights: Weights, languages: Languages, added: bool
) -> list[Span]:
    """The clauses of the pair's first text that its second lacks."""
    chances = weights.unmatched.chance(match.source.signals)
    evidence = signals.ADDITION_EVIDENCE if added else signals.OMISSION_EVIDENCE
    spans = signals.runs(match.source, chances, evidence)
    thresholds = weights.clauses and (
        weights.clauses.addition if added else weights.clauses.omission
    )
    if not thresholds:
        return spans
    pair = "-".join(language.code if language else "" for language in languages)
    odds, corrected = clause_odds(match, weights)
    if odds + _AGREEMENT * bool(added and spans) <= thresholds.get(pair, thresholds["any"]):
        return []
    return spans or [signals.best_run(match.source, corrected)]


def _is_detached(match: MatchedPair, weights: Weights) -> bool:
    chance = float(weights.hallucination.chance(signals.for_detectors(match)))
    if chance <= 0.5:
        return False
    added = weights.unmatched.chance(match.target.signals)
    unsupported = signals.runs(match.target, added, signals.ADDITION_EVIDENCE)
    sure = chance > _SURELY_DETACHED and len(added) > _ENOUGH_SUBWORDS
    return bool(unsupported) or sure or is_looping(match.source.text, match.target.text)


def _changed_negations(match: MatchedPair, encoder: str, languages: Languages) -> Iterator[Finding]:
    """Where only one text has any, those whose closest word in the other belongs to another.

    A word such as "unable" or "lack" can carry a negation too, and is then left for it.
    """
    in_source, in_target = negations(match.source.text, match.target.text, languages)

    def outbid(side: MatchedText, span: Span) -> float:
        return float(side.outbid[side.inside(span)].max(initial=0))

    idiomatic = languages[0] and languages[0].code in _FOND_OF_NEGATION and match.cosine > _APART
    for span in () if in_target else in_source:
        if outbid(match.source, span) > (_SURELY_LOST if idiomatic else _LOST_NEGATION[encoder]):
            yield Finding("negation_changed", span)
    for span in () if in_source or match.cosine > _OPPOSED else in_target:
        if outbid(match.target, span) > _ADDED_NEGATION:
            yield Finding("negation_changed", None, span)


def _swapped_numbers(match: MatchedPair, languages: Languages) -> Iterator[Finding]:
    """Two numbers that changed their order, while the words around each did not go with it."""
    numbers = shared_numbers(match.source.text, match.target.text, languages)
    for first, second in combinations(numbers if len(numbers) <= _MOST_NUMBERS else (), 2):
        if first[1] < second[1] or all(_keeps_next_word(match, *one) for one in (first, second)):
            continue
        if _swap_evidence(match, first, second) > 0:
            yield from (Finding("number_changed", *number) for number in (first, second))


def _keeps_next_word(match: MatchedPair, in_source: Span, in_target: Span) -> bool:
    """As "3 cats" does in "3 Katzen", wherever that stands."""
    word, other = match.source.inside(in_source).stop, match.target.inside(in_target).stop
    if word == len(match.source.spans) or not match.source.in_word[word]:
        return False
    return bool(0 <= match.source.partners[word] - other <= 1)


def _swap_evidence(
    match: MatchedPair, first: tuple[Span, Span], second: tuple[Span, Span]
) -> float:
    """For the one of two numbers that has less: how far its neighbours side with the other."""
    return min(
        _pull(match.source, match.target, own[0], own[1], other[1], other[0])
        + _pull(match.target, match.source, own[1], own[0], other[0], other[1])
        for own, other in ((first, second), (second, first))
    )


def _pull(
    text: MatchedText, other: MatchedText, number: Span, same: Span, rival: Span, apart: Span
) -> float:
    """Whether the partners of a number's neighbours lie by its rival (+), or by itself (-)."""
    places, partners = np.arange(len(text.spans)), text.partners
    away, from_apart = (_distances(places, text.inside(span)) for span in (number, apart))
    to_same, to_rival = (_distances(partners, other.inside(span)) for span in (same, rival))
    counted = (away > 0) & (away <= _NEIGHBOURS) & (away < from_apart) & (text.in_word > 0)
    counted &= (to_same > 0) & (to_rival > 0) & (np.minimum(to_same, to_rival) <= 2 * _NEIGHBOURS)
    votes = np.sign(to_same - to_rival) * text.similarity / np.sqrt(np.maximum(away, 1))
    return float(votes[counted].sum())


def _distances(places: np.ndarray, run: slice) -> np.ndarray:
    return np.asarray(np.maximum(np.maximum(run.start - places, places - run.stop + 1), 0))

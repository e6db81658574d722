"""Parsing one number, in figures or words or both, as a reader of its language would."""

import unicodedata
from dataclasses import dataclass
from decimal import Decimal

import regex

from unabridged.quality.facts.lexicon import Lexicon
from unabridged.quality.facts.numerals import Numeral
from unabridged.quality.facts.phrases import Text

_FIGURE = regex.compile(
    r"""(?<whole> [1-9]\d{0,2} (?<mark>[ ',.]) \d{3} (?:\g<mark>\d{3})*+ (?!\d)   # 1,250,000
                | [1-9]\d? (?:,\d\d)+ (?<mark>,) \d{3} (?!\d) )                    # 12,50,000
        (?: (?!\g<mark>) [.,] (?<part>\d++) )?
      | (?<whole>\d++) (?: (?<!\d[.,]\d+) [.,] (?<part>\d++) (?![.,]\d) )?         # not of 3.2.1
    """,
    regex.VERBOSE,
)
_KOREAN = regex.compile(r"\p{Hangul}")
_FRACTION = regex.compile(r" ?([¼½¾])")


@dataclass(frozen=True)
class Number:
    end: int
    values: tuple[Decimal, ...]
    """What it may mean, the likeliest first."""
    spelled: bool = False
    scale: int = 1
    """What its last word multiplied it by."""
    vague: bool = False
    """An ordinal, or a scale with no number before it, as in "millions"."""


def number_at(text: Text, start: int, lexicon: Lexicon) -> Number | None:
    first = _term(text, start, lexicon)
    if first is None:
        return None
    if first.spelled and not text.breaks_at(start):
        return None
    best = first if not first.spelled or _ends_a_word(text, first.end) else None
    # The terms so far, which add up. A scale multiplies all those that are smaller than itself.
    terms, end, place = [first.values[0]], first.end, _place(first)
    vague = first.vague
    while first.scale > 1 or not first.vague:
        scale = _scale(text, end, lexicon, first.spelled)
        if scale and (terms[-1] < scale[1].value or place == 1):
            end, (size, kind) = scale
            smaller = [term for term in terms if term < size] or terms[-1:]
            terms = [*terms[: len(terms) - len(smaller)], sum(smaller, Decimal()) * size]
            values: tuple[Decimal, ...] = (sum(terms, Decimal()),)
            if best is first and len(terms) == 1:
                values = tuple(value * size for value in first.values)
                # "5m" may be metres.
                values += first.values if kind == "short scale" and end - first.end < 3 else ()
            place, number = size, Number(end, values, first.spelled, size, vague)
        elif place >= 100 and (term := _addend(text, end, lexicon, place, first.spelled)):
            terms.append(term.values[0])
            end, place, vague = term.end, _place(term), False
            number = Number(end, (sum(terms, Decimal()),), first.spelled)
        else:
            break
        if _ends_a_word(text, end):
            best = number
    return best


def _ends_a_word(text: Text, place: int) -> bool:
    return not text.ending(place) and text.breaks_at(place)


def _term(text: Text, start: int, lexicon: Lexicon) -> Number | None:
    """A figure, a word for a number under a thousand, or a scale that stands alone."""
    if figure := _FIGURE.match(text.lower, start):
        values = _values(figure, lexicon)
        if fraction := _FRACTION.match(text.lower, figure.end()):
            return Number(fraction.end(), (values[0] + Decimal(unicodedata.numeric(fraction[1])),))
        return Number(figure.end(), values)
    found = [
        (end, numeral.kind == "cardinal", numeral)
        for phrases in (lexicon.numerals.words, lexicon.numerals.scales)
        for end in phrases.ends(text, start)
        for numeral in phrases.meanings(text.lower[start:end])
        if numeral.kind != "short scale"
    ]
    if not found:
        return None
    end, plain, (value, kind) = max(found)
    return Number(end, (Decimal(value),), True, value if kind == "scale" else 1, not plain)


def _values(figure: regex.Match, lexicon: Lexicon) -> tuple[Decimal, ...]:
    """Only a form such as 1,250 depends on the language. Any other can mean but one thing."""
    whole, mark = figure["whole"], figure["mark"]
    value = Decimal(f"{whole.replace(mark or ' ', '')}.{figure['part'] or ''}")
    if mark not in (",", ".") or figure["part"] or whole.count(mark) > 1:
        return (value,)
    decimal = Decimal(whole.replace(mark, "."))
    if (mark in lexicon.decimal_marks) != (mark in lexicon.group_marks):
        return (decimal,) if mark in lexicon.decimal_marks else (value,)
    return (value,) if whole.endswith("00") else (value, decimal)


def _scale(text: Text, end: int, lexicon: Lexicon, spelled: bool) -> tuple[int, Numeral] | None:
    scales = lexicon.numerals.scales
    start = end + text.lower.startswith((" ", "-"), end)
    if hit := scales.word_at(text, start):
        numeral = max(hit.meanings, key=lambda one: one.kind == "scale")
        # Apart from its figure, one letter is a scale only in its own case: "5 M" but not "5 m".
        doubtful = spelled or (hit.end - start == 1 and start > end and not hit.same_case)
        # With an ending, "cent" could be "centre".
        if numeral.kind == "scale" and (not hit.inflected or hit.end - start > 6):
            return hit.end, numeral
        if numeral.kind == "short scale" and not (doubtful or hit.inflected):
            return hit.end, numeral
    # Inside a word such as "zweitausendzehn".
    for stop in scales.ends(text, start) if spelled and start == end else ():
        for numeral in scales.meanings(text.lower[start:stop]):
            if numeral.kind == "scale":
                return stop, numeral
    return None


def _addend(text: Text, end: int, lexicon: Lexicon, place: int, spelled: bool) -> Number | None:
    start = end + text.lower.startswith((" ", "-"), end)
    joiner = next(
        (one for one in lexicon.numerals.joiners if text.lower.startswith(one, start)), ""
    )
    after = start + len(joiner)
    for begin in (after + text.lower.startswith(" ", after), start):
        term = _term(text, begin, lexicon)
        if term is None or (term.vague and term.scale == 1) or not 0 < term.values[0] < place:
            continue
        scale = _scale(text, term.end, lexicon, term.spelled)
        # "1 million 200 thousand" and "2万5000" are one number; "1 million 20-year-olds" is two.
        smaller = scale is not None and scale[1].value < place
        # Korean puts a space there.
        joined = begin == end or (begin == start and bool(_KOREAN.match(text.lower, end - 1)))
        if (term.spelled and spelled) or joined or (begin == start and smaller):
            return term
    return None


def _place(term: Number) -> int:
    """What a term that is added to this one must be under."""
    return 100 if term.spelled and term.scale == 1 and term.values[0] >= 100 else term.scale

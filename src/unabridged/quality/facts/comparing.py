"""Pairing the facts of a text with those of its translation, and finding those that changed.

A text is read strictly, but a fact that seems lost is looked for leniently: in any inflection,
inside a compound, or converted to another unit.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product

import regex

from unabridged.quality.facts.lexicon import Kind, Lexicon, lexicon
from unabridged.quality.facts.phrases import Text, mentions
from unabridged.quality.facts.reading import Fact, Weight, on_the_clock, read
from unabridged.quality.facts.units import convert, dimension
from unabridged.quality.finding import Finding, Languages
from unabridged.text.languages import Language
from unabridged.text.words import Span

# With more unpaired facts than this, the texts differ whatever a lenient look would find.
_MOST_LOOKED_FOR = 60
# Languages write these as words or figures as they please.
_LARGEST_SPELLED = 12
_ROUNDING = 0.07
# As a share of its text: how far a faint number may be from the one that it replaced.
_SAME_PLACE = 0.1
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_SHORT_DATE = regex.compile(r"(?<![\d./])(\d\d?)[./](\d\d?|\d{4})(?![./]?\d)")


@dataclass(frozen=True, eq=False)
class Stated:
    """One text and its facts."""

    text: Text
    lexicon: Lexicon
    facts: list[Fact]

    @classmethod
    def of(cls, text: str, language: Language | None) -> "Stated":
        normal, known = Text(text), lexicon(language)
        return cls(normal, known, read(normal, known))

    def span(self, fact: Fact | None) -> Span | None:
        return self.text.original(fact.span) if fact else None

    def written(self, fact: Fact) -> str:
        return self.text.lower[slice(*fact.span)]

    def place(self, fact: Fact) -> float:
        return fact.span[0] / len(self.text.lower)

    def without(self, kind: Kind) -> str:
        """The text with those facts blanked, or "six" would be found in "sixteen"."""
        letters = list(self.text.lower)
        for fact in self.facts:
            if fact.kind == kind and fact.weight:
                letters[slice(*fact.span)] = " " * (fact.span[1] - fact.span[0])
        return "".join(letters)

    @cached_property
    def values(self) -> set[tuple[Kind, Decimal]]:
        return {(fact.kind, value) for fact in self.facts for value in fact.values}


def changed_facts(
    source_text: str, translation: str, languages: Languages = (None, None)
) -> list[Finding]:
    """Each fact that was lost, made up or changed. A right conversion is none of these."""
    source, target = Stated.of(source_text, languages[0]), Stated.of(translation, languages[1])
    if not source.facts and not target.facts:
        return []
    pairs, lost, added = pair_facts(source.facts, target.facts)
    faults = [*_disagreements(pairs, source, target), *_unpaired(lost, added, source, target)]
    found = (Finding(flag, source.span(one), target.span(other)) for flag, one, other in faults)
    return list(dict.fromkeys(found))


FactPair = tuple[Fact, Fact]
Fault = tuple[str, Fact | None, Fact | None]


def pair_facts(
    source: list[Fact], target: list[Fact]
) -> tuple[list[FactPair], list[Fact], list[Fact]]:
    """Facts of equal value, one to one, and what is left of each side.

    Where a value comes twice, those with the same unit are paired first.
    """
    pairs: list[FactPair] = []
    taken: set[Fact] = set()
    for strictness in (2, 1, 0):
        waiting: dict[object, deque[Fact]] = defaultdict(deque)
        for fact in target:
            for key in _keys(fact, strictness):
                waiting[key].append(fact)
        for fact in sorted(source, key=lambda fact: -fact.weight):
            for key in _keys(fact, strictness):
                while waiting[key] and fact not in taken:
                    if (other := waiting[key].popleft()) not in taken:
                        taken |= {fact, other}
                        pairs.append((fact, other))
    lost, added = ([fact for fact in side if fact not in taken] for side in (source, target))
    return pairs, lost, added


def _keys(fact: Fact, strictness: int) -> list[object]:
    if strictness and not fact.weight:
        return []
    if strictness < 2:
        return [(fact.kind, value) for value in fact.values]
    value = fact.values[0] if fact.time is None else fact.time
    return [(fact.kind, value, fact.negative, unit) for unit in sorted(fact.units) or [""]]


def _disagreements(pairs: list[FactPair], source: Stated, target: Stated) -> Iterator[Fault]:
    """Equal numbers may still differ in sign, unit or half of the day."""
    # A unit that left one number and came to another: "2 pills every 8 hours", turned round.
    left = {unit for one, other in pairs if not other.units for unit in one.units}
    came = {unit for one, other in pairs if not one.units for unit in other.units}
    lenient = len(pairs) <= _MOST_LOOKED_FOR
    for one, other in pairs:
        if one.kind != "number" or one.vague or other.vague or not (one.weight or other.weight):
            continue
        if one.negative != other.negative:
            plain = target if one.negative else source
            numerals = plain.lexicon.numerals
            if not (lenient and mentions(plain.text.lower, numerals.minus | numerals.spell(0))):
                yield "number_changed", one, other
        elif _other_time(one, other, target) or _other_time(other, one, None):
            yield "date_changed", one, other
        elif one.units & other.units or one.is_time or other.is_time or other.in_date:
            continue
        elif one.units and other.units:
            if _other_unit(one, other):
                yield "unit_changed", one, other
        elif one.units & came and one.unit_is_sure and one.weight and other.weight:
            if one.units & left:
                yield "number_changed", one, other
        elif one.unit_is_sure and lenient and _lost_unit(one, source.written(one), target):
            yield "unit_changed", one, other


def _other_time(one: Fact, other: Fact, target: Stated | None) -> bool:
    if one.time is None or not (one.is_time or other.is_time):
        return False
    if other.time is not None:
        return one.time != other.time
    if target is None or one.time in other.values:
        return False
    periods = target.lexicon.periods
    agreeing = [name for name in periods if on_the_clock(one.values[0], periods[name]) == one.time]
    return bool(periods) and not mentions(target.text.lower[:2000], agreeing)


def _other_unit(one: Fact, other: Fact) -> bool:
    value = float(one.values[0])
    if any(convert(value, *units) == value for units in product(one.units, other.units)):
        return False
    alike = set(map(dimension, one.units)) & set(map(dimension, other.units))
    return bool(alike) or (one.unit_is_sure and other.unit_is_sure)


def _lost_unit(one: Fact, written: str, target: Stated) -> bool:
    # Ages and dates drop their "years" and "days" in many languages.
    if not target.lexicon.locale or any(dimension(unit) == "duration" for unit in one.units):
        return False
    names = {name for unit in one.units for name in target.lexicon.units.names[unit]}
    if "concentr-percent" in one.units:
        names |= {word[-1] for word in target.lexicon.numerals.spell(100) if word > "\u4e00"}
    # Of the dollars of twenty countries, only the word that they share. Or the source's own word.
    nouns = {name for name in names if " " not in name}
    return not mentions(target.text.lower, nouns | {written.strip("0123456789,. ")})


def _unpaired(
    lost: list[Fact], added: list[Fact], source: Stated, target: Stated
) -> Iterator[Fault]:
    if len(lost) + len(added) <= _MOST_LOOKED_FOR:
        lost, added = (
            [fact for fact in own if not _is_implied(fact, here, there, others)]
            for own, here, there, others in (
                (lost, source, target, added),
                (added, target, source, lost),
            )
        )
    else:
        lost, added = (
            [fact for fact in own if fact.weight == Weight.FIRM] for own in (lost, added)
        )
        yield from ((_flag(fact), fact, None) for fact in lost if not _repeats(fact, target))
        yield from ((_flag(fact), None, fact) for fact in added if not _repeats(fact, source))
        return
    for one in sorted(lost, key=lambda fact: -fact.weight):
        rivals = [other for other in added if _replaces(one, other, source, target)]
        if rivals:
            other = min(
                rivals, key=lambda it: (-it.weight, abs(source.place(one) - target.place(it)))
            )
            added.remove(other)
            yield _flag(one, other), one, other
        elif _is_missed(one, source, target, in_source=True):
            yield _flag(one), one, None
    for other in added:
        if _is_missed(other, target, source, in_source=False):
            yield _flag(other), None, other


def _flag(*facts: Fact) -> str:
    dated = any(fact.kind != "number" or fact.in_date or fact.is_time for fact in facts)
    return "date_changed" if dated else "number_changed"


def _repeats(fact: Fact, there: Stated) -> bool:
    return any((fact.kind, value) in there.values for value in fact.values)


def _replaces(one: Fact, other: Fact, source: Stated, target: Stated) -> bool:
    if one.kind != other.kind or not (one.weight or other.weight):
        return False
    weights = [
        Weight.FAINT if _repeats(fact, there) else fact.weight
        for fact, there in ((one, target), (other, source))
    ]
    if all(weights):
        return True
    faint = one if weights[1] else other
    close = abs(source.place(one) - target.place(other)) < _SAME_PLACE
    could_be = faint.weight or faint.kind != "number" or (faint.values[0] < 2 and not faint.vague)
    return any(weights) and bool(one.units & other.units or (close and could_be))


def _is_missed(fact: Fact, here: Stated, there: Stated, in_source: bool) -> bool:
    """Whether a fact with nothing in its place is a fault by itself."""
    if _repeats(fact, there) or not fact.weight or fact.vague:
        return False
    if fact.kind != "number":
        return fact.weight == Weight.FIRM and there.lexicon.locale is not None
    value = fact.values[0]
    # Midnight and noon; and Chinese names the century before a decade.
    if (fact.is_time and value in (0, 12, 24)) or "duration-century" in fact.units:
        return False
    if not there.lexicon.numerals.known:
        return not fact.spelled and (value > _LARGEST_SPELLED or value % 1 != 0)
    if fact.spelled:
        return value > (2 if in_source and here.lexicon.spaced else _LARGEST_SPELLED)
    if value == 2:  # both, twice, a pair
        return in_source and here.lexicon.spaced and not there.lexicon.has_dual
    return value not in (0, 1)


def _is_implied(fact: Fact, here: Stated, there: Stated, unpaired: list[Fact]) -> bool:
    """Whether the other text says it in a way that the strict reading passed over."""
    if not fact.weight:
        return False
    if _in_short_date(fact, here, there):
        return True
    value, known = fact.values[0], there.lexicon
    written = here.written(fact)
    if fact.kind != "number":
        names = known.calendar_names[fact.kind, int(value)]
        full = [name for name in names if len(name) > 3 or not name.isascii()] or [*names]
        # A title such as "Sunday Times" stays as it is.
        return mentions(there.without(fact.kind), [written, *full] if fact.spelled else full)
    if any(_is_converted(fact, other) for other in there.facts if other.kind == "number"):
        return True
    if any(_is_shortened(fact, other) or _is_shortened(other, fact) for other in unpaired):
        return True
    if _repeats(fact, there) or value > 10**15:
        return False
    if _is_one_of_a_unit(fact, there) or value in _roman_numbers(there.text.cased):
        return True
    if value % 1:
        return False
    names = known.numerals.spell(int(value)) | ({written} if fact.spelled else set())
    return mentions(there.without("number"), names)


def _is_one_of_a_unit(fact: Fact, there: Stated) -> bool:
    """10 years for "a decade", and 1.6 km for "a mile"."""
    return any(
        mentions(there.without("number"), [name for name in names if len(name) > 3])
        for unit in fact.units
        if dimension(unit) != "currency"
        for other, names in there.lexicon.units.names.items()
        if _is_near(convert(float(fact.values[0]), unit, other), 1)
    )


def _roman_numbers(text: str) -> list[int]:
    return [
        10 * len(tens) + _ROMAN_UNITS.index(units)
        for tens, units in regex.findall(r"\b(?=[IVX]{2})(X{0,3})(IX|IV|V?I{0,3})(?![A-Z])", text)
    ]


def _in_short_date(fact: Fact, here: Stated, there: Stated) -> bool:
    """Such as 5.3. or 3/5, which is taken for a date only because the other text has that date."""
    if fact.kind == "month" or fact.in_date:
        return any(fact.values[0] in parts for _, parts in _short_dates(there, here))
    return any(start <= fact.span[0] < end for (start, end), _ in _short_dates(here, there))


def _short_dates(here: Stated, there: Stated) -> Iterator[tuple[Span, list[Decimal]]]:
    for found in _SHORT_DATE.finditer(here.text.lower):
        parts = [Decimal(part) for part in found.groups()]
        if any({("month", a), ("number", b)} <= there.values for a, b in (parts, parts[::-1])):
            yield found.span(), parts


def _is_converted(one: Fact, other: Fact) -> bool:
    # Only "degrees" may be another unit under the same name.
    same = one.units & other.units and "temperature-generic" not in one.units | other.units
    if same or max(one.values[0], other.values[0]) > 10**18:
        return False
    for (first, unit), (second, other_unit) in product(_amounts(one), _amounts(other)):
        if unit == other_unit or "generic" in unit + other_unit:
            continue
        if dimension(unit) == dimension(other_unit) == "currency":
            return first != second  # at a rate that cannot be checked
        if _is_rounded(convert(first, unit, other_unit), second):
            return True
        if _is_rounded(convert(second, other_unit, unit), first):
            return True
    return False


def _amounts(fact: Fact) -> list[tuple[float, str]]:
    values = [float(fact.values[0]) * (-1 if fact.negative else 1), *filter(None, [fact.total])]
    return list(product(values, sorted(fact.units)))


def _is_near(exact: float | None, written: float) -> bool:
    return exact is not None and abs(exact - written) <= _ROUNDING * abs(exact)


def _is_rounded(exact: float | None, written: float) -> bool:
    return _is_near(exact, written) or (exact is not None and round(exact) == written > 1)


def _is_shortened(long: Fact, short: Fact) -> bool:
    """The 80s for the 1980s, 7 o'clock for 19:00, and "two and a half" read as far as "two"."""
    one, other = long.values[0], short.values[0]
    if short.kind != "number" or long.kind != "number" or one > 2100:
        return False
    if one >= 1800:
        return other == one % 100
    on_a_clock = long.is_time or short.is_time or "duration-hour" in long.units - short.units
    if on_a_clock and long.time is None and short.time is None and one - other == 12:
        return True
    if long.is_time and one % 1 and short.spelled:  # half past seven, a quarter to eight
        return abs(one - other) % 12 < 1 or abs(one - other) % 12 > 11
    return short.spelled and one - other == Decimal("0.5")

"""Lenient matching, for a fact that seems lost: converted, shortened, inflected or compounded."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product

import regex

from unabridged.quality.facts.fact import Fact
from unabridged.quality.facts.pairing import Stated
from unabridged.quality.facts.phrases import mentions
from unabridged.quality.facts.units import convert, dimension
from unabridged.text.words import Span

_ROUNDING = 0.07
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_SHORT_DATE = regex.compile(r"(?<![\d./])(\d\d?)[./](\d\d?|\d{4})(?![./]?\d)")


def has_equivalent(fact: Fact, here: Stated, there: Stated, unpaired: list[Fact]) -> bool:
    """Whether the other text has it converted, or in a shorter or longer form."""
    if not fact.weight:
        return False
    if _in_short_date(fact, here, there):
        return True
    # Beside "30 m", the "100 ft" of the source does not excuse "104 ft".
    rivalled = any(other.weight and other.units & fact.units for other in unpaired)
    others = unpaired if rivalled else there.facts
    return any(_is_converted(fact, other) for other in others) or any(
        _is_shortened(fact, other) or _is_shortened(other, fact) for other in unpaired
    )


def is_mentioned(fact: Fact, here: Stated, there: Stated) -> bool:
    """Whether the other text seems to have it, in a form that the strict reading passed over."""
    if not fact.weight or there.states(fact):
        return True
    value, known = fact.values[0], there.lexicon
    # A title such as "Sunday Times" stays as it is.
    written = here.written(fact)
    names = {written} if fact.spelled and (len(written) > 3 or fact.kind == "number") else set()
    if fact.kind != "number":
        own = known.calendar_names[fact.kind, int(value)]
        names |= {name for name in own if len(name) > 3 or not name.isascii()} or own
    elif value > 10**15:
        return False
    elif _is_one_of_a_unit(fact, there) or value in _roman_numbers(there.text.cased):
        return True
    elif value % 1 == 0:
        names |= known.numerals.spell(int(value))
    return mentions(there.without(fact.kind), names)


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

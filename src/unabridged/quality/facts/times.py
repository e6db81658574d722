"""Reading dates and times of day."""

from decimal import Decimal

import regex

from unabridged.quality.facts.fact import Fact, Weight
from unabridged.quality.facts.lexicon import AM, PM, Hours, Kind, Lexicon
from unabridged.quality.facts.phrases import Text

_DATE = regex.compile(r"(?<!\d[./-])(\d{4}|\d\d?)([./-]|\. )(\d\d?)\2(\d{4}|\d\d?)(?![./-]?\d)")
_MERIDIEM = regex.compile(r" ?(?i:([ap])(?:\. ?m\.?|m))(?!\p{L})")
_FAR_FROM_HOUR = regex.compile(r"[\d,;()，。]|\. ")
_PERIOD_REACH = 14


def on_the_clock(value: Decimal, period: Hours) -> Decimal:
    """Of a time and the one twelve hours from it, the one nearer to the period."""
    middle = Decimal(sum(period)) / 2

    def distance(time: Decimal) -> Decimal:
        return min(abs(time + Decimal("0.1") + days - middle) for days in (0, 24))

    return value % 24 if value >= 13 else min(value % 12, value % 12 + 12, key=distance)


def date_at(text: Text, start: int, lexicon: Lexicon) -> list[Fact]:
    """A date in figures, as its month, day and year."""
    found = _DATE.match(text.lower, start)
    if not found:
        return []
    first, second, third = found[1], found[3], found[4]
    if len(first) == 4:
        year, orders = first, [(second, third)]
    elif len(third) == 4 or (len(third) == 2 and found[2] in "./"):
        year, orders = third, [(first, second), (second, first)]
    else:
        return []
    orders = [(month, day) for month, day in orders if 0 < int(month) < 13 and 0 < int(day) < 32]
    if len(orders) == 2 and lexicon.month_first is not None:
        orders = orders[:1] if lexicon.month_first and found[2] != "." else orders[1:]
    months, days = ([Decimal(order[part]) for order in orders] for part in (0, 1))
    parts: list[tuple[Kind, list[Decimal]]]
    parts = [("month", months), ("number", days), ("number", years(Decimal(year), lexicon))]
    return [Fact(kind, found.span(), own, Weight.FIRM, in_date=True) for kind, own in parts if days]


def years(year: Decimal, lexicon: Lexicon) -> list[Decimal]:
    return [year, year + 1900, year + 2000] if year < 100 else [year, year - lexicon.era]


def calendar_name_at(text: Text, start: int, lexicon: Lexicon, least_end: int) -> Fact | None:
    hit = lexicon.calendar.word_at(text, start, compounds=True)
    if hit is None or hit.end <= least_end or hit.end - start < 2:
        return None
    kind, value, short = min(hit.meanings, key=lambda name: (name.abbreviated, name.kind))
    written = text.cased[start : hit.end]
    # "may" is no month, and "so" no Sunday.
    if not hit.same_case and written.islower() and (short or len(written) < 6):
        return None
    doubtful = short and (hit.inflected or len(written) < 3 or not hit.same_case)
    # Romanian "luni" is Monday or months, and "mai" is May or more.
    doubtful |= kind == "weekday" and bool(lexicon.units.after.meanings(written))
    doubtful |= written.islower() and (short or len(written) < 4)
    if doubtful or not (text.breaks_at(start) and text.breaks_at(hit.end)):
        weight = Weight.FAINT
    elif kind == "weekday" and not (short or hit.inflected):
        weight = Weight.FIRM
    else:
        weight = Weight.SOFT
    return Fact(kind, (start, hit.end), [Decimal(value)], weight, spelled=not hit.inflected)


def add_period(fact: Fact, text: Text, lexicon: Lexicon) -> None:
    start, end = fact.span
    fact.is_time |= text.lower[end : end + 12].lstrip().startswith(tuple(lexicon.clock_words))
    period = None
    meridiem = _MERIDIEM.match(text.cased, end)
    # To a German, "am" is a preposition.
    if meridiem and not (meridiem[0] == " am" and lexicon.clock_words):
        fact.span, fact.is_time = (start, meridiem.end()), True
        period = AM if meridiem[1] in "aA" else PM
    elif fact.is_time or fact.weight > Weight.FAINT:
        reach = max(0, start - 2 * _PERIOD_REACH), end + 3 * _PERIOD_REACH
        gaps = [
            (text.lower[end : found.start()] or text.lower[found.end() : start], found)
            for found in lexicon.period.finditer(text.lower, *reach)
        ]
        near = [
            (len(gap), lexicon.periods[found[0]])
            for gap, found in gaps
            if len(gap) <= (_PERIOD_REACH if found.start() >= end else 5 if fact.is_time else 1)
            and not _FAR_FROM_HOUR.search(gap)
        ]
        period = min(near)[1] if near else None
    if period:
        fact.time = on_the_clock(fact.values[0], period)
        fact.values.append(fact.time)

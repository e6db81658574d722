"""The facts that one text states: each number with its sign and unit, each date and each time."""

from decimal import Decimal
from itertools import pairwise, product

import regex

from unabridged.quality.facts.fact import Fact, Weight
from unabridged.quality.facts.figures import Number, number_at
from unabridged.quality.facts.lexicon import Lexicon
from unabridged.quality.facts.phrases import Hit, Text
from unabridged.quality.facts.times import add_period, calendar_name_at, date_at, years
from unabridged.quality.facts.units import Name, convert
from unabridged.text.words import DENSE

_START = regex.compile(rf"\d+|[{DENSE}]|(?<![\p{{L}}\p{{M}}])\p{{L}}|(?<=[{DENSE}])\p{{L}}")
_CLOCK = regex.compile(r"([01]?\d|2[0-4]):([0-5]\d)(?!\d)")
_HALF_PAST = regex.compile(r" ?[時时点點]半|시 ?반")
# Not a hyphen in a word, nor the dash of a range.
_MINUS = regex.compile(
    r'(?<=(?:^|[ :=~≈,、"\p{Lo}\p{M}\p{Pi}\p{Ps}])(?<!\d[%°\p{L}]{0,2} ?)[-–]\p{Sc}?|\p{Sc}-)'
)
# What may stand between the parts of a range or a date: a sign, or a short word.
_NEAR = regex.compile(r"(?:\p{L}{0,2}|-\p{L}{1,2})[ .,/–~〜-]{0,3}(?:\p{L}{1,3} )?")
_RANGE = regex.compile(r" ?(?:[–~〜-]|[\p{L}\p{M}]{1,4}| ) ?")
_LINK = regex.compile(r"\p{L}{1,2} ")
# Korean's numerals are also its commonest syllables, so only a lone word is taken for one.
_KOREAN_WORD = regex.compile(r"\p{Hangul}{3}|이|\p{Hangul}{2}(?! \p{Hangul}\b)")
_DECADE = regex.compile(r"(?<=0)'?s\b")
_LONGEST_BEFORE = 12


def read(text: Text, lexicon: Lexicon) -> list[Fact]:
    facts: list[Fact] = []
    numbers: list[Fact] = []
    done = 0
    for word in _START.finditer(text.lower):
        start = word.start()
        if start < done or not (word[0].isdecimal() or lexicon.may_begin(text.lower, start)):
            continue
        number = number_at(text, start, lexicon)
        if number and not number.spelled and (date := date_at(text, start, lexicon)):
            facts += date
        elif name := calendar_name_at(text, start, lexicon, number.end if number else start):
            facts.append(name)
        elif number:
            numbers.append(_number(text, start, number, lexicon))
            facts.append(numbers[-1])
        else:
            continue
        done = facts[-1].span[1]
    for first, second in pairwise(facts):
        _join(first, second, text.lower[first.span[1] : second.span[0]])
    for fact in numbers:
        _add_sign_and_unit(fact, text, lexicon)
    for first, second in reversed(list(pairwise(numbers))):
        if _RANGE.fullmatch(text.lower, first.span[1], max(first.span[1], second.span[0])):
            _share(first, second)
    return facts


def _number(text: Text, start: int, number: Number, lexicon: Lexicon) -> Fact:
    value = number.values[0]
    seldom_meant = value < 2 or (number.vague and (value < 3 or number.scale > 1))
    if number.spelled and (seldom_meant or _KOREAN_WORD.match(text.lower, start)):
        weight = Weight.FAINT
    else:
        weight = Weight.SOFT if number.spelled else Weight.FIRM
    fact = Fact("number", (start, number.end), [*number.values], weight, number.spelled)
    fact.figure, fact.scale, fact.vague = fact.span, number.scale, number.vague
    if clock := _CLOCK.match(text.lower, start):
        fact.span, fact.is_time = clock.span(), True
        fact.values = [Decimal(f"{clock[1]}.{clock[2]}")]
    elif number.scale > 1 and value == number.scale and number.spelled:
        fact.values += [value / 2, value * 3 / 2]  # half a million, and a million and a half
    elif lexicon.era and 2400 < value < 2700:
        fact.values = years(value, lexicon)
    if half := _HALF_PAST.match(text.lower, fact.span[1]):
        fact.span, fact.is_time, fact.values = (start, half.end()), True, [value + Decimal("0.3")]
    if fact.values[0] < 25 and not number.vague:
        add_period(fact, text, lexicon)
    return fact


def _join(first: Fact, second: Fact, gap: str) -> None:
    """What two neighbours say of each other."""
    if len(gap) > 8 or not _NEAR.fullmatch(gap):
        return
    kinds = first.kind, second.kind
    if kinds == ("number", "number"):
        one, other = first.values[0], second.values[0]
        two_digits = second.span[1] - second.span[0] == 2 and not second.spelled
        if first.in_date and other > 1000:
            second.in_date = True
        elif two_digits and one < 25 and other < 60:  # 19h30, 7点30分, or the score 21-19
            first.values += [hour + other / 100 for hour in first.values]
            second.values += first.values[len(first.values) // 2 :]
            first.time = first.time and first.time + other / 100
        elif two_digits and 1000 < one < 2200 and gap in ("-", "–", "/"):  # 2017-18
            second.values.append(one - one % 100 + other)
    elif "month" in kinds and "number" in kinds:
        month, number = (first, second) if first.kind == "month" else (second, first)
        if not number.spelled and (number.values[0] < 32 or 1000 < number.values[0] < 2700):
            number.in_date = True
            if month.spelled:
                month.weight = Weight.FIRM if month.weight else Weight.SOFT
    elif first.kind == "weekday" and (second.kind == "month" or not second.spelled):
        dated = first.weight and first.spelled and (second.kind == "month" or second.values[0] < 32)
        first.weight = Weight.FIRM if dated else max(first.weight, Weight.SOFT)


def _add_sign_and_unit(fact: Fact, text: Text, lexicon: Lexicon) -> None:
    start, end = fact.span
    if fact.is_time:
        return
    lead = text.lower[max(0, start - _LONGEST_BEFORE) : start].rstrip()
    word = next((one for one in lexicon.numerals.minus if lead.endswith(one)), "")
    fact.negative = bool(word) or (not fact.spelled and bool(_MINUS.match(text.lower, start)))
    if decade := _DECADE.match(text.lower, end):
        fact.vague = True
    if fact.in_date or decade:
        return
    begin = end + text.lower.startswith(".", end) * (fact.scale > 1)
    begin += text.lower.startswith((" ", "-"), begin)
    after = lexicon.units.after.word_at(text, begin)
    # "millones de dólares"
    if link := _LINK.match(text.lower, begin):
        linked = lexicon.units.after.word_at(text, link.end())
        if linked and linked.end - link.end() > 3 and (fact.scale > 1 or link[0] == "de "):
            after = linked if not after or after.end < linked.end else after
    backwards = Text(text.cased[max(0, start - _LONGEST_BEFORE) : start].rstrip("-")[::-1])
    before = lexicon.units.before.word_at(backwards, int(backwards.lower.startswith(" ")))
    # Chinese puts "per hour" before a speed, and "miles" after it.
    if before and _is_sign(before, backwards) and not (after and _is_speed(before)):
        start, hit = start - before.end, before
    elif after:
        end, hit = after.end, after
    else:
        hit = None
    if hit:
        fact.units = frozenset(name.unit for name in hit.meanings)
        fact.unit_is_sure = hit.same_case and not hit.inflected
        fact.unit_is_sure &= any(name.sure for name in hit.meanings)
    if fact.negative and text.lower[start - 1 : start] in ("-", "–"):
        start -= 1
    fact.span = start, end


def _is_sign(before: Hit[Name], backwards: Text) -> bool:
    """Whether a unit belongs to the number after it, and not to one before it as in "5 € 6 €"."""
    taken = backwards.lower[before.end :].lstrip()[:1].isdecimal() and backwards.lower[0] == " "
    return before.same_case and not before.inflected and not taken


def _is_speed(hit: Hit[Name]) -> bool:
    return any(name.unit.startswith("speed") for name in hit.meanings)


def _share(first: Fact, second: Fact) -> None:
    """In "2 to 3 million euros", the first number may have the scale and the unit too."""
    if "length-foot" in first.units and not second.units and second.values[0] < 12:  # 6-foot-6
        second.units = frozenset(["length-inch"])
    if max(first.values[0], second.values[0]) < 1000:  # 5 feet 6 inches, 1 hour and 30 minutes
        for unit, small in product(sorted(first.units - second.units), sorted(second.units)):
            part, one = (convert(float(value), small, unit) for value in (second.values[0], 1))
            if part and one and part < 1 and one < 1:
                total = float(first.values[0]) + part
                first.total, second.total = total, total / one
    if first.scale == 1 and second.scale > 1:
        first.values.append(first.values[0] * second.scale)
    if not first.units and not first.is_time and first.weight > Weight.FAINT:
        first.units, first.is_time = second.units, second.is_time and first.values[0] < 25

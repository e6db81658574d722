"""Localising facts: writing those of a source as the target language would, by CLDR's formats."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

import regex
from babel import Locale, dates, numbers, units

from unabridged.quality.facts.fact import Fact
from unabridged.quality.facts.lexicon import lexicon
from unabridged.quality.facts.pairing import Stated
from unabridged.text.languages import Language
from unabridged.text.words import Span

_LARGEST = 10**18
_SCALED_FROM = 10**6


def localised(
    text: str, wanted: Sequence[Span], source: Language, target: Language
) -> dict[Span, str]:
    """For each fact that lies in a wanted span, its place and its form in the target language."""
    stated, locale = Stated.of(text, source), lexicon(target).locale
    if locale is None:
        return {}
    by_span: dict[Span, list[Fact]] = {}
    for fact in stated.facts:
        by_span.setdefault(stated.text.original(fact.span), []).append(fact)
    written = {}
    for span in by_span.keys() & set(wanted):
        fact, *rest = by_span[span]
        if fact.vague or fact.values[0] > _LARGEST:
            continue
        if rest:
            written[span] = _date([fact, *rest], locale)
        elif fact.kind != "number":
            names = locale.months if fact.kind == "month" else locale.days
            written[span] = names["format"]["wide"][int(fact.values[0])]
        elif fact.is_time:
            written[span] = _time(fact, locale)
        elif amount := _amount(fact, text[slice(*span)], locale):
            written[span] = amount
        else:  # the model is left to translate the unit
            written[stated.text.original(fact.figure)] = _number(fact, abs(fact.values[0]), locale)
    return {span: form for span, form in sorted(written.items()) if form}


def _date(parts: list[Fact], locale: Locale) -> str:
    month, day, year = (int(part.values[0]) for part in parts)
    try:
        date = datetime.date(year, month, day)
    except ValueError:
        return ""
    return dates.format_date(date, "long" if year > 99 else "short", locale)


def _time(fact: Fact, locale: Locale) -> str:
    hour, minute = divmod(int(100 * (fact.time or 0)), 100)
    if fact.time is None or hour > 23 or minute > 59:
        return ""
    written = dates.format_time(datetime.time(hour, minute), "short", locale=locale)
    word = regex.fullmatch(r"H+\s'(.+)'", locale.datetime_skeletons["H"].pattern)
    return f"{written} {word[1]}" if word else written


def _amount(fact: Fact, original: str, locale: Locale) -> str:
    """With its currency sign or its unit, if there is no doubt which that is."""
    value = -fact.values[0] if fact.negative else fact.values[0]
    number = _number(fact, value, locale)
    if sign := regex.search(r"\p{Lu}{0,2}\p{Sc}", original):
        pattern = locale.currency_formats["standard"].pattern.split(";")[0]
        return str(regex.sub(r"[#0,.]+", lambda _: number, pattern)).replace("¤", sign[0])
    # "mph" is also read as miles, and "5 m" may be minutes.
    own = [unit for unit in fact.units if unit.startswith("speed")] or [*fact.units]
    if len(own) != 1 or own[0].startswith(("currency", "duration")):
        return ""
    length: Literal["long", "short"] = "long" if regex.search(r"\p{L}{4}", original) else "short"
    plain = numbers.format_decimal(value, locale=locale)
    return units.format_unit(value, own[0], length, locale=locale).replace(plain, number)


def _number(fact: Fact, value: Decimal, locale: Locale) -> str:
    if fact.scale >= _SCALED_FROM:
        return numbers.format_compact_decimal(
            value, format_type="long", locale=locale, fraction_digits=9
        )
    places = max(0, -int(value.as_tuple().exponent)) if fact.scale == 1 else 0
    # A year or a code has no grouping, and a price keeps its last zero.
    grouped = fact.spelled or fact.figure[1] - fact.figure[0] > len(f"{abs(value):f}")
    pattern = ("#,##0" if grouped else "0") + ("." + "0" * places if places else "")
    return numbers.format_decimal(value, pattern, locale, decimal_quantization=False)

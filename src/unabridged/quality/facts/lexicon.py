"""How one language writes numbers, dates and times, from its CLDR locale."""

from collections import defaultdict
from functools import cache
from typing import Literal, NamedTuple

import regex
from babel import Locale, UnknownLocaleError, localedata

from unabridged.quality.facts.numerals import Numerals
from unabridged.quality.facts.phrases import Phrases, normalised
from unabridged.quality.facts.units import Units
from unabridged.text.languages import Language

Kind = Literal["number", "month", "weekday"]
Hours = tuple[int, int]
"""A period of the day, from one hour to before another."""

AM, PM = (0, 12), (12, 24)
# Varieties whose habits are common in text that names no region.
_VARIETIES = {"en": ["en_GB", "en_IN"], "es": ["es_419"], "pt": ["pt_PT"], "zh": ["zh_Hant"]}
_BUDDHIST_ERA = 543


class CalendarName(NamedTuple):
    kind: Kind
    value: int
    abbreviated: bool


class Lexicon:
    """With no language, or one that CLDR lacks, it knows only figures and symbols."""

    def __init__(self, language: Language | None) -> None:
        self.locale = _locale(language) if language else None
        self.spaced = language.spaced if language else True
        locales = [self.locale] if self.locale else []
        if language and locales and not (language.region or language.script):
            locales += map(Locale.parse, _VARIETIES.get(language.code, []))
        self.numerals, self.units = Numerals(*locales), Units(*locales)
        symbols = [locale.number_symbols["latn"] for locale in locales]
        self.decimal_marks = {one["decimal"] for one in symbols}
        self.group_marks = {normalised(one["group"]) for one in symbols}
        self.month_first: bool | None = None
        self.era = _BUDDHIST_ERA if language and language.code in ("th", "lo") else 0
        self.has_dual = bool(self.locale and "two" in self.locale.plural_form.tags)
        self.calendar: Phrases[CalendarName] = Phrases()
        self.calendar_names: dict[tuple[Kind, int], set[str]] = defaultdict(set)
        self.periods: dict[str, Hours] = {}
        self.clock_words: set[str] = set()
        """What follows an hour, such as "Uhr"."""
        if self.locale:
            short = self.locale.date_formats["short"].pattern
            self.month_first = short.find("M") < short.find("d")
        for locale in reversed(locales):
            self._add_calendar(locale)
            self._add_clock(locale)
        self.period = regex.compile(r"\L<names>", names=list(self.periods) or ["\0"])
        openers = self.numerals.words, self.numerals.scales, self.calendar
        self._beginnings = {letters for phrases in openers for letters in phrases.beginnings()}

    def may_begin(self, text: str, start: int) -> bool:
        """A quick test, which most words fail, of whether a number or a date could start here."""
        known = self._beginnings
        return (
            text[start : start + 3] in known
            or text[start : start + 2] in known
            or text[start] in known
        )

    def _add_calendar(self, locale: Locale) -> None:
        tables: list[tuple[Kind, localedata.LocaleDataDict]]
        tables = [("month", locale.months), ("weekday", locale.days)]
        for kind, table in tables:
            for widths in table.values():
                for width in ("wide", "abbreviated"):
                    for value, name in widths[width].items():
                        name = normalised(name).rstrip(".")
                        in_figures = bool(regex.search(r"\d", name))
                        short = name != normalised(widths["wide"][value]) and not in_figures
                        self.calendar_names[kind, value].add(name)
                        for form in {name, regex.sub(r"(?<=\d)(?=\p{L})", " ", name)}:
                            if not form.isdecimal():
                                self.calendar.add(form, CalendarName(kind, value, short))

    def _add_clock(self, locale: Locale) -> None:
        hours = {"am": AM, "pm": PM, "midnight": (23, 25), "noon": (11, 14)}
        for period, [rule, *_] in locale.day_period_rules.get(None, {}).items():
            if "from" in rule:
                start, end = rule["from"] // 3600, rule["before"] // 3600
                hours[period] = start, end if end > start else end + 24
        for widths in locale.day_periods.values():
            for width in ("wide", "abbreviated"):
                for period, name in widths.get(width, {}).items():
                    name = normalised(name).lower()
                    if period in hours and not regex.fullmatch(r"[ap]\.? ?m?\.?|.", name):
                        # French "matin" names two periods.
                        start, end = self.periods.get(name, hours[period])
                        self.periods[name] = (
                            min(start, hours[period][0]),
                            max(end, hours[period][1]),
                        )
        for pattern in (locale.datetime_skeletons["H"], locale.time_formats["full"]):
            if word := regex.search(
                r"[HhK] ?(?:'(.+?)'|([^\x00-\x7f]+))", normalised(pattern.pattern)
            ):
                self.clock_words.add((word[1] or word[2]).strip().lower())


@cache
def lexicon(language: Language | None) -> Lexicon:
    return Lexicon(language)


def _locale(language: Language) -> Locale | None:
    for name in (str(language), f"{language.code}-{language.script}", language.code):
        try:
            return Locale.parse(name, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None

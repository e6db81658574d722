"""Units of measure and currencies: their names from CLDR, and conversion between them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import regex
from babel import Locale
from babel.core import get_global
from rapidfuzz.distance import Prefix

from unabridged.quality.facts.phrases import Phrases, normalised

# Babel has no conversion factors. These are the definitions, in SI units, by CLDR's names.
_SIZES = {
    **dict.fromkeys(["meter", "second", "kilogram", "watt", "joule", "hertz", "volt"], 1.0),
    **dict.fromkeys(["ampere", "ohm", "pascal", "newton", "bit", "pixel", "degree"], 1.0),
    **dict.fromkeys(["celsius", "kelvin", "generic", "lumen", "lux", "mole"], 1.0),
    **{"inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344, "nautical-mile": 1852},
    **{"acre": 4046.856, "hectare": 1e4, "knot": 0.514444, "fahrenheit": 5 / 9},
    **{"gram": 1e-3, "ounce": 0.0283495, "pound": 0.453592, "stone": 6.35029},
    **{"tonne": 1000, "ton": 1000},  # "ton" is as often the metric one as not
    **{"liter": 1e-3, "gallon": 3.78541e-3, "pint": 4.73176e-4, "quart": 9.46353e-4},
    **{"cup": 2.36588e-4, "fluid-ounce": 2.95735e-5, "tablespoon": 1.5e-5, "teaspoon": 5e-6},
    **{"minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2629800},
    **{"year": 31557600, "decade": 315576000, "century": 3155760000},
    **{"byte": 8, "calorie": 4.184, "watt-hour": 3600, "horsepower": 745.7, "bar": 1e5},
    **{"pound-force": 4.44822, "percent": 0.01, "permille": 0.001, "barrel": 0.158987},
}
_PREFIXES = {
    **{"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "centi": 1e-2, "deci": 0.1, "hecto": 100},
    **{"kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12, "square-": 1, "cubic-": 1},
}
_ZEROS = {"temperature-celsius": 273.15, "temperature-fahrenheit": 459.67}
# "Degrees" alone may be any of these.
_DEGREES = ("angle-degree", "temperature-generic", "temperature-celsius", "temperature-fahrenheit")
# "Kilo" is short for either.
_KILOS = ("mass-kilogram", "length-kilometer")
# Everyday names of money, which CLDR has only inside a formal one, or not at all.
_EVERYDAY = {"zh": {"元": "CNY", "块": "CNY"}, "th": {"เหรียญ": "USD"}, "km": {"ផោន": "GBP"}}
# A word that so many currencies share is a kind of money, such as "dollar".
_SHARED_BY = 4
_COULD_BE_A_WORD = regex.compile(r"\p{L}|(?i:[aeiou]\p{L}|\p{L}[aeiou])|['\"′″]")


class Name(NamedTuple):
    unit: str
    """CLDR's name for it, such as `length-foot`, or `currency-USD`."""
    sure: bool
    """False if the same letters after a number often mean something else, as "in" does."""


class Units:
    """One language's names for units and currencies, by the side of the number they stand on."""

    def __init__(self, *locales: Locale) -> None:
        self.after: Phrases[Name] = Phrases()
        self.before: Phrases[Name] = Phrases()
        """Spelled backwards, so that it can be read from the number outwards."""
        self.names: dict[str, set[str]] = defaultdict(set)
        english = Locale("en")
        for locale in locales:
            for unit, pattern, length in _unit_patterns(locale):
                self._add_pattern(unit, pattern, length)
            for name, code, sure in _currency_names(locale):
                self._add(name, Name(f"currency-{code}", sure))
        for kilo, metre in product(*(self.names[unit].copy() for unit in _KILOS)):
            short = kilo[: Prefix.similarity(kilo, metre)]
            if len(short) > 3 and short not in (kilo, metre):
                for unit in _KILOS:
                    self._add(short, Name(unit, False))
        if locales and locales[0].language == "ko":  # CLDR has only the sign
            self._add("퍼센트", Name("concentr-percent", True))
        # Symbols such as km and USD are written in every language.
        for unit, pattern, length in _unit_patterns(english):
            if length == "short" and not unit.startswith("duration"):
                self._add_pattern(unit, pattern, length)
        for symbol, code in _currency_symbols(english, *locales):
            money = Name(f"currency-{code}", not symbol.isalpha() or len(symbol) > 2)
            self._add(symbol, money)
            self.before.add(symbol[::-1], money)

    def _add_pattern(self, unit: str, pattern: str, length: str) -> None:
        before, number, after = (part.strip(" .") for part in normalised(pattern).partition("{0}"))
        if not number:  # a word that holds its number, such as an Arabic dual
            before, after = "", before
        sure = length != "narrow" and not _COULD_BE_A_WORD.fullmatch(after or before)
        sure = sure or (after or before) in "%‰" or (after[:1] > "\u2e80" and length == "long")
        units = [*_DEGREES] if unit in _DEGREES[:2] else [unit]
        if unit.startswith("speed") and "-per-" in unit:  # "per hour" may stand anywhere
            units.append(f"length-{unit.split('-')[1]}")
        for one in units if after != "st" else ():  # "21st" is no weight
            if after:
                self._add(after, Name(one, sure and not before))
            if before and (not after or len(before) > 1):
                self.before.add(before[::-1], Name(one, sure and not after))
                self.names[one].add(before)

    def _add(self, written: str, name: Name) -> None:
        for form in {written, written.replace("-", " "), written.replace("°", "° ")}:
            self.after.add(form, name)
        self.names[name.unit].add(written)


def dimension(unit: str) -> str:
    return unit.partition("-")[0]


def convert(value: float, unit: str, other: str) -> float | None:
    """None unless both measure the same thing by a known factor."""
    size, other_size = (_size(one.partition("-")[2]) for one in (unit, other))
    if dimension(unit) != dimension(other) or not size or not other_size:
        return None
    return (value + _ZEROS.get(unit, 0)) * size / other_size - _ZEROS.get(other, 0)


@cache
def _size(name: str) -> float | None:
    above, per, below = name.partition("-per-")
    if per:
        sizes = _size(above), _size(below)
        return sizes[0] / sizes[1] if sizes[0] and sizes[1] else None
    for prefix, factor in _PREFIXES.items():
        if name not in _SIZES and name.startswith(prefix):
            size = _size(name.removeprefix(prefix))
            return size and float(factor * size ** {"square-": 2, "cubic-": 3}.get(prefix, 1))
    return _SIZES.get(name)


def _unit_patterns(locale: Locale) -> Iterator[tuple[str, str, str]]:
    for unit, names in locale.unit_display_names.items():
        if _size(unit.partition("-")[2]) and "long" in names and unit != "temperature-kelvin":
            yield unit, f"{{0}} {names['long']}", "long"
    # Babel can format a unit, but has no public way to list the patterns.
    for unit, lengths in locale._data["unit_patterns"].items():
        if _size(unit.partition("-")[2]) and unit != "temperature-kelvin":
            for length, by_plural in lengths.items():
                for plural, pattern in by_plural.items():
                    if plural != "per":
                        yield unit, pattern, length


@cache
def _in_use() -> list[str]:
    """The codes of today's currencies."""
    listed = get_global("territory_currencies").values()
    return sorted({code for own in listed for code, _, end, tender in own if tender and not end})


def _currency_symbols(*locales: Locale) -> Iterator[tuple[str, str]]:
    english = locales[0].currencies
    for code in _in_use():
        symbols = {locale.currency_symbols.get(code, code) for locale in locales} | {code}
        # The sign of "CA$" stands alone too, and for every other dollar and peso.
        symbols |= {sign for symbol in symbols for sign in regex.findall(r"\p{Sc}", symbol)}
        if english.get(code, "").endswith(("Dollar", "Peso")):
            symbols.add("$")
        yield from ((symbol.strip("."), code) for symbol in symbols)
    yield "US$", "USD"


def _currency_names(locale: Locale) -> Iterator[tuple[str, str, bool]]:
    """Full names such as "US dollars", and the nouns that people say instead."""
    plurals = locale._data["currency_names_plural"]
    names = {
        (regex.sub(r" ?\(.*", "", normalised(name)).lower(), code)
        for code in _in_use()
        for name in (locale.currencies.get(code, ""), *plurals.get(code, {}).values())
        if name
    }
    parts = {(name, code): _parts(name) for name, code in names}
    sharing = Counter(part for part, _ in {(p, key[1]) for key, own in parts.items() for p in own})
    split = [words for name, _ in names if len(words := regex.split("[ -]", name)) > 1]
    # The noun stands at the end where fewer different words do.
    head = min((-1, 0), key=lambda place: len({words[place] for words in split}))
    for (name, code), own in parts.items():
        yield name, code, True
        words = regex.split("[ -]", name)
        shared = [part for part in own if sharing[part] >= _SHARED_BY]
        if len(words) > 1:
            yield from ((word, code, word == words[head]) for word in shared)
            if len(words[head]) > 2 or not words[head].islower():
                yield words[head], code, False
        elif shared:
            yield max(shared, key=lambda part: (sharing[part], len(part))), code, False
    yield from ((name, code, False) for name, code in _EVERYDAY.get(locale.language, {}).items())


def _parts(name: str) -> set[str]:
    """A name's words; or, in a script without capitals or spaces, its beginnings and ends."""
    words = regex.split("[ -]", name)
    if len(words) > 1 or name.islower():
        return {word for word in words if len(word) > 2}
    least = 1 if regex.match(r"\p{Han}+$", name) else 2 if name[-1] > "\u2e80" else 4
    return {part for n in range(least, len(name)) for part in (name[:n], name[-n:])}

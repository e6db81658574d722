"""Numbers in words, by CLDR's rules for spelling them out (RBNF) and its compact formats."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

import regex
from babel import Locale
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from unabridged.quality.facts.phrases import Phrases, normalised

_POWERS = [10**power for power in (2, 3, 4, 5, 6, 7, 8, 9, 12)]
_LARGEST_ORDINAL = 31
# CLDR counts Hindi in lakhs and crores alone, but its writers use these as much.
_BORROWED = {"hi": {"मिलियन": 10**6, "बिलियन": 10**9, "ट्रिलियन": 10**12}}


class Numeral(NamedTuple):
    value: int
    kind: Literal["cardinal", "ordinal", "scale", "short scale"]
    """A scale, such as "million" or "Mio.", multiplies what comes before it."""


class Numerals:
    """One language's words for numbers. Larger numbers are put together from these."""

    def __init__(self, *locales: Locale) -> None:
        """The first locale is the language's own, and the rest add their abbreviations."""
        self.words: Phrases[Numeral] = Phrases()
        self.scales: Phrases[Numeral] = Phrases()
        self._engine = _engine(locales[0]) if locales else None
        self.known = self._engine is not None
        self.spell = lru_cache(maxsize=1024)(self._spell)
        for number in (*range(100), *range(200, 1000, 100)):
            for word in self.spell(number, "cardinal"):
                for form in {word, word.replace("-", " "), word.replace(" ", "")}:
                    self.words.add(form, Numeral(number, "cardinal"))
        for number in range(1, _LARGEST_ORDINAL + 1):
            for word in self.spell(number, "ordinal") - self.spell(number, "cardinal"):
                self.words.add(word, Numeral(number, "ordinal"))
        for word, numeral in (*self._spelled_scales(), *_compact_scales(locales)):
            self.scales.add(word, numeral)
        for word, value in _BORROWED.get(locales[0].language, {}).items() if locales else ():
            self.scales.add(word, Numeral(value, "scale"))
        # Chinese says "one ten" only inside a larger number.
        for number, hundred in product(range(10, 20), self.spell(100, "cardinal")):
            for word in self.spell(100 + number, "cardinal"):
                if regex.fullmatch(r"\p{Han}+", word) and word.startswith(hundred):
                    self.words.add(word.removeprefix(hundred), Numeral(number, "cardinal"))
        self.minus = self._beside(-5, 5)
        self.joiners = self._beside(105, 100, 5) | self._beside(1005, 1000, 5)
        """Such as the "and" of "a hundred and five"."""

    def _spell(self, number: int, kind: str = "") -> set[str]:
        """In every gender and case. `kind` is cardinal or ordinal; without it, both."""
        found = set()
        for name, rules in self._engine.rulesets.items() if self._engine else ():
            own = "ordinal" if "ordinal" in name else "cardinal"
            wanted = name.startswith("spellout") and not rules.is_private and kind in ("", own)
            if wanted and self._engine and not name.endswith(("-year", "-latn", "-days")):
                try:
                    found.add("".join(self._engine.iter_format_number(number, name)))
                except (RbnfError, RecursionError):
                    continue
        return {normalised(word).lower() for word in found if not regex.search(r"\d", word)}

    def _spelled_scales(self) -> Iterator[tuple[str, Numeral]]:
        """What is left of "one million" and of "two million" without the first word."""
        smaller: set[str] = set()
        for power in _POWERS:
            for times in (1, 2, 5):
                for word in self.spell(times * power, "cardinal"):
                    firsts = [one for one in self.spell(times, "cardinal") if word.startswith(one)]
                    rest = word[max(map(len, firsts), default=0) :].strip()
                    # Not "ten thousand", nor the "sti" of Russian "dvesti".
                    compound = " " in rest or word.startswith(tuple(self.spell(10 * times)))
                    scrap = rest.islower() and len(rest) < 4 and rest not in word.split()
                    compound |= rest[:1] in smaller and rest[1:] in smaller  # 百万
                    if (firsts or times == 1) and not compound and not scrap:
                        smaller.add(rest)
                        yield rest, Numeral(power, "scale")

    def _beside(self, number: int, *parts: int) -> set[str]:
        """The words of a number that belong to none of its parts."""
        found = set()
        for word in self.spell(number, "cardinal"):
            for part in parts:
                for form in sorted(self.spell(part, "cardinal"), key=len, reverse=True):
                    if form in word:
                        word = word.replace(form, "", 1)
                        break
                else:
                    word = ""
            found.add(word.strip(" -"))
        return found - {""}


def _engine(locale: Locale) -> RbnfEngine | None:
    code = {"nb": "no"}.get(locale.language, locale.language)
    names = f"{code}_{locale.territory}", f"{code}_{locale.script}", code
    known = [name for name in names if name in RbnfEngine.get_supported_languages()]
    engine = RbnfEngine.for_language(known[-1]) if known else None
    # A variety's file holds only the rules in which it differs.
    if engine and len(known) > 1:
        engine.rulesets |= RbnfEngine.for_language(known[0]).rulesets
    return engine


def _compact_scales(locales: tuple[Locale, ...]) -> Iterator[tuple[str, Numeral]]:
    for locale in locales:
        for length, by_plural in locale.compact_decimal_formats.items():
            for patterns in by_plural.values():
                for size, pattern in patterns.items():
                    written = pattern.pattern.split(";")[0].replace("'", "")
                    word = normalised(written.replace("0", "")).strip(" .")
                    if word and "0" in written:
                        value = int(Decimal(size).scaleb(1 - written.count("0")))
                        short = length == "short" and word.lower() != word.upper()
                        yield word, Numeral(value, "short scale" if short else "scale")

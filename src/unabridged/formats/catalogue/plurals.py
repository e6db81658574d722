"""Which plural forms a language has, and which source text each is translated from."""

import gettext
from collections.abc import Mapping, Sequence
from functools import cache

import regex
from babel import Locale, UnknownLocaleError
from babel.messages.plurals import PLURALS
from babel.plural import PluralRule, to_gettext

from unabridged.formats.placeholders import find, in_turn
from unabridged.text.languages import Language

CATEGORIES = ("zero", "one", "two", "few", "many", "other")

_NUMBERS = (*range(1, 130), 0, 1_000_000)
_HEADER = regex.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+);?\s*")


def gettext_header(language: Language) -> str:
    """The value of `Plural-Forms`."""
    known = PLURALS.get(f"{language.code}_{language.region}") or PLURALS.get(language.code)
    if known:
        return f"nplurals={known[0]}; plural={known[1]};"
    return to_gettext(_rule(language, False))


def gettext_forms(header: str) -> list[list[int]] | None:
    """Some numbers that take each form. None if the header is no formula, as in a template."""
    if not (found := _HEADER.fullmatch(header)):
        return None
    try:
        form = gettext.c2py(found[2].strip())
        return [[n for n in _NUMBERS if form(n) == index] for index in range(int(found[1]))]
    except (ValueError, ZeroDivisionError):
        return None


def form_source(
    numbers: Sequence[int], singular: str, plural: str, syntax: str
) -> tuple[str, int | None]:
    """The text for the form that these numbers take, and a number to translate it with."""
    larger = [number for number in numbers if number > 1]
    if 1 not in numbers or len(numbers) == len(_NUMBERS):
        return plural, next(iter(larger or numbers), None)
    own, all_of = find(singular, syntax), find(plural, syntax)
    turns, all_turns = ([*filter(in_turn, each)] for each in (own, all_of))
    same = sorted(own) == sorted(all_of) and turns == all_turns
    # "One file" will not do where 21 takes the same form.
    fewer = not larger and set(own) <= set(all_of) and turns == all_turns[: len(turns)]
    if same or (fewer and (syntax != "python" or turns == all_turns)):
        return singular, 1
    return plural, larger[0] if larger else 1


def form_note(numbers: Sequence[int]) -> str:
    return f"Plural form for {', '.join(map(str, numbers[:4]))}{', …' * (len(numbers) > 4)}"


def categories(language: Language, ordinal: bool = False) -> set[str]:
    return set(_categories(language, ordinal))


def one_stands_alone(language: Language) -> bool:
    """Whether no number but 1 takes the singular, which then need not show the number."""
    return _categories(language, False).get("one") == [1]


def category_sources(
    given: Mapping[str, str], source: Language, target: Language, ordinal: bool = False
) -> dict[str, tuple[str, int | None]]:
    """For each of the target's CLDR categories: the given one to translate it from, and a number.

    `given` holds the text of each category, with `other`. Its exact cases, such as `=0`, stay.
    """
    in_source, in_target = _categories(source, ordinal), _categories(target, ordinal)
    chosen: dict[str, tuple[str, int | None]] = {
        label: (label, None)
        for label in given
        if label not in CATEGORIES or (label == "zero" and label not in in_source | in_target)
    }
    for label, numbers in in_target.items():
        needless = numbers == in_source.get(label) or all(f"={n}" in given for n in numbers)
        if label not in given and needless:
            continue
        if ordinal:
            chosen[label] = (label if label in given else "other", None)
            continue
        singular = given.get("one", given["other"])
        text, count = form_source(numbers, singular, given["other"], "icu")
        own = _rule(source, False)(count) if count is not None else "other"
        own = "other" if own == "one" and text is not singular else own
        chosen[label] = (own if own in given else "other", count)
    return chosen


@cache
def _categories(language: Language, ordinal: bool) -> dict[str, list[int]]:
    rule = _rule(language, ordinal)
    used = [label for label in CATEGORIES if label in {*rule.tags, "other"}]
    return {label: [n for n in _NUMBERS if rule(n) == label] for label in used}


@cache
def _rule(language: Language, ordinal: bool) -> PluralRule:
    try:
        locale = Locale(language.code)
    except UnknownLocaleError:
        locale = Locale("en")
    return locale.ordinal_form if ordinal else locale.plural_form

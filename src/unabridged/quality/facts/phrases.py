"""Dictionary look-up in running text, whatever its case, script and inflection."""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

import regex
from icu4py.breakers import WordBreaker
from rapidfuzz import fuzz

from unabridged.text.words import DENSE, Span

Meaning = TypeVar("Meaning")

# Writers put these in or leave them out as they please: invisible signs, Arabic vowels, the nukta.
_OPTIONAL = regex.compile(r"[\p{Cf}\u064b-\u0652\u0640\u093c\u09bc]")
_VARIANTS = str.maketrans("’−‐‑ёأإآ٫٬ŞşŢţİ\u0901", "'---еااا.'ȘșȚțI\u0902")
# A word may end anywhere in a script without spaces, and in Korean, which joins particles on.
_ENDING = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{DENSE}\p{{Hangul}}]]{{0,20}}", regex.VERSION1)
_BY_DICTIONARY = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2}")
_VOWELS = "aeiouıăаяеоыьйиة"
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_ALIKE = 83


class _Plainer(dict[int, str]):
    """For `str.translate`. A character becomes one character, or none."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isdecimal():
            plain = str(unicodedata.decimal(character))
        elif 0xFF01 <= code <= 0xFFE6 or 0x958 <= code <= 0x95F:  # full width; with a nukta
            plain = unicodedata.normalize("NFKC", character)[0]
        else:
            plain = " " if character.isspace() else _OPTIONAL.sub("", character)
        self[code] = plain.translate(_VARIANTS)
        return self[code]


_PLAINER = _Plainer()


def normalised(text: str) -> str:
    """With one kind of digit, space and hyphen, and without optional signs."""
    return text.translate(_PLAINER)


class Text:
    """A normalised text that can say where its parts stood in the original."""

    def __init__(self, original: str) -> None:
        self.cased = normalised(original)
        self.lower = self.cased.lower()
        self._places: list[int] | None = None
        self._breaks: set[int] | None = None
        if len(self.cased) != len(original):
            self._places = [at for at, one in enumerate(original) if _PLAINER[ord(one)]]

    def original(self, span: Span) -> Span:
        return (self._places[span[0]], self._places[span[1] - 1] + 1) if self._places else span

    def breaks_at(self, place: int) -> bool:
        """False inside a word of Thai and its kin, whose syllables are too often numbers."""
        if not _BY_DICTIONARY.fullmatch(self.lower, max(0, place - 1), place + 1):
            return True
        if self._breaks is None:
            self._breaks = set(accumulate(map(len, WordBreaker(self.lower, "th"))))
        return place in self._breaks

    def ending(self, place: int) -> int:
        """How many letters of the word remain at this place."""
        if not _ENDING.match(self.lower, place - 1, place)[0]:
            return 0
        return int(_ENDING.match(self.lower, place).end() - place)


class Hit(NamedTuple, Generic[Meaning]):
    end: int
    meanings: list[Meaning]
    inflected: bool
    same_case: bool


class Phrases(Generic[Meaning]):
    """Phrases with their meanings, as a trie."""

    def __init__(self) -> None:
        self._entries: dict[str, list[tuple[str, Meaning]]] = {}
        self._stems: dict[str, str] = {}
        self._prefixes: set[str] = set()

    def add(self, phrase: str, meaning: Meaning) -> None:
        cased = normalised(phrase).strip()
        lower = cased.lower()
        if not lower or (cased, meaning) in self._entries.setdefault(lower, []):
            return
        self._entries[lower].append((cased, meaning))
        self._prefixes.update(lower[:end] for end in range(1, len(lower) + 1))
        if len(lower) > _SHORTEST_STEM and lower[-1] in _VOWELS:
            self._stems.setdefault(lower[:-1], lower)

    def ends(self, text: Text, start: int) -> list[int]:
        """Where the phrases and stems that begin here end, the longest first."""
        found, end, lower = [], start + 1, text.lower
        while end <= len(lower) and (piece := lower[start:end]) in self._prefixes:
            if piece in self._entries or piece in self._stems:
                found.append(end)
            end += 1
        return found[::-1]

    def beginnings(self) -> set[str]:
        """The first three letters of each phrase, or all of a shorter one."""
        return {phrase[:3] for phrase in self._entries}

    def meanings(self, phrase: str) -> list[Meaning]:
        return [meaning for _, meaning in self._entries.get(phrase, ())]

    def word_at(self, text: Text, start: int, compounds: bool = False) -> Hit[Meaning] | None:
        """The longest phrase that begins here and ends with a word, or just before its ending.

        With `compounds`, a long phrase may also be the first part of a word.
        """
        for end in self.ends(text, start):
            piece, ending = text.lower[start:end], text.ending(end)
            too_long = ending > (_LONGEST_ENDING if len(piece) >= _SHORTEST_STEM else 0)
            if too_long and not (compounds and len(piece) > 5):
                continue
            entries = self._entries.get(piece) or self._entries[self._stems[piece]]
            same = [one for cased, one in entries if cased.startswith(text.cased[start:end])]
            # Case tells "MB" from "Mb", but nothing about a whole word.
            meanings = same if same and len(piece) < _SHORTEST_STEM else [m for _, m in entries]
            inflected = bool(ending) or piece not in self._entries
            return Hit(end + ending, meanings, inflected, bool(same))
        return None


def mentions(text: str, names: Iterable[str]) -> bool:
    """Whether a lower-case text has one of the names in any form, even inside a compound."""
    return any(
        name and all(_has_word(text, word) for word in regex.split("[ -]", name))
        for name in {normalised(name).lower().strip(" .") for name in names}
    )


def _has_word(text: str, word: str) -> bool:
    if len(word) > _SHORTEST_STEM:
        stem = word[: max(_SHORTEST_STEM, min(len(word) - 2, 7))]
        return stem in text or (
            len(text) > len(word) > 5 and fuzz.partial_ratio(word, text) >= _ALIKE
        )
    # In a script with capitals, nothing is joined to the front of so short a word.
    if not word.islower():
        return word.rstrip("ة") in text
    stem = word[:-1] if len(word) == _SHORTEST_STEM and word[-1] in _VOWELS else word
    whole = r"(?!\p{L})" if len(stem) < 3 and stem.isascii() else ""
    return stem in text and bool(regex.search(rf"(?<!\p{{L}}){regex.escape(stem)}{whole}", text))

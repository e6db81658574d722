"""Small changes that turn a meaning round: a negation lost or added, a name changed."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import Any

import numpy as np
import regex

from unabridged.quality.matching import MatchedPair, MatchedText
from unabridged.text.languages import Language
from unabridged.text.words import Span, word_spans, words

# Patterns for whole words; in languages without spaces, for any part of the text.
_NEGATIONS = {
    "cs": r"ne|není|nejsou|nebyl\w*|nebud\w+|nem[aáůo]\w*|nikdy|nikdo|nic|žádn\w+|ani",
    "da": r"ikke|ingen|intet|aldrig|hverken",
    "de": r"nicht|nichts|kein\w*|nie|niemals|niemand\w*|nirgend\w+|weder",
    "en": r"not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot|\w+n ?['’] ?t",
    "es": r"no|nunca|jamás|nada|nadie|ning[uú]n[ao]?|ni|tampoco",
    "et": r"ei|pole\w*|mitte|ära|ärge|ega",
    "fi": r"ei|en|et|emme|ette|eivät|eikä|älä|älkää",
    "fr": r"ne|n(?=['’])|pas|non|jamais|aucune?|rien|ni",
    "it": r"non|mai|nessun\w*|niente|nulla|né",
    "ja": r"ない|なかった|ません|なく",
    "nl": r"niet|niets|geen|nooit|niemand|nergens|noch",
    "pl": r"nie|nigdy|nikt|nic|żad\w+|ani",
    "pt": r"não|nunca|jamais|nada|ninguém|nenhum\w*|nem",
    "ro": r"nu|n(?=-)|nici\w*|nimic|nimeni",
    "ru": r"не|нет|ни|никогда|никто|ничего|нельзя|никак\w*",
    "sv": r"inte|ingen|inget|inga|aldrig|ej|varken",
    "uk": r"не|ні|немає|ніколи|ніхто|нічого",
    "zh": r"不|没|沒|未(?![来來])|无|無",
}
_CAPITALISES_NOUNS = {"de", "lb"}
_ALIKE_IN_SPELLING = 0.7
_LONGEST_NAME_WORDS = 4


@dataclass(frozen=True)
class Change:
    """A word that one text has and the other may lack."""

    in_source: bool
    span: Span
    support: float
    """Its similarity to the closest word of the other text. Low means that it is missing."""


def negations(match: MatchedPair, source: Language | None, target: Language | None) -> list[Change]:
    """The negations of a pair in which only one text has any.

    A word such as "unable" or "lack" can carry one too; the encoder then finds support for it.
    """
    if source is None or target is None or not {source.code, target.code} <= _NEGATIONS.keys():
        return []
    in_source = [found.span() for found in _negation(source).finditer(match.source.text)]
    in_target = [found.span() for found in _negation(target).finditer(match.target.text)]
    if in_source and in_target:
        return []
    side = match.source if in_source else match.target
    return [Change(bool(in_source), span, _support(side, span)) for span in in_source or in_target]


def names(
    match: MatchedPair,
    source: Language | None,
    target: Language | None,
    is_name: Callable[[str], bool],
) -> list[Change]:
    """Names that are matched with a capitalised word of quite another spelling."""
    changes = []
    for side, other, language in (
        (match.source, match.target, source),
        (match.target, match.source, target),
    ):
        if language and language.code in _CAPITALISES_NOUNS:
            continue
        kept = set(words(other.text))
        for span in word_spans(side.text):
            word = side.text[slice(*span)]
            if len(word) < 3 or word in kept or not is_name(word):
                continue
            partners = other.spans[side.partners[_inside(side, span)]]
            rivals = {other.text[start:end] for start, end in partners.tolist()}
            if any(map(str.istitle, rivals)) and not any(_alike(word, one) for one in rivals):
                changes.append(Change(side is match.source, span, _support(side, span)))
    return changes


def outside_clauses(
    changes: list[Change], match: MatchedPair, omitted: list[Span], unsupported: list[Span]
) -> list[Change]:
    """A name that was dropped or added with its whole clause did not become another."""

    def clauses(side: MatchedText, spans: list[Span]) -> list[Span]:
        return [span for span in spans if len(words(side.text[slice(*span)])) > _LONGEST_NAME_WORDS]

    gone = {True: clauses(match.source, omitted), False: clauses(match.target, unsupported)}
    return [
        change
        for change in changes
        if not any(start <= change.span[0] < end for start, end in gone[change.in_source])
    ]


@cache
def _negation(language: Language) -> Any:
    pattern = _NEGATIONS[language.code]
    return regex.compile(rf"\b(?:{pattern})\b" if language.spaced else pattern, regex.IGNORECASE)


def _inside(side: MatchedText, span: Span) -> slice:
    """The subwords that overlap the characters."""
    first = np.searchsorted(side.spans[:, 1], span[0], side="right")
    return slice(first, np.searchsorted(side.spans[:, 0], span[1]))


def _support(side: MatchedText, span: Span) -> float:
    similarity = side.similarity[_inside(side, span)]
    return float(similarity.mean()) if len(similarity) else 1.0


def _alike(first: str, second: str) -> bool:
    first, second = _plain(first), _plain(second)
    return first in second or SequenceMatcher(None, first, second).ratio() >= _ALIKE_IN_SPELLING


def _plain(word: str) -> str:
    """Without case or accents."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

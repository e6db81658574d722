"""Names that became another in the translation."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

from unabridged.quality.matching import MatchedPair, MatchedText
from unabridged.text.languages import Language
from unabridged.text.words import Span, word_spans, words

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
            partners = other.spans[side.partners[side.inside(span)]]
            rivals = {other.text[start:end] for start, end in partners.tolist()}
            if any(map(str.istitle, rivals)) and not any(_alike(word, one) for one in rivals):
                changes.append(Change(side is match.source, span, side.support(span)))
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


def _alike(first: str, second: str) -> bool:
    first, second = _plain(first), _plain(second)
    # A name that is written in another script has no letter in common with itself.
    scripts = {unicodedata.name(word[0], "")[:5] for word in (first, second) if word[:1].isalpha()}
    if len(scripts) > 1:
        return True
    return first in second or SequenceMatcher(None, first, second).ratio() >= _ALIKE_IN_SPELLING


def _plain(word: str) -> str:
    """Without case or accents."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

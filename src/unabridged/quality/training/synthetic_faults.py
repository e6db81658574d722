"""Known faults put into sound translations, to fit and to measure the detectors."""

import random
from dataclasses import dataclass

import regex

from unabridged.text.words import Span, size

_CLAUSE_END = regex.compile(r"[,;:.!?](?=\s)|[，、；：。！？]")
_ANY_CLAUSE_END = regex.compile(
    rf"{_CLAUSE_END.pattern}|[،؛।](?=\s)|(?<=\p{{Thai}}) (?=\p{{Thai}})"
)
# In Latin letters' worth: about four words.
_SMALLEST_CLAUSE = 20
_LARGEST_SHARE = 0.6


@dataclass(frozen=True)
class Deletion:
    source: str
    whole: str
    shortened: str
    source_clause: Span
    target_clause: Span


def delete_clause(source: str, translation: str, chance: random.Random) -> Deletion | None:
    """Delete one clause of the translation, if punctuation says which of the source's it renders.

    The texts must have equally many clauses, each taking a like share of its text.
    """
    source_clauses, target_clauses = clauses(source), clauses(translation)
    if len(source_clauses) != len(target_clauses) or len(source_clauses) < 2:
        return None
    choices = []
    for (a, b), (c, d) in zip(source_clauses, target_clauses, strict=True):
        if abs((b - a) / len(source) - (d - c) / len(translation)) > 0.12:
            return None
        if min(size(source[a:b]), size(translation[c:d])) >= _SMALLEST_CLAUSE:
            choices.append(((a, b), (c, d)))
    if not choices:
        return None
    source_clause, clause = chance.choice(choices)
    return Deletion(source, translation, _without(translation, clause), source_clause, clause)


def drop_any_clause(text: str, chance: random.Random) -> str | None:
    """Without one clause, whatever the source's punctuation. Thai parts its clauses by spaces."""
    whole = size(text)
    choices = [
        (start, end)
        for start, end in clauses(text, _ANY_CLAUSE_END)
        if _SMALLEST_CLAUSE <= size(text[start:end]) <= _LARGEST_SHARE * whole
    ]
    return _without(text, chance.choice(choices)) if choices else None


def _without(text: str, clause: Span) -> str:
    """The sentence keeps its last mark, so that punctuation gives nothing away."""
    start, end = clause
    if end == len(text):
        return text[: start - 1] + str(regex.search(r"\p{P}*$", text)[0])
    return (text[:start] + text[end:]).strip()


def clauses(text: str, end: regex.Pattern = _CLAUSE_END) -> list[Span]:
    """The stretches between punctuation marks, each with the mark that ends it."""
    ends = sorted({*(found.end() for found in end.finditer(text)), len(text)})
    return list(zip([0, *ends], ends, strict=False))

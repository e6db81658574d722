"""Known faults put into sound translations, to fit and to measure the detectors."""

import random
from dataclasses import dataclass

import regex

from unabridged.text.words import Span, size

_CLAUSE_END = regex.compile(r"[,;:.!?](?=\s)|[，、；：。！？]")
# In Latin letters' worth: about four words.
_SMALLEST_CLAUSE = 20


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
    source_clause, (start, end) = chance.choice(choices)
    # The sentence keeps its last mark, so that punctuation gives nothing away.
    if end == len(translation):
        shortened = translation[: start - 1] + regex.search(r"\p{P}*$", translation)[0]
    else:
        shortened = (translation[:start] + translation[end:]).strip()
    return Deletion(source, translation, shortened, source_clause, (start, end))


def clauses(text: str) -> list[Span]:
    """The stretches between punctuation marks, each with the mark that ends it."""
    ends = sorted({*(found.end() for found in _CLAUSE_END.finditer(text)), len(text)})
    return list(zip([0, *ends], ends, strict=False))

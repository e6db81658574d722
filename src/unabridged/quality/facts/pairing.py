"""Pairing the facts of a text with those of equal value in its translation."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import regex

from unabridged.quality.facts.fact import Fact
from unabridged.quality.facts.lexicon import Kind, Lexicon, lexicon
from unabridged.quality.facts.phrases import Text
from unabridged.quality.facts.reading import read
from unabridged.quality.finding import Languages
from unabridged.text.languages import Language
from unabridged.text.words import Span

_TWO_FIGURES = regex.compile(r"\d\D++\d")


FactPair = tuple[Fact, Fact]


@dataclass(frozen=True, eq=False)
class Stated:
    """One text and its facts."""

    text: Text
    lexicon: Lexicon
    facts: list[Fact]

    @classmethod
    def of(cls, text: str, language: Language | None) -> "Stated":
        normal, known = Text(text), lexicon(language)
        return cls(normal, known, read(normal, known))

    def span(self, fact: Fact | None) -> Span | None:
        return self.text.original(fact.span) if fact else None

    def written(self, fact: Fact) -> str:
        return self.text.lower[slice(*fact.span)]

    def place(self, fact: Fact) -> float:
        return fact.span[0] / len(self.text.lower)

    def without(self, kind: Kind) -> str:
        """The text with those facts blanked, or "six" would be found in "sixteen"."""
        letters = list(self.text.lower)
        for fact in self.facts:
            if fact.kind == kind and fact.weight:
                letters[slice(*fact.span)] = " " * (fact.span[1] - fact.span[0])
        return "".join(letters)

    def states(self, fact: Fact) -> bool:
        return any((fact.kind, value) in self.values for value in fact.values)

    @cached_property
    def values(self) -> set[tuple[Kind, Decimal]]:
        return {(fact.kind, value) for fact in self.facts for value in fact.values}


def pair_facts(
    source: list[Fact], target: list[Fact]
) -> tuple[list[FactPair], list[Fact], list[Fact]]:
    """Facts of equal value, one to one, and what is left of each side.

    Where a value comes twice, those with the same unit are paired first.
    """
    pairs: list[FactPair] = []
    taken: set[Fact] = set()
    for strictness in (2, 1, 0):
        waiting: dict[object, deque[Fact]] = defaultdict(deque)
        for fact in target:
            for key in _keys(fact, strictness):
                waiting[key].append(fact)
        for fact in sorted(source, key=lambda fact: -fact.weight):
            for key in _keys(fact, strictness):
                while waiting[key] and fact not in taken:
                    other = waiting[key].popleft()
                    # "1 October" is not paired with an article.
                    if other not in taken and (fact.spelled == other.spelled or strictness):
                        taken |= {fact, other}
                        pairs.append((fact, other))
    lost, added = ([fact for fact in side if fact not in taken] for side in (source, target))
    return pairs, lost, added


def _keys(fact: Fact, strictness: int) -> list[object]:
    if strictness and not fact.weight:
        return []
    if strictness < 2:
        return [(fact.kind, value) for value in fact.values]
    value = fact.values[0] if fact.time is None else fact.time
    return [(fact.kind, value, fact.negative, unit) for unit in sorted(fact.units) or [""]]


def shared_numbers(
    source_text: str, translation: str, languages: Languages
) -> list[tuple[Span, Span]]:
    """Where the figures that each text has once stand in both, in the source's order."""
    if not (_TWO_FIGURES.search(source_text) and _TWO_FIGURES.search(translation)):
        return []
    source, target = Stated.of(source_text, languages[0]), Stated.of(translation, languages[1])
    counts = Counter(fact.values[0] for fact in (*source.facts, *target.facts) if not fact.spelled)
    return sorted(
        (source.text.original(one.figure), target.text.original(other.figure))
        for one, other in pair_facts(source.facts, target.facts)[0]
        if all(it.figure[1] and not it.spelled and counts[it.values[0]] < 3 for it in (one, other))
    )

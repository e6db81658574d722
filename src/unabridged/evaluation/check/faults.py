"""The faults of two texts that are aligned: what has no partner, and what differs in a link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from unabridged.evaluation.check.reading import Sentence
from unabridged.formats import markup, placeholders
from unabridged.formats.segment import Segment, has_words
from unabridged.quality.checks import findings
from unabridged.quality.estimate import Estimate
from unabridged.quality.finding import Finding, Languages
from unabridged.text.words import Span, size, words
from unabridged.translate.adapt.glossary import Glossary

# In Latin letters' worth. People drop and add a word or two freely; a clause is longer.
_SHORTEST_OMITTED, _SHORTEST_ADDED = 18, 30
_OF_MEANING = {"omission", "addition", "hallucination", "negation_changed", "name_changed"}


@dataclass
class Row:
    """A link, as a row of the two texts side by side. The spans of its faults count in `texts`."""

    source: Sequence[Sentence]
    translation: Sequence[Sentence]
    moved: bool = False
    faults: list[Finding] = field(default_factory=list)

    @cached_property
    def texts(self) -> tuple[str, str]:
        source, translation = (
            " ".join(one.text for one in side) for side in (self.source, self.translation)
        )
        return source, translation

    @property
    def is_paired(self) -> bool:
        return all(map(words, self.texts))

    def whole(self, flag: str) -> Finding:
        source, translation = ((0, len(text)) if words(text) else None for text in self.texts)
        return Finding(flag, source, translation)


def of_unpaired(row: Row, bilingual: bool) -> list[Finding]:
    source, translation = map(has_words, row.texts)
    if source:
        # A program shows the source where its catalogue's entry is empty.
        return [row.whole("untranslated" if bilingual and row.translation else "omission")]
    return [row.whole("addition")] if translation else []


def of_paired(
    row: Row, estimate: Estimate, languages: Languages, glossary: Glossary
) -> list[Finding]:
    source, translation = row.texts
    # The estimate has run these checks, and so tells where there is anything to find.
    found = findings(*row.texts, languages) if set(estimate.flags) - _OF_MEANING else []
    found = [one for one in found if one.flag != "short"]
    if whole := [one for one in found if one == row.whole("untranslated")]:
        return whole
    # A broken placeholder is a surer fault than any of meaning, and is named whatever else is.
    entries = row.source[0].entry, row.translation[0].entry
    broken = _changed_placeholders(row, entries[0], entries[1]) if entries[0] and entries[1] else []
    if flag := next((f for f in ("wrong_language", "hallucination") if f in estimate.flags), ""):
        return [row.whole(flag), *broken]
    if all(entries):
        found = [one for one in found if one.flag != "placeholder_changed"] + broken
    found += _changed_words(estimate, found)
    found += [
        Finding("term_missing", (term.start, term.end))
        for term in glossary.find(source)
        if not term.is_met(translation)
    ]
    omitted = [one for one in estimate.omitted if _is_clause(source, one, _SHORTEST_OMITTED)]
    added = [one for one in estimate.unsupported if _is_clause(translation, one, _SHORTEST_ADDED)]
    # A number or a name that went with its whole clause is no second fault.
    found = [
        one
        for one in found
        if not (_inside(one.source, omitted) and not one.translation)
        and not (_inside(one.translation, added) and not one.source)
    ]
    clauses = [Finding("omission", one) for one in omitted]
    return clauses + [Finding("addition", None, one) for one in added] + found


def mark_inconsistent(rows: Sequence[Row]) -> None:
    """Mark each new translation of a source that had another before."""
    seen: dict[str, set[tuple[str, ...]]] = {}
    for row in rows:
        entry = row.source[0].entry if row.source else None
        # Plural forms share a source, and a note or a context is there to tell two apart.
        apart = entry and (entry.count is not None or entry.note)
        if row.is_paired and not apart and not row.faults:
            source, translation = row.texts
            earlier = seen.setdefault(source, set())
            wording = tuple(words(translation.casefold()))
            if earlier and wording not in earlier and (entry or len(words(source)) > 1):
                row.faults.append(row.whole("inconsistent"))
            earlier.add(wording)


def _changed_words(estimate: Estimate, facts: Sequence[Finding]) -> Iterator[Finding]:
    claimed = {one.source for one in facts}, {one.translation for one in facts}
    sides = estimate.changed_in_source, estimate.changed_in_target
    source, translation = (
        [span for span in spans if span not in taken]
        for spans, taken in zip(sides, claimed, strict=True)
    )
    # The estimate lists negations before names.
    for flag, place in (("negation_changed", 0), ("name_changed", -1)):
        if flag in estimate.flags:
            yield Finding(flag, *(own[place] if own else None for own in (source, translation)))


def _changed_placeholders(row: Row, entry: Segment, other: Segment) -> list[Finding]:
    """By the rules of the catalogue's own kind of placeholder, and with its tags."""
    source, translation = row.texts
    wanted = placeholders.without_count(source, entry.syntax) if entry.only_count else source
    broken = all(
        placeholders.placeholder_problem(one, translation, entry.syntax) for one in (source, wanted)
    )
    if not broken:
        return [] if _tags(entry) == _tags(other) else [row.whole("placeholder_changed")]
    ours, theirs = (placeholders.find(text, entry.syntax) for text in row.texts)
    lost, new = (
        _first(source, set(ours) - set(theirs)),
        _first(translation, set(theirs) - set(ours)),
    )
    named = Finding("placeholder_changed", lost, new)
    return [named if lost or new else row.whole("placeholder_changed")]


def _tags(entry: Segment) -> int:
    """Those around the whole text count too, as a translation may have moved them there."""
    return len(markup.marks(entry.source)) + sum(map(len, entry.around))


def _first(text: str, parts: set[str]) -> Span | None:
    return min(((text.find(one), text.find(one) + len(one)) for one in parts), default=None)


def _is_clause(text: str, span: Span, shortest: int) -> bool:
    return size(text[slice(*span)]) >= shortest


def _inside(span: Span | None, spans: Sequence[Span]) -> bool:
    return span is not None and any(start <= span[0] and span[1] <= end for start, end in spans)

"""The faults of two texts that are aligned: what has no partner, and what differs in a link."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from unabridged.evaluation.check.reading import Sentence
from unabridged.formats import markup, placeholders
from unabridged.formats.segment import Segment, has_words
from unabridged.quality.finding import Finding
from unabridged.text.words import Span, size, words
from unabridged.translate.adapt.glossary import Glossary

# In Latin letters' worth. People drop and add a word or two freely; a clause is longer.
_SHORTEST_OMITTED, _SHORTEST_ADDED = 18, 50
_BY_SIDE = "negation_changed", "name_changed"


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


def of_paired(row: Row, found: Sequence[Finding], glossary: Glossary) -> list[Finding]:
    """The estimator's findings, each fault once, with those that only the file can tell."""
    source, translation = row.texts
    flags = {one.flag for one in found}
    if row.whole("untranslated") in found:
        return [row.whole("untranslated")]
    # A broken placeholder is a surer fault than any of meaning, and is named whatever else is.
    entries = row.source[0].entry, row.translation[0].entry
    broken = _changed_placeholders(row, entries[0], entries[1]) if entries[0] and entries[1] else []
    if flag := next((f for f in ("wrong_language", "hallucination") if f in flags), ""):
        return [row.whole(flag), *broken]
    if all(entries):
        found = [one for one in found if one.flag != "placeholder_changed"] + broken
    clauses = [one for one in found if _is_clause(one, row)]
    omitted = [one.source for one in clauses if one.source]
    added = [one.translation for one in clauses if one.translation]
    # A number or a name that went with its whole clause is no second fault.
    others = [
        one
        for one in found
        if one.flag not in ("omission", "addition", "short")
        and not (_inside(one.source, omitted) and not one.translation)
        and not (_inside(one.translation, added) and not one.source)
    ]
    terms = [term for term in glossary.find(source) if not term.is_met(translation)]
    missed = [Finding("term_missing", (term.start, term.end)) for term in terms]
    return clauses + _once(others) + missed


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


def _once(found: Sequence[Finding]) -> list[Finding]:
    """A name or a negation that differs is found from each side, and is one fault."""
    kept = [one for one in found if one.flag not in _BY_SIDE]
    for flag in _BY_SIDE:
        if own := [one for one in found if one.flag == flag]:
            source = next((one.source for one in own if one.source), None)
            translation = next((one.translation for one in own if one.translation), None)
            kept.append(Finding(flag, source, translation))
    return kept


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


def _is_clause(found: Finding, row: Row) -> bool:
    """Whether words that were dropped or added are enough to report, or most of a sentence."""
    if found.flag not in ("omission", "addition"):
        return False
    side = int(found.flag == "addition")
    text = row.texts[side][slice(*(found.source or found.translation or (0, 0)))]
    sentences = (row.source, row.translation)[side]
    most = any(text in one.text and len(text) > 0.7 * len(one.text) for one in sentences)
    return most or size(text) >= (_SHORTEST_OMITTED, _SHORTEST_ADDED)[side]


def _inside(span: Span | None, spans: Sequence[Span]) -> bool:
    return span is not None and any(start <= span[0] and span[1] <= end for start, end in spans)

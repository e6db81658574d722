"""Someone else's translation, aligned with its source for review.

The translation's own file is the document, so its layout survives. Its segments are cut into rows
where `check` aligns them, and a passage that it omits becomes a row for the model to draft.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from unabridged.formats import Document, Segment, markup
from unabridged.formats.inline import adopt_tags
from unabridged.formats.opening import Format
from unabridged.records import CheckResult
from unabridged.serve.http.errors import Refusal
from unabridged.serve.review.mending import BREAK, PARAGRAPH_FORMATS, Layout
from unabridged.serve.review.risk import risk
from unabridged.serve.store.records import Findings, LanguagePair
from unabridged.text.flags import in_order
from unabridged.text.languages import Language
from unabridged.text.sentences import split_sentences
from unabridged.text.words import tidy, words

Check = Callable[[list[str], list[str]], CheckResult]
"""`check_documents`, for two lists of sentences."""

_DOUBT_OF_FLAGGED = 0.5
_OMITTED = "The translation lacks this. The draft is the machine's; clear it to leave it out."
_CONTINUED = "Its source is in an earlier row."


class _Sentence(NamedTuple):
    place: int
    """Of its segment."""
    text: str
    start: int | None
    """In the segment's tagged text. None inside a pair of tags, where it cannot be cut."""


@dataclass
class _Row:
    place: int
    start: int = 0
    continues: bool = False
    """Whether it goes on with a link that began in the segment before."""
    sources: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    """Sentence numbers. A row with no targets is an omitted passage."""


def align_prose(
    source: Document, translation: Document, pair: LanguagePair, form: Format, check: Check
) -> tuple[list[Segment], dict[int, Findings], Layout]:
    """The rows' segments, what was found in them, and how they make up the translation's file."""
    sources, targets = map(_sentences, (source, translation), pair.languages)
    if not (sources and targets):
        raise Refusal(f"{(translation if sources else source).name} holds no text to review")
    result = check([one.text for one in sources], [one.text for one in targets])
    if any(one.flag == "unrelated" for one in result.findings):
        raise Refusal(f"{translation.name} does not seem to be a translation of {source.name}")
    rows = _with_omissions(_rows(result, targets), sources, translation, form)
    space, segments, layout = " " * pair.languages[0].spaced, list[Segment](), Layout()
    for place, group in itertools.groupby(rows, lambda row: row.place):
        host, own, first = translation.segments[place], list(group), len(segments)
        starts = [0, *[row.start for row in own if row.targets][1:], len(host.source)]
        pieces = (host.source[start:end] for start, end in itertools.pairwise(starts))
        gaps = []
        for row, after in itertools.zip_longest(own, own[1:]):
            text = markup.escape(space.join(sources[number].text for number in sorted(row.sources)))
            piece = next(pieces) if row.targets else ""
            segment = Segment(key=host.key, source=text, translation=piece.rstrip())
            if row.targets:
                note = _CONTINUED if row.continues and not text else ""
                segments.append(segment.replace(tags=host.tags, note=note))
            else:
                segments.append(segment.replace(flags=("omission",), note=_OMITTED))
            gap = piece[len(piece.rstrip()) :] or " " * pair.languages[1].spaced
            gaps.append(BREAK if after and _are_apart(row, after, sources) else gap)
        layout.append((host.source, list(range(first, len(segments))), gaps))
    return segments, _findings(result, rows, segments), layout


def align_by_key(source: Document, translation: Document) -> list[Segment]:
    """A catalogue's entries with the translations under their keys. A missing one is omitted."""
    given = {segment.key: segment for segment in translation.segments}
    segments = []
    for segment in source.segments:
        if other := given.get(segment.key):
            text, tags = adopt_tags(segment, other.source, other.tags)
            segments.append(segment.replace(translation=text, tags=tags))
        else:
            segments.append(segment.replace(flags=("omission",)))
    return segments


def _sentences(document: Document, language: Language) -> list[_Sentence]:
    found = []
    for place, segment in enumerate(document.segments):
        plain, at = segment.plain(), 0
        ends = segment.locate((n, n + 1) for n in range(len(plain)))
        for sentence in split_sentences(plain, language):
            start = ends[at - 1][1] if at else 0
            at += len(sentence)
            if words(sentence):
                whole = markup.nesting_problem(segment.source[:start]) is None
                found.append(_Sentence(place, tidy(sentence), start if whole else None))
    return found


def _rows(result: CheckResult, targets: Sequence[_Sentence]) -> list[_Row]:
    """A row for each link, in the translation's order. None reaches over two segments."""
    links = {number: link for link in result.links for number in link.translation}
    rows: list[_Row] = []
    for number, sentence in enumerate(targets):
        opens = number == links[number].translation[0]
        if not rows or rows[-1].place != sentence.place or (opens and sentence.start is not None):
            rows.append(_Row(sentence.place, sentence.start or 0, continues=not opens))
        rows[-1].targets.append(number)
        rows[-1].sources += links[number].source if opens else []
    return rows


def _with_omissions(
    rows: list[_Row], sources: Sequence[_Sentence], translation: Document, form: Format
) -> list[_Row]:
    """Each omitted passage goes beside the translation of its neighbour in the source."""
    holder = {number: at for at, row in enumerate(rows) for number in row.sources}
    placed = [((at, 0), row) for at, row in enumerate(rows)]
    before = -1
    runs = itertools.groupby(range(len(sources)), lambda n: (n in holder, sources[n].place))
    for (is_held, paragraph), run in runs:
        numbers = list(run)
        if is_held:
            before = numbers[-1]
            continue
        after = numbers[-1] + 1
        goes_on = after in holder and sources[after].place == paragraph
        if before >= 0 and (sources[before].place == paragraph or not goes_on):
            at, side = holder[before], 1
        else:
            at, side = holder.get(after, 0), -1
        # With no way to begin a paragraph, a whole one is better off beside text than a heading.
        alone = not goes_on and side > 0 and sources[before].place != paragraph
        if alone and form.module not in PARAGRAPH_FORMATS and at + 1 < len(rows):
            sizes = [len(translation.segments[row.place].source) for row in rows[at : at + 2]]
            at, side = (at + 1, -1) if sizes[1] > sizes[0] else (at, side)
        placed.append(((at, side), _Row(rows[at].place, sources=numbers)))
    return [row for _, row in sorted(placed, key=lambda one: one[0])]


def _are_apart(row: _Row, after: _Row, sources: Sequence[_Sentence]) -> bool:
    """Whether one is an omitted passage from another paragraph of the source than the other."""
    if (row.targets and after.targets) or not (row.sources and after.sources):
        return False
    return sources[max(row.sources)].place != sources[min(after.sources)].place


def _findings(
    result: CheckResult, rows: Sequence[_Row], segments: Sequence[Segment]
) -> dict[int, Findings]:
    """Each finding on its row. Its place is a line of the lists that were checked."""
    by_source = {number + 1: at for at, row in enumerate(rows) for number in row.sources}
    by_target = {number + 1: at for at, row in enumerate(rows) for number in row.targets}
    found = {at: Findings(flags=[]) for at, row in enumerate(rows) if row.targets}
    for one in result.findings:
        at = by_source.get(one.source_at) if one.source else by_target.get(one.translation_at)
        if at is None or at not in found:
            continue
        own, segment = found[at], segments[at]
        own.flags = list(in_order([*own.flags, one.flag]))
        in_source = _span(segment, segment.source, one.source)
        in_target = _span(segment, segment.translation or "", one.translation)
        if one.flag.endswith("_changed"):
            own.changed_in_source += in_source
            own.changed_in_target += in_target
        own.omitted += in_source if one.flag == "omission" else []
        own.unsupported += in_target if one.flag == "addition" else []
    # A finding covers a whole run of added sentences, but names only the first.
    added = {n + 1 for link in result.links if not link.source for n in link.translation}
    for own in (found[by_target[line]] for line in added):
        own.flags = own.flags or ["addition"]
    for at, own in found.items():
        segment, doubt = segments[at], _DOUBT_OF_FLAGGED * bool(own.flags)
        own.risk = risk(segment.plain(), segment.plain(segment.translation), doubt, own.flags)
    return found


def _span(segment: Segment, text: str, sought: str) -> list[tuple[int, int]]:
    start = segment.plain(text).find(sought)
    return segment.locate([(start, start + len(sought))], text) if sought and start >= 0 else []

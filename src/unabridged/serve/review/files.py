"""Between a stored document and its file: writing it, reading it again, and its columns."""

import itertools
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from pydantic import BaseModel

from unabridged.errors import UnabridgedError
from unabridged.formats import Segment, Target, markup
from unabridged.formats.opening import format_of
from unabridged.formats.table import columns
from unabridged.serve.http.downloads import File
from unabridged.serve.http.errors import Refusal
from unabridged.serve.http.uploads import Upload
from unabridged.serve.review.mending import mended
from unabridged.serve.store.documents import Store
from unabridged.serve.store.edits import trimmed
from unabridged.serve.store.records import Entry, LeftOut
from unabridged.text.tables import HEADER_WITHIN

_SAMPLES = 3
_SAMPLE_CHARACTERS = 60
_MOST_COLUMNS = 200
_LIKENESSES: tuple[Callable[[Segment], Hashable], ...] = (
    lambda segment: (segment.key, segment.source),
    lambda segment: segment.source,
    # What one release read as text, such as [b], a later one may read as a tag.
    lambda segment: (segment.key, markup.serialise(segment.source, segment.tags)),
)


class Column(BaseModel):
    letter: str
    heading: str
    samples: list[str]


def render(store: Store, document: str) -> File:
    """The file in its own format, with every segment as it now stands."""
    summary, entries = store.read(document)
    settings, content = store.file(document)
    layout, form = settings.get("layout"), format_of(summary.name)
    opened = Upload(summary.name, content, summary.pair, settings).open(translated=bool(layout))
    if layout and form:
        content = mended(opened, form, layout, [_writable(entry) for entry in entries])
    else:
        matched = _matched(opened.segments, entries)
        content = opened.render(list(map(_target, opened.segments, matched)))
    return File(opened.output_name, opened.media_type, content)


def read_again(store: Store) -> None:
    """Bring an earlier release's documents up to this release's readers, which find more text.

    What they find is added at the end, so that every segment keeps its number.
    """
    for document in store.to_read_again():
        summary, entries = store.read(document)
        settings, content = store.file(document)
        try:
            opened = Upload(summary.name, content, summary.pair, settings).open()
        except UnabridgedError as error:
            logging.getLogger("unabridged").warning("warning: %s", error)
            continue
        matched = _matched(opened.segments, entries)
        placed = {entry.number for entry in matched if entry}
        left_out = [LeftOut(**one._asdict()) for one in opened.left_out]
        reason = "the file is now cut differently here; copy this text to its new row, at the end"
        left_out += [
            LeftOut(key=f"segment {entry.number + 1}", text=entry.text, reason=reason)
            for entry in entries
            if entry.version and entry.number not in placed
        ]
        new = [one for one, entry in zip(opened.segments, matched, strict=True) if not entry]
        store.extend(document, new, left_out)


def preview(table: columns.Rows) -> list[Column]:
    """A table's columns. The headings are its first fullest row, as a title has one cell."""
    top = list(itertools.islice(table.values(), HEADER_WITHIN + _SAMPLES))
    header = max(top[:HEADER_WITHIN], key=len, default={})
    below = top[top.index(header) + 1 :] if top else []
    return [
        Column(
            letter=columns.letters(column),
            heading=header.get(column, ""),
            samples=[row[column][:_SAMPLE_CHARACTERS] for row in below if column in row][:_SAMPLES],
        )
        for column in sorted({column for row in top for column in row})[:_MOST_COLUMNS]
    ]


def _matched(segments: Sequence[Segment], entries: Sequence[Entry]) -> list[Entry | None]:
    """Each segment's entry. Releases cut a file differently, so they are matched by their text."""
    matched: list[Entry | None] = [None] * len(segments)
    for likeness in _LIKENESSES:
        taken = {entry.number for entry in matched if entry}
        free: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            if entry.number not in taken:
                free[likeness(entry.segment)].append(entry)
        for place, segment in enumerate(segments):
            if not matched[place] and (alike := free[likeness(segment)]):
                matched[place] = alike.popleft()
    return matched


def _target(segment: Segment, entry: Entry | None) -> Target | None:
    if entry is None or entry.state == "waiting":
        return None
    if entry.version == 0 and segment.translation is not None:
        return None  # it is as it came
    text = _writable(entry)
    for mark in markup.marks(segment.source) if entry.segment.source != segment.source else ():
        text = text.replace(markup.code_of(mark, segment.tags), str(mark), 1)
    return (
        Target(text, reviewed=True)
        if entry.state == "accepted"
        else Target(text, flags=entry.flags)
    )


def _writable(entry: Entry) -> str:
    text = trimmed(entry.segment, entry.text)
    if problem := entry.segment.problem(text):
        raise Refusal(f"Segment {entry.number + 1} cannot be written: {problem}")
    return text

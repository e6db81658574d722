"""Translating a changed file again, without losing what a person did to the earlier output.

A catalogue that holds both languages says itself what is reviewed. For other formats a small
record says which source each piece of the output came from, and what the machine wrote there.
"""

import difflib
import hashlib
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel
from rapidfuzz import fuzz, process

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.document import Document, InputFile
from unabridged.formats.inline import adopt_tags
from unabridged.formats.markup import Mark
from unabridged.formats.opening import Format, read
from unabridged.formats.segment import Segment, Target

_ALIKE = 60


class Written(BaseModel):
    key: str
    source: str
    """A digest."""
    hints: tuple[str, ...]
    text: str
    reviewed: bool
    flags: tuple[str, ...]


class Record(BaseModel):
    format: Literal[1] = 1
    languages: str
    settings: str
    """Digests: of the model and its options, of the input and of the output."""
    input: str
    output: str
    segments: list[Written]


@dataclass(frozen=True)
class Update:
    document: Document
    """Its segments have the translations that can be kept."""
    carried: set[int]
    """The segments whose translation the writer does not know yet."""
    settled: bool = False
    """Nothing has changed since the output was written, so it need not be touched."""
    by_hand: bool = False
    """The output may hold a person's work."""


def digest(data: bytes | str) -> str:
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()[:20]


def record_of(
    reading: InputFile, settings: str, output: bytes, written: Sequence[tuple[Segment, Target]]
) -> Record:
    segments = [
        Written(
            key=segment.key,
            source=digest(segment.source),
            hints=tuple(tag.hint for tag in segment.tags),
            text=target.text,
            reviewed=target.reviewed,
            flags=tuple(target.flags),
        )
        for segment, target in written
    ]
    return Record(
        languages=_languages(reading),
        settings=digest(settings),
        input=_input(reading),
        output=digest(output),
        segments=segments,
    )


def update(
    reading: InputFile, kind: Format, output: InputFile | None, record: Record | None, settings: str
) -> Update:
    """Open a file, with what can be kept of its earlier `output`."""
    fresh = Update(read(reading), set())
    if output is None:
        return fresh
    by_hand = not record or record.output != digest(output.data)
    by_hand |= bool(record and any(one.reviewed for one in record.segments))
    fresh = replace(fresh, by_hand=by_hand)
    foreign = record.languages != _languages(reading) if record else kind.kind == "document"
    if foreign or reading.options.redo == "all":
        return fresh
    try:
        if kind.kind == "bilingual":
            return Update(read(replace(reading, earlier=output)), set(), by_hand=True)
        written = record.segments if record else []
        if kind.kind == "keyed":
            document, segments = _by_key(reading, output, written)
        else:
            document = fresh.document
            found = read(replace(output, keys=[one.key for one in written])).segments
            segments = _by_place(document.segments, found, written)
    except InputError:  # it is not our output any more, and is set aside
        return replace(fresh, by_hand=True)
    same = not record or record.settings == digest(settings)
    if not same:
        segments = [one if one.reviewed else _untranslated(one) for one in segments]
    carried = {place for place, one in enumerate(segments) if one.translation is not None}
    settled = bool(record and same and record.input == _input(reading) and not reading.options.redo)
    return Update(replace(document, segments=segments), carried, settled, by_hand)


def loses_work(output: InputFile, new: bytes) -> bool:
    """Whether a catalogue has a reviewed translation that its new version lacks.

    When translations are redone, all count, as one may be corrected but still marked.
    """
    try:
        old, kept = (read(replace(output, data=data)).segments for data in (output.data, new))
    except InputError:
        return True
    return bool(
        {
            one.translation
            for one in old
            if one.reviewed or (output.options.redo and one.translation)
        }
        - {one.translation for one in kept}
    )


def _by_key(
    reading: InputFile, output: InputFile, written: Sequence[Written]
) -> tuple[Document, list[Segment]]:
    known = {one.key: one for one in written}

    def stale(segment: Segment) -> bool:
        return segment.key in known and known[segment.key].source != digest(segment.source)

    document = read(replace(reading, earlier=output, stale=stale))
    segments = []
    for segment in document.segments:
        if segment.translation is not None and (old := known.get(segment.key)):
            segments.append(segment.model_copy(update=_state(old, segment.translation)))
        else:
            segments.append(segment if segment.reviewed else _untranslated(segment))
    return document, segments


def _by_place(
    segments: Sequence[Segment], found: Sequence[Segment], written: Sequence[Written]
) -> list[Segment]:
    waiting: dict[str, deque[tuple[Written, Segment]]] = defaultdict(deque)
    for old, now in _pair_up(written, found):
        waiting[old.source].append((old, now))
    updated = []
    for segment in segments:
        own = waiting[digest(segment.source)]
        if own:
            # A text that is now there more often takes the last of its translations again.
            old, now = own.popleft() if len(own) > 1 else own[0]
            segment = _adopted(segment, old, now) if segment.translation is None else segment
        updated.append(segment)
    return updated


def _pair_up(written: Sequence[Written], found: Sequence[Segment]) -> list[tuple[Written, Segment]]:
    """What was written, with what stands in its place now. What is unclear is left out."""
    ours = [_wording(one.text) for one in written]
    theirs = [_wording(one.translation or one.source) for one in found]
    places, known = {text: place for place, text in enumerate(theirs)}, set(ours)
    partners = {place: places[text] for place, text in enumerate(ours) if text in places}
    for kind, first, end, low, high in difflib.SequenceMatcher(None, ours, theirs).get_opcodes():
        if end - first == high - low:
            pairs = zip(range(first, end), range(low, high), strict=True)
            partners |= {a: b for a, b in pairs if kind == "equal" or theirs[b] not in known}
            continue
        # Paragraphs came or went here, so an edited one is known by its likeness.
        new = {theirs[place]: place for place in range(low, high) if theirs[place] not in known}
        for place in (place for place in range(first, end) if place not in partners):
            if best := process.extractOne(
                ours[place], list(new), scorer=fuzz.ratio, score_cutoff=_ALIKE
            ):
                partners[place] = new.pop(best[0])
    return [(written[place], found[partners[place]]) for place in sorted(partners)]


def _adopted(segment: Segment, old: Written, now: Segment) -> Segment:
    text, tags = adopt_tags(segment, now.translation or now.source, now.tags, old.hints)
    state = _state(old, text)
    present = set(markup.marks(text))
    # Markup at the ends of a translation is read back as no part of it.
    lost = [mark for mark in markup.marks(segment.source) if mark not in present]
    for mark in (mark for mark in reversed(lost) if mark.kind != "close"):
        before, after = (old.hints[mark.number - 1] in side for side in now.around)
        if mark.kind == "open" and before:
            text = f"{mark}{text}{Mark(mark.number, 'close')}"
        elif mark.kind == "alone" and (before or after):
            text = f"{text}{mark}" if after else f"{mark}{text}"
    if lost and not state["reviewed"] and not markup.tag_problem(segment.source, old.text):
        text = old.text
    return segment.model_copy(update=state | {"translation": text, "tags": tags})


def _state(old: Written, text: str) -> dict[str, object]:
    reviewed = old.reviewed or _wording(text) != _wording(old.text)
    return {"reviewed": reviewed, "flags": () if reviewed else old.flags}


def _untranslated(segment: Segment) -> Segment:
    return segment.model_copy(update={"translation": None, "flags": ()})


def _wording(text: str) -> str:
    """A text without what writing it to a file and reading it back may change."""
    return "".join(markup.TAG.sub("", text).split()).replace("’", "'").lstrip("'")


def _languages(reading: InputFile) -> str:
    return f"{reading.source} {reading.target}"


def _input(reading: InputFile) -> str:
    return digest(digest(reading.data) + repr((reading.options.columns, reading.encoding)))

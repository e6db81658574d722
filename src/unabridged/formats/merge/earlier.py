"""What an earlier output holds that is worth keeping, by the kind of its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import regex

from unabridged.errors import InputError
from unabridged.formats.document import Change, Document, InputFile
from unabridged.formats.merge.carrying import SOURCE_CHANGED, carry
from unabridged.formats.merge.corrections import (
    Earlier,
    as_corrected,
    corrected,
    recorded,
    text_of,
    wording,
)
from unabridged.formats.merge.files import MISSING
from unabridged.formats.merge.packages import same_parts
from unabridged.formats.merge.record import Record, digest
from unabridged.formats.opening import Format, read
from unabridged.formats.segment import Segment

_WORD = regex.compile(rb"[\w\x80-\xff]+")


@dataclass(frozen=True)
class Inheritance:
    document: Document
    """The new source."""
    carried: Mapping[int, Earlier] = field(default_factory=dict)
    """The earlier translation of each place that has one."""
    unplaced: Sequence[str] = ()
    """The keys of a person's translations that have no place in it."""
    base: bytes | None = None
    """The old source with the output's translations. The output's other edits are its difference
    from this. None if there are none, or if the old source is not known."""
    at_risk: bool = False
    """The output may hold edits that nothing here accounts for."""
    typed: frozenset[bytes] = frozenset()
    """The words that people added to a bilingual catalogue."""
    deleted: frozenset[int] = frozenset()
    """Places that are translated anew, though a person took their lines out of the output."""


def input_digest(file: InputFile) -> str:
    return digest(digest(file.data) + repr((file.options.columns, file.encoding or "utf-8")))


def words(data: bytes) -> set[bytes]:
    return set(_WORD.findall(data))


def render(document: Document, translations: Mapping[int, Earlier], kind: Format) -> bytes:
    changes: list[Change | None] = [None] * len(document.segments)
    for place, old in translations.items():
        if document.segments[place].translation is None:
            fitted = old.fitted(document.segments[place], kind.kind == "document")
            changes[place] = Change(*fitted, old.by_hand, old.flags)
    return document.write(changes)


def read_back(file: InputFile, kind: Format, data: bytes, keys: Sequence[str]) -> list[Segment]:
    return reopened(file, kind, data, keys).segments


def reopened(file: InputFile, kind: Format, data: bytes, keys: Sequence[str]) -> Document:
    """A translation of `file`, which was written from segments with these keys."""
    encoding = file.encoding if kind.keeps_encoding else None
    # A catalogue's plural forms are the target's already.
    language = file.target if kind.kind == "keyed" else file.source
    file = replace(file, data=data, source=language, encoding=encoding, in_folder=False)
    return read(replace(file, keys=keys))


def old_source(file: InputFile, record: Record) -> InputFile | None:
    if record.format == 1:
        return replace(file, linked=frozenset()) if record.input == input_digest(file) else None
    options = file.options.replace(
        format=record.chosen_format, columns=record.columns, exclude=record.exclude
    )
    data, linked = record.attachment("source"), frozenset(record.linked)
    return replace(file, data=data, options=options, encoding=record.encoding, linked=linked)


def from_monolingual(
    file: InputFile, kind: Format, document: Document, output: InputFile, record: Record | None
) -> Inheritance:
    """From a document, or a catalogue of keys. Only a catalogue can do without a record."""
    if record and record.is_all_ours(digest(output.data)):
        earlier = [Earlier.of(one) for one in record.segments if not one.reviewed]
        return Inheritance(document, carry(earlier, document.segments, kind.kind)[0])
    source = old_source(file, record) if record else file
    try:
        old = document if source == file else read(source) if source else None
    except InputError:  # an earlier version's reader took it
        source = old = None
    written, keyed = record.segments if record else [], kind.kind == "keyed"
    earlier = recorded(written, old.segments) if old else [Earlier.of(one) for one in written]
    keys = [one.key for one in earlier]
    found = _read_output(source or file, kind, output, keys)
    if source and old and record:
        data = render(old, dict(enumerate(earlier)), kind)
        unedited = found if data == output.data else read_back(source, kind, data, keys)
        earlier = _less_recut(earlier, corrected(earlier, found, unedited, keyed), record)
    elif record:
        earlier = corrected(earlier, found, None, keyed)
    else:
        earlier = _adopted(earlier, found)
    if file.options.accept:  # before this run marks any more
        earlier = [replace(one, flags=()) if _awaits_a_look(one) else one for one in earlier]
    base = render(old, dict(enumerate(earlier)), kind) if old else None
    if keyed:
        earlier += _added(set(keys), found, document.segments)
    carried, unplaced = carry(earlier, document.segments, kind.kind)
    lost = [one.key for one in unplaced if one.layout != "deleted"]
    if base and same_parts(base, output.data):
        return Inheritance(document, carried, lost)
    return Inheritance(document, carried, lost, base, at_risk=not old)


def from_bilingual(
    file: InputFile, kind: Format, document: Document, output: InputFile, record: Record | None
) -> Inheritance:
    """From a catalogue that holds both languages, and says itself what is reviewed."""
    found = document.segments
    if output.data != file.data:
        found = _read_output(file, kind, output, ())
        document = read(replace(file, earlier=output))
    written = record.segments if record else []
    machines = {(one.source, wording(one.text)) for one in written if not one.reviewed}

    def as_earlier(one: Segment) -> Earlier:
        source, text = digest(one.source), text_of(one)
        is_machines = (source, wording(text)) in machines or text == one.source
        by_hand = one.reviewed or not is_machines
        hints = tuple(tag.hint for tag in one.tags)
        return Earlier(one.key, source, text, hints, by_hand, one.flags, one, one)

    given = {n: one for n, one in enumerate(document.segments) if one.translation is not None}
    present = {(one.source, one.translation) for one in given.values()}
    rest = [
        one for one in found if one.translation and (one.source, one.translation) not in present
    ]
    carried, unplaced = carry(list(map(as_earlier, rest)), document.segments, kind.kind)
    carried |= {place: as_earlier(one) for place, one in given.items()}
    known = record.attachment("output") if record else file.data
    typed = {word.encode("latin-1") for word in record.typed} if record else set()
    typed = (now := words(output.data)) - words(known) | typed & now
    return Inheritance(document, carried, [one.key for one in unplaced], typed=frozenset(typed))


def _awaits_a_look(old: Earlier) -> bool:
    """The machine's text is a person's concern too, once they have joined it to another."""
    return old.by_hand or (old.layout == "joined" and old.flags == SOURCE_CHANGED)


def _read_output(
    source: InputFile, kind: Format, output: InputFile, keys: Sequence[str]
) -> list[Segment]:
    try:
        return read_back(source, kind, output.data, keys)
    except InputError as error:
        problem = str(error).replace(source.name, output.name, 1)
        raise InputError(
            f"{problem}. Or give --redo all, which keeps this output in a backup"
        ) from None


def _adopted(blank: Sequence[Earlier], found: Sequence[Segment]) -> list[Earlier]:
    """All of a catalogue that we did not write is a person's, even a text equal to its source."""
    by_key = {one.key: one for one in found}
    is_copy = all(old.text == text_of(by_key[old.key]) for old in blank if old.key in by_key)
    adopted = []
    for old in blank:
        if (own := by_key.get(old.key)) is None:
            adopted.append(replace(old, text=MISSING))
        elif is_copy and len(by_key) == len(blank) > 1:
            adopted.append(old)
        else:
            adopted.append(as_corrected(old, own, ("untranslated",) * (text_of(own) == old.text)))
    return adopted


def _added(known: set[str], found: Sequence[Segment], segments: Sequence[Segment]) -> list[Earlier]:
    """Translations that a person put under a key before the source had it."""
    by_key = {one.key: one for one in found if one.key not in known}
    return [
        as_corrected(Earlier(one.key, "", "", segment=one), by_key[one.key])
        for one in segments
        if one.key in by_key
    ]


def _less_recut(before: Sequence[Earlier], after: list[Earlier], record: Record) -> list[Earlier]:
    """Machine text stays the machine's, though today's reader cuts its source differently."""
    suspects = [n for n, old in enumerate(before) if not old.source_digest and after[n].by_hand]
    machines = "".join("\0" if one.reviewed else wording(one.text) for one in record.segments)
    at = 0
    for n in suspects:
        if (found := after[n].found) and (to := machines.find(wording(text_of(found)), at)) >= 0:
            after[n], at = replace(after[n], source_digest="", by_hand=False), to
    return after

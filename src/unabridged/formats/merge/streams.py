"""Keeping corrections in plain text that is translated as a stream of lines, of any size.

Every line is translated anew, and a person's lines then take the place of the machine's. Memory
grows with the file only if it has corrections.
"""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

import regex

from unabridged.formats.document import BOM, Document, InputFile, Lines
from unabridged.formats.markup import escape
from unabridged.formats.merge import earlier
from unabridged.formats.merge.carrying import SOURCE_CHANGED
from unabridged.formats.merge.corrections import Earlier, recorded
from unabridged.formats.merge.earlier import Inheritance
from unabridged.formats.merge.pairing import follow_sources, link_edits
from unabridged.formats.merge.record import (
    OutputChanged,
    Record,
    Seen,
    Written,
    blocks,
    digest,
    keep_backup,
    look_at,
    save,
)
from unabridged.formats.opening import FORMATS, Format, read
from unabridged.text.lines import decode
from unabridged.text.output import real, reporting_failure
from unabridged.text.windows import windows
from unabridged.text.wrapping import unwrapped

KIND = "stream"

_TEXT = FORMATS[".txt"]
_BY_HAND = "\0"
"""Starts a line that we wrote for a person, so that it equals no line of the output."""


class Correction(NamedTuple):
    span: int
    """How many lines of the source it stands for."""
    lines: Sequence[str]
    flags: tuple[str, ...] = ()


@dataclass
class Corrections:
    """A person's lines, by the place of their source in the new file, from 0."""

    placed: dict[int, Correction] = field(default_factory=dict)
    added: dict[int, list[str]] = field(default_factory=dict)
    """Lines with no source, which come before that place."""
    lost: bool = False

    @staticmethod
    def find(file: InputFile, record: Record, output: str) -> "Corrections":
        """`file` is the new source."""
        source = earlier.old_source(file, record)
        assert source
        found, sources, machines = Corrections(), _lines(source.text()), _machines(source, record)
        new, own = _lines(file.text()), _lines(output)
        held = {_span(one.key).start: one for one in record.segments if one.reviewed}
        # A document's keys count a lone CR as the end of a line, so they may name the wrong ones.
        found.lost = bool(held) and record.kind != KIND and any("\r" in one for one in sources)
        by_hand = {n for one in held.values() for n in _span(one.key)}
        # Who corrects one line of a wrapped sentence counts on the others staying as they are.
        edited = {n for link in link_edits(machines, own) for n in link.old}
        for span in _wrapped_sentences(source, sources):
            by_hand.update(() if edited.isdisjoint(span) else span)
        machines = [_BY_HAND * (n in by_hand) + line for n, line in enumerate(machines)]
        links = list(link_edits(machines, own))
        mine = {i for link in links for i in link.old if link.new}
        places = {i: j for j, i in follow_sources(sources, new, (sources, new), mine).items()}
        # A line that was added follows the nearest line above it that is still there.
        after = [0]
        for i in range(len(machines)):
            after.append(places[i] + 1 if i in places else after[-1])
        for old, span in links:
            lines, now = own[span.start : span.stop], [places.get(i) for i in old]
            if not old:
                found.added.setdefault(after[old.start], []).extend(lines)
            elif (first := now[0]) is not None and now == list(range(first, first + len(old))):
                was = held.get(old.start)
                flags = was.flags if was and was.text.split() == " ".join(lines).split() else ()
                if sources[old.start : old.stop] != new[first : first + len(old)]:
                    flags = SOURCE_CHANGED
                elif file.options.accept:
                    flags = ()
                if flags and file.options.redo:
                    found.lost = True
                else:
                    found.placed[first] = Correction(len(old), lines, flags)
            else:
                found.lost |= any(map(str.strip, lines))
        found._drop_partial(_wrapped_sentences(file, new))
        return found

    def _drop_partial(self, sentences: Iterable[range]) -> None:
        """A person's lines would not fit among the machine's for the rest of their sentence."""
        covered = self.flags
        for span in sentences:
            if not all(n in covered for n in span):
                dropped = [self.placed.pop(n) for n in span if n in self.placed]
                self.lost |= bool(dropped)

    @property
    def flags(self) -> dict[int, tuple[str, ...]]:
        """For each place that a person's lines stand for."""
        return {at + n: one.flags for at, one in self.placed.items() for n in range(one.span)}

    def among(self, lines: Iterable[str]) -> Iterator[str]:
        """The machine's lines, with a person's in their place."""
        covered, count = self.flags, 0
        for count, line in enumerate(lines, 1):
            yield from self.added.get(count - 1, ())
            if own := self.placed.get(count - 1):
                yield from own.lines
            elif count - 1 not in covered:
                yield line
        yield from self.added.get(count, ())

    def over(self, rendered: bytes) -> bytes:
        text = rendered.decode()
        newline = Lines(text).newline
        end = newline * text.endswith(("\r", "\n"))
        return (BOM * text.startswith(BOM) + newline.join(self.among(_lines(text))) + end).encode()


def inherit(
    file: InputFile, kind: Format, document: Document, output: InputFile, record: Record
) -> tuple[Inheritance, Corrections | None]:
    """The corrections of a stream, for a run that reads the file whole."""
    if (is_ours := record.is_all_ours(digest(output.data))) or kind != _TEXT:
        return Inheritance(document, at_risk=not is_ours), None
    found, carried = Corrections.find(file, record, output.text()), {}
    covered, deleted = found.flags, set()
    for place, segment in enumerate(document.segments):
        span = _span(segment.key)
        own = [found.placed[n] for n in span if n in found.placed]
        if not all(n in covered for n in span):
            continue
        if text := escape(" ".join(line for one in own for line in one.lines).strip()):
            flags = max(one.flags for one in own)
            read_back = segment.replace(source=text)
            source = digest(segment.source)
            carried[place] = Earlier(segment.key, source, text, (), True, flags, segment, read_back)
        else:
            deleted.add(place)
    return Inheritance(document, carried, deleted=frozenset(deleted)), found


class StreamedOutput:
    """An output for a stream of lines, with a record, in which corrections outlast the run."""

    def __init__(self, source: InputFile | None, output: Path) -> None:
        """`source` is read from its name. Without it, the lines are no text file's translation."""
        self._source, self._output = source, output
        self.backup: Path | None = None
        self._read(look_at(output))

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """For the machine's lines. They reach the output when the last one is there."""
        folder = real(self._output).parent
        with (
            reporting_failure(self._output),
            tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder) as machines,
            tempfile.TemporaryFile(dir=folder) as source,
        ):
            source.writelines(blocks(Path(self._source.name)) if self._source else ())
            yield machines
            while True:
                if (seen := look_at(self._output)) != self._seen:
                    source.seek(0)
                    self._read(seen, source.read())
                try:
                    return self._save(machines, source)
                except OutputChanged:
                    continue

    def _read(self, seen: Seen, data: bytes | None = None) -> None:
        self._seen, file, record = seen, self._source, seen.record
        self.corrections = Corrections()
        if not seen.digest or (record and record.is_all_ours(seen.digest)):
            return
        self.corrections.lost = True
        if not (file and record and file.options.redo != "all"):
            return
        if record.languages == f"{file.source} {file.target}" and record.kind in (KIND, _TEXT.name):
            data = b"".join(blocks(Path(file.name))) if data is None else data
            text = decode(b"".join(blocks(self._output)), str(self._output), "utf-8")
            self.corrections = Corrections.find(replace(file, data=data), record, text)

    def _save(self, machines: IO[str], source: IO[bytes]) -> None:
        file, found = self._source, self.corrections
        if found.lost:
            reason = "it has text or edits that the new translation lacks"
            self.backup = keep_backup(self._output, reason)

        def lines() -> Iterator[str]:
            machines.seek(0)
            yield from (line.removesuffix("\n") for line in machines)

        record = Record(kind="report", edited=bool(found.placed or found.added))
        attachments = {}
        if file:
            record.kind, record.encoding = KIND, file.encoding
            record.chosen_format = file.options.format
            record.languages = f"{file.source} {file.target}"
            record.segments = [_written(at, one) for at, one in found.placed.items() if one.lines]
            one_for_one = {
                at: one._replace(lines=[" ".join(one.lines), *[""] * (one.span - 1)])
                for at, one in found.placed.items()
                if one.lines
            }
            source.seek(0)
            base = _encoded(Corrections(one_for_one).among(lines()))
            attachments = {"source": iter(lambda: source.read(1 << 20), b""), "output": base}
        save(self._output, _encoded(found.among(lines())), record, attachments, self._seen)


def _written(place: int, one: Correction) -> Written:
    key, text = f"lines {place + 1}-{place + one.span}", " ".join(one.lines)
    return Written(key=key, source="", text=text, reviewed=True, flags=one.flags)


def _machines(source: InputFile, record: Record) -> list[str]:
    """What we wrote for each line of the old source."""
    if record.kind == KIND:
        return _lines(record.attachment("output").decode())
    document = read(replace(source, name="source.txt"))
    written = dict(enumerate(recorded(record.segments, document.segments)))
    return _lines(earlier.render(document, written, _TEXT).decode())


def _wrapped_sentences(file: InputFile, lines: Sequence[str]) -> Iterator[range]:
    """The places of the lines that are translated together. A chosen format is line for line."""
    groups = () if file.options.format else unwrapped(lines, file.source)
    edges = itertools.accumulate((len(group.lines) for group in groups), initial=0)
    return (range(start, end) for start, end in itertools.pairwise(edges) if end > start + 1)


def _lines(text: str) -> list[str]:
    lines = text.removeprefix(BOM).replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def _encoded(lines: Iterable[str]) -> Iterator[bytes]:
    for window in windows(lines):
        yield "".join(f"{line}\n" for line in window).encode()


def _span(key: str) -> range:
    """The places of the lines that a key such as `lines 4-6` names."""
    numbers = [int(number) for number in regex.findall(r"\d+", key)]
    return range(numbers[0] - 1, numbers[-1])

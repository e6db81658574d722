"""What every format's reader is given, and what it gives back."""

import bisect
import codecs
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import regex

from unabridged.errors import ConfigError, InputError
from unabridged.formats import markup
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment, Target, count_words
from unabridged.text.languages import Language
from unabridged.text.lines import MAX_LINE_CHARACTERS, decode

LINE_END = regex.compile(r"\r\n|\r|\n")
BOM = "\ufeff"

# Python's `html` module raises on a number of so many digits.
_ENDLESS_REFERENCE = regex.compile(r"&#[0-9]{4000}")


class UnsupportedFormat(InputError):
    """The file is sound, but of a kind that is not read. In a folder it is copied."""


@dataclass(frozen=True)
class InputFile:
    name: str
    data: bytes
    source: Language
    target: Language
    options: FileOptions = field(default_factory=FileOptions)
    encoding: str | None = None
    """The user's, which overrules what the file declares."""
    earlier: "InputFile | None" = None
    """The output of an earlier run, from which a bilingual catalogue takes what it lacks."""
    linked: frozenset[str] = frozenset()
    """The anchors that the other pages of its folder link to."""
    in_folder: bool = False
    """It was found and not named by the user, so it may not be meant for translation."""
    keys: Sequence[str] = ()
    """When an output is read back: the keys of the segments that it was written from."""
    output_suffix: str = ""
    """Which to write, for a format that is converted to one of several."""

    def text(self, declared: str | None = None) -> str:
        """The file as text. A byte-order mark stays, so that it is written back."""
        try:
            text = decode(self.data, self.name, self.encoding or declared or "utf-8")
        except ConfigError:
            if self.encoding:
                raise
            raise InputError(
                f"{self.name}: it declares the encoding {declared!r}, which is not known; name "
                "the right one with --encoding"
            ) from None
        if found := _ENDLESS_REFERENCE.search(text):
            place = Lines(text).key(found.start())
            raise InputError(f"{self.name}, {place}: this &# names no character; remove it")
        return text


class Change(NamedTuple):
    segment: Segment
    text: str
    reviewed: bool
    flags: Sequence[str]


Changes = Sequence[Change | None]
"""One for each segment, with None for those that stay as they are in the file."""


class Passage(NamedTuple):
    """Visible text that is in no segment, and why."""

    key: str
    text: str
    reason: str


Span = tuple[int, int]


class Outline(NamedTuple):
    """Where the whole entries of a catalogue stand in its text."""

    text: str
    encoding: str
    entries: Mapping[str, Mapping[str, Span]]
    """By the key of their parent, which is empty at the top, and then by their own."""
    nests_by_indent: bool


@dataclass(frozen=True)
class Document:
    """Each visible word of a file is in one of `segments`, `kept` and `left_out`."""

    name: str
    segments: list[Segment]
    write: Callable[[Changes], bytes]
    media_type: str = "text/plain"
    output_name: str = ""
    kept: Sequence[Passage] = ()
    """What is not meant to be translated, such as code or text marked `translate="no"`."""
    left_out: Sequence[Passage] = ()
    """What a reader of the translation will miss, as it cannot be translated."""
    outline: Outline | None = None
    """To merge by key. Its entries are noted only when an output is read back."""

    def __post_init__(self) -> None:
        for segment in self.segments:
            if len(segment.source) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self.name}, {segment.key}: over {MAX_LINE_CHARACTERS:,} characters in one "
                    "piece; break it into paragraphs"
                )

    @property
    def kept_words(self) -> int:
        """How many words are kept on purpose, with those of code inside sentences."""
        lone = (text for one in self.segments for text in _lone_texts(one))
        return sum(map(count_words, [*lone, *(one.text for one in self.kept)]))

    @property
    def translated_words(self) -> int:
        return sum(count_words(markup.TAG.sub("", one.source)) for one in self.segments)

    def render(self, targets: Sequence[Target | None]) -> bytes:
        """The file with a target for each segment. None leaves a segment as the file has it."""
        if len(targets) != len(self.segments):
            raise InputError(f"{self.name} has {len(self.segments)} segments, not {len(targets)}")
        changes = []
        for segment, target in zip(self.segments, targets, strict=True):
            if target and (problem := segment.problem(target.text)):
                raise InputError(f"{self.name}, {segment.key}: {problem}")
            changes.append(Change(segment, *target) if target else None)
        return self.write(changes)


def _lone_texts(segment: Segment) -> list[str]:
    return [markup.reading(mark, segment.tags) for mark in markup.marks(segment.source)]


class Slot(NamedTuple):
    """A stretch of a text file that one segment fills."""

    start: int
    end: int
    segment: Segment
    serialise: Callable[[Segment, str], str]
    """From tagged text to the format's own code."""
    within: Span | None = None
    """The markup that holds it, as a tag holds its title. That may move in another slot's text."""


class Edit(NamedTuple):
    start: int
    end: int
    code: str
    within: Span | None = None


def spliced(
    name: str,
    text: str,
    slots: Sequence[Slot],
    encode: Callable[[str], bytes] = str.encode,
    labels: Sequence[Edit] = (),
) -> Document:
    """A document that changes nothing outside its slots.

    `labels` name its new language, and so are made only when a word changes.
    """

    def write(changes: Changes) -> bytes:
        edits = [
            Edit(slot.start, slot.end, slot.serialise(change.segment, change.text), slot.within)
            for slot, change in zip(slots, changes, strict=True)
            if change and change.text != slot.segment.source
        ]
        edits += labels if edits else ()
        holders = {one.within for each in (slots, labels) for one in each if one.within}
        waiting = [*((*span, None) for span in holders), *(edit[:3] for edit in edits)]
        waiting.sort(key=lambda one: (one[0], -one[1], one[2] is not None), reverse=True)
        return encode(splice(text, _nested(text, waiting, len(text) + 1)))

    return Document(name, [slot.segment for slot in slots], write)


def _nested(
    text: str, waiting: list[tuple[int, int, str | None]], limit: int
) -> Iterator[tuple[int, int, str]]:
    """The outermost edits before `limit`, each with those inside it made. None changes nothing."""
    while waiting and waiting[-1][0] < limit:
        start, end, code = waiting.pop()
        inner = list(_nested(text, waiting, end))
        if code is None:
            code = splice(text[start:end], ((a - start, b - start, new) for a, b, new in inner))
        elif inner:
            code = _swapped(code, [(text[a:b], new) for a, b, new in inner])
        yield start, end, code


def _swapped(code: str, pairs: Sequence[tuple[str, str]]) -> str:
    """Markup has moved with its words, so it is found again by its own code."""
    new: dict[str, list[str]] = {}
    for old, one in reversed(pairs):
        new.setdefault(old, []).append(one)
    pattern = regex.compile(r"\L<old>", old=list(new), cache_pattern=False)
    return str(pattern.sub(lambda at: new[at[0]].pop() if new[at[0]] else at[0], code))


def encoding_label(encoding: str) -> str:
    """The name by which a page or an XML file declares an encoding."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    return (
        name.replace("iso8859", "iso-8859").replace("cp125", "windows-125").replace("euc_", "euc-")
    )


def with_pairs_joined(text: str) -> str:
    """Escapes give a letter beyond the first plane as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def newline_of(text: str) -> str:
    return found[0] if (found := LINE_END.search(text)) else "\n"


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


class Lines:
    """A text's lines, whichever way they end."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.starts, self.ends = array("l", [text.startswith(BOM)]), array("l")
        for end in LINE_END.finditer(text):
            self.ends.append(end.start())
            self.starts.append(end.end())
        self.ends.append(len(text))
        self.newline = newline_of(text)

    def __iter__(self) -> Iterator[str]:
        return (self._text[start:end] for start, end in zip(self.starts, self.ends, strict=True))

    @cached_property
    def texts(self) -> list[str]:
        return list(self)

    def key(self, offset: int) -> str:
        return f"line {max(1, bisect.bisect_right(self.starts, offset))}"

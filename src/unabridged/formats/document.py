"""What every format's reader is given, and what it gives back."""

import bisect
import codecs
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment, Target, count_words
from unabridged.text.languages import Language
from unabridged.text.lines import MAX_LINE_CHARACTERS, decode

LINE_END = regex.compile(r"\r\n|\r|\n")
BOM = "\ufeff"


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
    """The output of an earlier run, from which catalogues take the translations that they lack."""
    stale: Callable[[Segment], bool] = lambda _: False
    """Whether that output's translation under the segment's key is out of date."""
    in_folder: bool = False
    """It was found and not named by the user, so it may not be meant for translation."""
    keys: Sequence[str] = ()
    """When an output is read back: the keys of the segments that it was written from."""

    def text(self, declared: str | None = None) -> str:
        """The file as text. A byte-order mark stays, so that it is written back."""
        return decode(self.data, self.name, self.encoding or declared or "utf-8")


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
        inline = (tag.text for segment in self.segments for tag in segment.tags)
        return sum(map(count_words, [*inline, *(one.text for one in self.kept)]))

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


class Slot(NamedTuple):
    """A stretch of a text file that one segment fills."""

    start: int
    end: int
    segment: Segment
    serialise: Callable[[Segment, str], str]
    """From tagged text to the format's own code."""


def spliced(
    name: str, text: str, slots: Sequence[Slot], encode: Callable[[str], bytes] = str.encode
) -> Document:
    """A document that changes nothing outside its slots, which must be in order."""

    def write(changes: Changes) -> bytes:
        edits = [
            (slot.start, slot.end, slot.serialise(change.segment, change.text))
            for slot, change in zip(slots, changes, strict=True)
            if change and change.text != slot.segment.source
        ]
        return encode(splice(text, edits))

    return Document(name, [slot.segment for slot in slots], write)


def encoding_label(encoding: str) -> str:
    """The name by which a page or an XML file declares an encoding."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    return (
        name.replace("iso8859", "iso-8859").replace("cp125", "windows-125").replace("euc_", "euc-")
    )


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


class Lines:
    """A text's lines, whichever way they end."""

    def __init__(self, text: str) -> None:
        ends = list(LINE_END.finditer(text))
        self.starts: list[int] = [int(text.startswith(BOM)), *(end.end() for end in ends)]
        self.ends: list[int] = [*(end.start() for end in ends), len(text)]
        self.texts = [text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]
        self.newline: str = ends[0][0] if ends else "\n"

    def key(self, offset: int) -> str:
        return f"line {max(1, bisect.bisect_right(self.starts, offset))}"

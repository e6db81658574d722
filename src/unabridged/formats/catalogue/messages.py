"""One message of a catalogue: its segments, the translation that it has, and the one to write."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import regex

from unabridged.errors import InputError
from unabridged.formats import markup, placeholders
from unabridged.formats.catalogue import icu
from unabridged.formats.catalogue.plurals import one_stands_alone
from unabridged.formats.document import Change, Changes, InputFile, Passage
from unabridged.formats.inline import Piece, adopt_tags, compose_any, partners, text_pieces
from unabridged.formats.segment import Segment

AUTHOR = "unabridged"

ELEMENT = regex.compile(r"(</?[\w:-]{1,40}+(?:\s[^<>]{0,500}+)?/?>)")
# BBCode, and the links of wikis and of Markdown. What finds no partner is text.
_BRACKETS = r"""
    (?P<page> \[\[ [^\[\]|\n]{1,200}+ \]\] )
  | (?P<link> \[\[ [^\[\]|\n]{1,200}+ \| | \[ (?:https?://|\$\d) [^\s\[\]]{0,500}+ [ ]
            | \[ (?= [^\[\]\n]{1,200}+ \]\( (?&address) ) )
  | \[ (?P<closing>/?) (?P<name>[a-zA-Z_]{1,20}+) (?:=[^\[\]\n]{0,500}+)? \]
  | (?P<closing>\]) (?: \] | \( (?P<address> (?:https?:|mailto:|[/\#{%$]) [^\s()]{0,500}+ \) ) )?
"""
_MARKUP = regex.compile(
    r"<(?P<closing>/?)(?P<name>[\w:-]{1,40}+)(?:\s[^<>]{0,500}+)?/?> |" + _BRACKETS, regex.VERBOSE
)
_BLOCK = regex.compile(r"(?i)p|div|h[1-6]|[uod]l|li|d[td]|t(?:able|head|body|[rdh])|blockquote")
_WIKI_CHOICE = regex.compile(r"\{\{(?:PLURAL|GENDER):[^{}|]{0,80}+\|([^{}]{1,500}+)\}\}")
_NOTE = "machine translation"


class Message:
    __slots__ = ("_after", "_before", "_file", "_key", "_source", "_syntax", "_tags", "segments")

    def __init__(
        self,
        file: InputFile,
        key: str,
        pieces: Sequence[Piece],
        note: str = "",
        syntax: str = "",
        count: int | None = None,
        max_length: int | None = None,
    ) -> None:
        sentence = compose_any(pieces)
        self._file, self._key, self._syntax = file, key, syntax
        self._source, self._tags = sentence.source, sentence.tags
        self._before, self._after = sentence.before, sentence.after
        self.segments = [
            Segment(
                key=f"{key} [{one.label}]" if one.label else key,
                source=one.text,
                tags=sentence.tags,
                note="\n".join(filter(None, [note, one.label and f"Case: {one.label}"])),
                syntax="icu" if one.label else syntax,
                count=one.count if one.label else count,
                only_count=(one.count if one.label else count) == 1
                and one_stands_alone(file.target),
                max_length=max_length,
            )
            for one in self._parse(self._source, self._file).worded
        ]

    def adopt(self, pieces: Sequence[Piece], reviewed: bool, flags: Iterable[str] = ()) -> None:
        """Note a translation that exists already."""
        if not (sentence := compose_any(pieces)).source.strip():
            return
        whole = Segment(key=self._key, source=self._source, tags=self._tags)
        text, tags = adopt_tags(whole, sentence.source, sentence.tags)
        variants = self._parse(self._source, self._file).worded
        given = {one.label: one.text for one in self._parse(text).variants}
        usual = list(given.values())[-1] if any(one.label for one in variants) else text
        state = {"tags": tags, "reviewed": reviewed, "flags": tuple(flags)}
        self.segments = [
            segment.replace(translation=given.get(one.label, usual), **state)
            for segment, one in zip(self.segments, variants, strict=False)
        ]

    def serialise(self, changes: Changes, quote: Callable[[str], str] = str) -> str | None:
        """The whole translation in the format's code. None if the one that it has will do."""
        texts = [
            change.text if change else segment.translation
            for segment, change in zip(self.segments, changes, strict=True)
        ]
        if texts == [segment.translation for segment in self.segments]:
            return None
        message = self._parse(self._source, self._file)
        labelled = {one.label: one.text for one in message.variants}
        unchanged = dict(labelled)
        for one, text in zip(message.worded, texts, strict=True):
            if text is not None and text != one.text:
                labelled[one.label] = icu.escaped(text) if one.label or not self._syntax else text
        whole = message.join(labelled)
        if labelled == unchanged and self._parse(self._source).variants == [
            replace(one, count=None) for one in message.variants
        ]:
            whole = self._source
        return self._before + markup.serialise(whole, self.segments[0].tags, quote) + self._after

    def _parse(self, text: str, file: InputFile | None = None) -> icu.Message:
        try:
            return icu.Message(text, (file.source, file.target) if file else None)
        except icu.TooComplex:
            raise InputError(
                f"{self._file.name}, {self._key}: over {icu.MAX_VARIANTS} cases, or choices "
                f"nested over {icu.MAX_DEPTH} deep; split the message"
            ) from None


def string_pieces(text: str, syntax: str = "") -> list[Piece]:
    """A string, in which paired elements are markup unless their order could matter."""
    pieces = _elements(text)
    pairs = partners(pieces)
    paired = {*pairs, *pairs.values(), *(n for n, one in enumerate(pieces) if one.kind == "alone")}
    inside = [one for place in paired for one in placeholders.find(pieces[place].code, syntax)]
    in_turn = [*filter(placeholders.in_turn, placeholders.find(text, syntax))]
    if len(in_turn) > 1 and any(map(placeholders.in_turn, inside)):
        paired = set()
    return _with_breaks(
        [
            piece if place in paired else Piece("text", piece.code, piece.code)
            for place, piece in enumerate(pieces)
        ]
    )


def count_pairs(text: str) -> int:
    """How many of a string's elements are opened and closed, properly nested."""
    return len(partners(_elements(text)))


def _elements(text: str) -> list[Piece]:
    pieces, done = [], 0
    for found in _MARKUP.finditer(text):
        pieces += text_pieces(text[done : found.start()])
        done = found.end()
        if found["page"]:  # its text is its address
            pieces.append(Piece("alone", found[0][2:-2], found[0]))
        else:
            kind: Literal["open", "close"] = "close" if found["closing"] else "open"
            pieces.append(Piece(kind, "", found[0], found["name"] or "[link"))
    return pieces + text_pieces(text[done:])


def _with_breaks(pieces: Sequence[Piece]) -> list[Piece]:
    """The tags between two blocks become one break. It reads as a tab, which ends a sentence."""
    seen = [0, *itertools.accumulate(bool(_BLOCK.fullmatch(one.name)) for one in pieces)]
    # What holds a block is one too.
    blocks = {
        place
        for first, last in partners(pieces).items()
        if seen[first] < seen[last]
        for place in (first, last)
    }
    result: list[Piece] = []
    for _, group in itertools.groupby(
        range(len(pieces)), lambda place: place in blocks or pieces[place].code.isspace()
    ):
        places = list(group)
        own = [pieces[place] for place in places]
        if blocks.intersection(places):
            code = "".join(one.code for one in own)
            own = [Piece("alone", "\t", code, hint="".join(one.code for one in own if one.name))]
        result += own
    return result


def left_out_of(segments: Iterable[Segment]) -> list[Passage]:
    """The words in MediaWiki's choices, which are protected whole as placeholders."""
    return [
        Passage(
            segment.key, found[1].replace("|", " "), "a choice of words in {{PLURAL}} or {{GENDER}}"
        )
        for segment in segments
        if segment.translation is None
        for found in _WIKI_CHOICE.finditer(segment.source)
    ]


def share_out(messages: Iterable[Message], changes: Changes) -> Iterator[Changes]:
    """The changes of each message."""
    done = 0
    for message in messages:
        yield changes[done : (done := done + len(message.segments))]


def state_of(segments: Sequence[Segment], changes: Changes) -> tuple[bool, str]:
    """Whether all of an entry is reviewed, and if not, the comment that says what to check."""
    states: list[Change | Segment] = [
        change or segment for segment, change in zip(segments, changes, strict=True)
    ]
    flags = dict.fromkeys(flag for one in states if not one.reviewed for flag in one.flags)
    comment = f"{_NOTE}; check: {', '.join(flags)}" if flags else _NOTE
    return all(one.reviewed for one in states), comment


def flags_in(comment: str) -> list[str]:
    return list(regex.findall(r"\w+", comment.partition("; check:")[2]))

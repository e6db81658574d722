"""One message of a catalogue: its segments, the translation that it has, and the one to write."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import regex

from unabridged.errors import InputError
from unabridged.formats import markup, placeholders
from unabridged.formats.catalogue import icu
from unabridged.formats.document import Change, Changes, InputFile
from unabridged.formats.inline import Piece, adopt_tags, compose, partners, text_pieces
from unabridged.formats.segment import Segment

AUTHOR = "unabridged"

ELEMENT = regex.compile(r"(</?[\w:-]{1,40}+(?:\s[^<>]{0,500}+)?/?>)")
_BLOCK = regex.compile(r"(?i)p|div|h[1-6]|[uod]l|li|d[td]|t(?:able|head|body|[rdh])|blockquote")
_NOTE = "machine translation"


class Message:
    def __init__(
        self,
        file: InputFile,
        key: str,
        pieces: Sequence[Piece],
        note: str = "",
        syntax: str = "",
        count: int | None = None,
    ) -> None:
        sentence = compose(pieces) or compose(pieces, trim=False)
        assert sentence is not None
        self._place = f"{file.name}, {key}"
        self._before = "".join(piece.code for piece in pieces[: sentence.first])
        self._after = "".join(piece.code for piece in pieces[sentence.end :])
        self._whole = Segment(key=key, source=sentence.source, tags=sentence.tags, syntax=syntax)
        self._icu = self._parse(sentence.source, file)
        self._variants = [one for one in self._icu.variants if one.text.strip()]
        self.segments = [
            Segment(
                key=f"{key} [{one.label}]" if one.label else key,
                source=one.text,
                tags=sentence.tags,
                note="\n".join(filter(None, [note, one.label and f"Case: {one.label}"])),
                syntax="icu" if one.label else syntax,
                count=one.count if one.label else count,
            )
            for one in self._variants
        ]

    def adopt(self, pieces: Sequence[Piece], reviewed: bool, flags: Iterable[str] = ()) -> None:
        """Note a translation that exists already."""
        sentence = compose(pieces) or compose(pieces, trim=False)
        if sentence is None or not sentence.source.strip():
            return
        text, tags = adopt_tags(self._whole, sentence.source, sentence.tags)
        given = {one.label: one.text for one in self._parse(text).variants}
        usual = list(given.values())[-1] if any(one.label for one in self._variants) else text
        state = {"tags": tags, "reviewed": reviewed, "flags": tuple(flags)}
        self.segments = [
            segment.model_copy(update=state | {"translation": given.get(one.label, usual)})
            for segment, one in zip(self.segments, self._variants, strict=True)
        ]

    def serialise(self, changes: Changes, quote: Callable[[str], str] = str) -> str | None:
        """The whole translation in the format's code. None if the one that it has will do."""
        texts = [
            change.text if change else segment.translation
            for segment, change in zip(self.segments, changes, strict=True)
        ]
        if texts == [segment.translation for segment in self.segments]:
            return None
        labelled = {one.label: one.text for one in self._icu.variants}
        unchanged = dict(labelled)
        for one, text in zip(self._variants, texts, strict=True):
            labelled[one.label] = one.text if text is None else text
        whole = self._icu.join(labelled)
        if labelled == unchanged and self._parse(self._whole.source).variants == [
            replace(one, count=None) for one in self._icu.variants
        ]:
            whole = self._whole.source
        return self._before + markup.serialise(whole, self.segments[0].tags, quote) + self._after

    def _parse(self, text: str, file: InputFile | None = None) -> icu.Message:
        try:
            return icu.Message(text, (file.source, file.target) if file else None)
        except icu.TooComplex:
            raise InputError(
                f"{self._place}: over {icu.MAX_VARIANTS} cases, or choices nested over "
                f"{icu.MAX_DEPTH} deep; split the message"
            ) from None


def string_pieces(text: str, syntax: str = "") -> list[Piece]:
    """A string, in which paired elements are markup unless their order could matter."""
    pieces = _elements(text)
    pairs = partners(pieces)
    paired = {*pairs, *pairs.values()}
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
    pieces = []
    for place, part in enumerate(ELEMENT.split(text)):
        if place % 2:
            name = regex.match(r"</?([\w:-]+)", part)[1]
            kind = "close" if part[1] == "/" else "open"
            pieces.append(Piece(kind, "", part, name))  # type: ignore[arg-type]
        else:
            pieces += text_pieces(part)
    return pieces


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

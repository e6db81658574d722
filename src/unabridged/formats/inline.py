"""From the text and codes that a format finds in a paragraph, to one tagged sentence."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import regex

from unabridged.formats.markup import TAG, Mark, Tag, escape, mark_of, marks
from unabridged.formats.segment import Segment, has_words
from unabridged.text.spans import find_spans

WORD = "\ufffc"
"""The text of a lone piece that has a part in the sentence but no wording, such as a picture."""

_shared_tag = lru_cache(4096)(Tag)
_shared_frame = lru_cache(4096)(lambda before, after: (before, after))
"""A long file has the same markup over and over, which is then held once."""
_EDGES = regex.compile(r"(?s)(\s*+)(.*\S)?(\s*)")
_RUNS_ON = regex.compile(r"[\p{L}\p{N},][\"'”’)]?\s*$")
_STARTS_SMALL = regex.compile(r"\s*[\"'“‘(]?\p{Ll}")


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Literal["text", "open", "close", "alone"]
    text: str = ""
    """What a reader sees of it."""
    code: str = ""
    """How the format writes it."""
    name: str = ""
    """A closing piece ends the latest opening one of its name."""
    hint: str = ""


@dataclass(frozen=True)
class Sentence:
    first: int
    end: int
    """The pieces that it takes. The others are spacing, or markup around the whole."""
    source: str
    tags: tuple[Tag, ...]
    owners: tuple[int, ...]
    """The piece that each tag starts with."""
    around: tuple[tuple[str, ...], tuple[str, ...]]
    before: str
    after: str
    """The code of the pieces that it does not take."""

    def segment(self, key: str, note: str = "", running: bool = True) -> Segment:
        return Segment(
            key=key,
            source=self.source,
            tags=self.tags,
            note=note,
            running=running,
            around=self.around,
        )


def text_pieces(code: str, decode: Callable[[str], str] = str) -> list[Piece]:
    """Text, with the space at its ends apart."""
    return [Piece("text", decode(part), part) for part in _EDGES.match(code).groups() if part]


def partners(pieces: Sequence[Piece]) -> dict[int, int]:
    """The place of each opening piece's closing one. Those that overlap have none."""
    opened: list[int] = []
    by_name: dict[str, int] = defaultdict(int)
    found = {}
    for place, piece in enumerate(pieces):
        if piece.kind == "open":
            opened.append(place)
            by_name[piece.name] += 1
        elif piece.kind == "close" and by_name[piece.name]:
            while True:
                name = pieces[start := opened.pop()].name
                by_name[name] -= 1
                if name == piece.name:
                    found[start] = place
                    break
    return found


def compose(pieces: Sequence[Piece]) -> Sentence | None:
    """The pieces as tagged text, less what surrounds the words. None if there are none."""
    worded = has_words("".join(one.text if one.kind == "text" else " " for one in pieces))
    return compose_all(pieces, trim=True) if worded else None


def compose_any(pieces: Sequence[Piece]) -> Sentence:
    return compose(pieces) or compose_all(pieces)


def compose_all(pieces: Sequence[Piece], trim: bool = False) -> Sentence:
    pairs = partners(pieces)
    first, end = _trimmed(pieces, pairs) if trim else (0, len(pieces))
    tags: list[Tag] = []
    owners: list[int] = []
    closing: dict[int, int] = {}
    written, text = [], ""
    for place in range(first, end):
        piece = pieces[place]
        if piece.kind == "text":
            text += piece.text
            continue
        if place in closing:
            mark = Mark(closing[place], "close")
        else:
            tags.append(_tag(pieces, place, pairs, len(tags) + 1, text))
            owners.append(place)
            mark = Mark(len(tags), "open" if place in pairs else "alone")
            if place in pairs:
                closing[pairs[place]] = len(tags)
        written += [escape(text), str(mark)]
        text = ""
    source, sides = "".join(written) + escape(text), (pieces[:first], pieces[end:])
    hints = (tuple(one.hint or one.code for one in side if one.kind != "text") for side in sides)
    codes = ("".join(one.code for one in side) for side in sides)
    return Sentence(first, end, source, tuple(tags), tuple(owners), _shared_frame(*hints), *codes)


def runs_on(before: str, after: str) -> bool:
    """Whether a line break between two texts falls inside a sentence."""
    return bool(_RUNS_ON.search(before[-80:]) and _STARTS_SMALL.match(after))


def _tag(pieces: Sequence[Piece], place: int, pairs: dict[int, int], number: int, left: str) -> Tag:
    piece = pieces[place]
    hint = piece.hint or piece.code
    if place in pairs:
        closing = pieces[pairs[place]].code
        return _shared_tag(hint=hint, opening=piece.code, closing=closing)
    text = piece.text if piece.kind == "alone" else ""
    if text == "\n":
        left = left or "".join(one.text for one in pieces[max(0, place - 4) : place])
        right = "".join(one.text for one in pieces[place + 1 : place + 5])
        text = " " if runs_on(left, right) else text
    elif text.strip():
        text = _stand_in(" ".join(text.split()), number)
    return _shared_tag(hint=hint, text=text, opening=piece.code)


def _stand_in(text: str, number: int) -> str:
    """A placeholder for code or a picture, which the translator will carry over unchanged."""
    if find_spans(text) == [(0, len(text), False)] and not set(text) & set("%{"):
        return text
    quotable = len(text) <= 60 and not set(text) & {*"`%{}$", WORD}
    return f"`{text}`" if quotable else f"{{{number}}}"


def _trimmed(pieces: Sequence[Piece], pairs: dict[int, int]) -> tuple[int, int]:
    seen = [place for place, piece in enumerate(pieces) if piece.text.strip()]
    first, end = seen[0], seen[-1] + 1
    # Widen to hold both ends of every pair that has just one inside.
    cut = [pair for pair in pairs.items() if (first <= pair[0] < end) != (first <= pair[1] < end)]
    return min([first, *(start for start, _ in cut)]), max([end, *(last + 1 for _, last in cut)])


def fused(pieces: Sequence[Piece], whole: Callable[[Piece, str], str | None]) -> list[Piece]:
    """Make one lone piece of each pair for which `whole` gives a text, from its start and words."""
    pairs = partners(pieces)
    result, place = [], 0
    while place < len(pieces):
        piece, last = pieces[place], pairs.get(place, place)
        inside = pieces[place : last + 1]
        text = whole(piece, "".join(one.text for one in inside)) if last > place else None
        if text is not None:
            code = "".join(one.code for one in inside)
            piece, place = replace(piece, kind="alone", text=text, code=code, hint=""), last
        result.append(piece)
        place += 1
    return result


def adopt_tags(
    segment: Segment, text: str, tags: Sequence[Tag], hints: Sequence[str] | None = None
) -> tuple[str, tuple[Tag, ...]]:
    """A translation that was read with `tags`, renumbered for its source; and the tags of both.

    Tags match by their hints. `hints` stands in for those of the source's.
    """
    hints = [tag.hint for tag in segment.tags] if hints is None else hints
    free: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for mark in reversed(marks(segment.source)):
        if mark.kind != "close":
            free[hints[mark.number - 1], mark.kind == "alone"].append(mark.number)
    both, numbers = list(segment.tags), {}
    for mark in marks(text):
        if mark.kind != "close":
            tag = tags[mark.number - 1]
            if not (own := free[tag.hint, mark.kind == "alone"]):
                both.append(tag)
            numbers[mark.number] = own.pop() if own else len(both)
    renumbered = TAG.sub(lambda at: str(Mark(numbers[int(at[2])], mark_of(at).kind)), text)
    return str(renumbered), tuple(both)

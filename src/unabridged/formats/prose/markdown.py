"""CommonMark with GitHub's tables. Only the text of paragraphs, headings and cells changes."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import regex
from markdown_it.token import Token

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.document import Document, InputFile, Lines, Slot, spliced
from unabridged.formats.inline import Piece, compose
from unabridged.formats.markup import Tag
from unabridged.formats.prose import html
from unabridged.formats.prose.markdown_inline import APART, MAX_DEPTH, inline_pieces, parser
from unabridged.formats.segment import Segment

_FRONT_MATTER = regex.compile(
    r"(?s)(---|\+\+\+)[ \t]*\n(?=[#\w\"'\[]).*?\n(?:\1|\.\.\.)[ \t]*(?=\n|$)"
)
_SPECIAL = regex.compile(r"[\\`*\[\]<~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$|:(?=\w+:)")
_STARTS_BLOCK = regex.compile(
    r"""(?mx) ^\ * (?: \d{1,9} \K [.)] (?=\s|$)
    | \K (?: [-+*](?=\s|$) | [-*_=](?=[-*_=\s]*$) | \#(?=\#*(?:\s|$)) | > | ~(?=~~) | `(?=``[^`]*$)
           | \[(?=[^\]]*\]:) ) )"""
)
_NEVER_SAFE = regex.compile(r"\\(?!\w)|<(?=[a-zA-Z/!?])")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_MAY_WRAP = "\ud800"
_NARROWEST = 60


def read(file: InputFile) -> Document:
    text = file.text()
    return spliced(file.name, text, list(_Page(file.name, text).slots()))


class _Page:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._text, self._lines = name, text, Lines(text)
        self._markdown = parser()
        body = "\n".join(self._lines.texts)
        if front := _FRONT_MATTER.match(body):
            body = "\n" * front[0].count("\n") + body[front.end() :]
        found: dict[str, object] = {}
        self._tokens = self._markdown.parse(body, found)
        self._references = found.get("references", {})
        self._searched = 0

    def slots(self) -> Iterator[Slot]:
        for before, token in itertools.pairwise([Token("", "", 0), *self._tokens]):
            first, end = token.map or (0, 0)
            if token.level > MAX_DEPTH:
                raise InputError(
                    f"{self._name}, line {first + 1}: nested over {MAX_DEPTH} deep; flatten it"
                )
            if token.type == "html_block":
                start, stop = self._lines.starts[first], self._lines.ends[end - 1]
                # The signs of a quotation or a list would read as text, so they become spaces.
                own = self._text[start:stop]
                own = (
                    regex.sub(r"(?m)^[>\s]*+(?:(?:[-+*]|\d+[.)])\s+(?=<))?", _blank, own)
                    if token.level
                    else own
                )
                yield from html.find_slots(self._name, own, self._lines, start)
            elif token.type == "inline" and token.content:
                yield from self._inline(token, before.type)

    def _inline(self, token: Token, block: str) -> Iterator[Slot]:
        cell = block in ("th_open", "td_open")
        offset, indent = self._positions(token, cell)
        lines = token.content.split("\n")
        wrapped = block == "paragraph_open" and any(
            not line.endswith(("  ", "\\")) for line in lines[:-1]
        )
        width = max(_NARROWEST, *map(len, lines)) if wrapped else None
        newline = self._lines.newline + indent
        pieces = inline_pieces(self._markdown, token.content, self._references)
        at = 0
        for apart, run in itertools.groupby(pieces, lambda piece: piece.name == APART):
            for group in [list(run)] if apart else html.sentences(list(run)):
                edges = list(itertools.accumulate((len(one.code) for one in group), initial=at))
                at = edges[-1]
                group = [_with_target(piece) for piece in group]
                if sentence := compose(group):
                    # A link's end may have to change with its text, so the slot takes it in.
                    seen = [
                        n for n, one in enumerate(group) if one.kind != "text" or one.code.strip()
                    ]
                    first, end = min(seen[0], sentence.first), max(seen[-1] + 1, sentence.end)
                    frame = group[first : sentence.first], group[sentence.end : end]
                    start = offset(edges[first])
                    serialise = partial(self._serialise, frame, width, newline, block)
                    yield Slot(
                        start,
                        offset(edges[end] - 1) + 1,
                        sentence.segment(self._lines.key(start)),
                        serialise,
                    )

    def _positions(self, token: Token, cell: bool) -> tuple[Callable[[int], int], str]:
        """From a place in a token's content to its place in the file; and what starts its lines."""
        number = token.map[0] if token.map else 0
        starts: list[int] = []
        shifts, at, indent = [], 0, ""
        for line in token.content.split("\n"):
            wanted = line.lstrip().replace("|", "\\|") if cell else line.lstrip()
            if starts:
                found = self._text.rfind(
                    wanted, self._lines.starts[number], self._lines.ends[number]
                )
                indent = (
                    indent
                    or regex.match(r"[>\s]*", self._text[self._lines.starts[number] : found])[0]
                )
            else:
                found = self._text.find(wanted, max(self._searched, self._lines.starts[number]))
                number = bisect.bisect_right(self._lines.starts, found) - 1
            starts.append(at)
            shifts.append(found - at - len(line) + len(line.lstrip()))
            self._searched = found + len(wanted)
            at, number = at + len(line) + 1, number + 1

        def offset(place: int) -> int:
            pipes = token.content.count("|", 0, place + bool(place)) if cell else 0
            return place + pipes + shifts[bisect.bisect_right(starts, place) - 1]

        return offset, indent

    def _serialise(
        self,
        frame: tuple[list[Piece], list[Piece]],
        width: int | None,
        newline: str,
        block: str,
        segment: Segment,
        text: str,
    ) -> str:
        """The plainest code that reads back as it was meant."""
        text = regex.sub(r"[ \t\r\n]+", " ", text).strip(" ")
        before, after = ("".join(piece.code for piece in side) for side in frame)
        own = [
            Piece("text", p) if isinstance(p, str) else Piece("alone") for p in markup.parts(text)
        ]
        meant = _outline([*frame[0], *own, *frame[1]])
        for tags, quote in (
            (segment.tags, partial(_escaped, pattern=_NEVER_SAFE)),
            (segment.tags, _escaped),
            (_as_html(segment.tags), _escaped),
        ):
            code = before + markup.serialise(text, tags, partial(_breakable, quote)) + after
            pieces = inline_pieces(self._markdown, code.replace(_MAY_WRAP, " "), self._references)
            if _outline(html.settle(pieces)) == meant:
                break
        code = _wrapped(code, width)
        if block in ("th_open", "td_open"):
            return code.replace("|", "\\|") + " " * code.endswith("\\")
        if block == "paragraph_open":
            code = _STARTS_BLOCK.sub(r"\\\g<0>", code)
        else:
            code = regex.sub(r"(?<!\S)#+$", r"\\\g<0>", code)
        return str(code.replace("\n", newline))


def _blank(found: regex.Match) -> str:
    return str(regex.sub(r"\S", " ", found[0]))


def _with_target(piece: Piece) -> Piece:
    return replace(piece, code=piece.hint) if piece.kind == "close" and piece.hint else piece


def _outline(pieces: Sequence[Piece]) -> str:
    """The text, with a sign wherever there is markup."""
    text = "".join(piece.text if piece.kind == "text" else "\0" for piece in pieces)
    return str(regex.sub(r"\s*\0[\s\0]*", "\0", " ".join(text.split())))


def _escaped(text: str, pattern: regex.Pattern = _SPECIAL) -> str:
    return str(pattern.sub(r"\\\g<0>", text))


def _breakable(quote: Callable[[str], str], text: str) -> str:
    """A line may start with a letter, which means nothing to Markdown."""
    return str(regex.sub(r" (?=\p{L})", _MAY_WRAP, quote(text)))


def _as_html(tags: Sequence[Tag]) -> list[Tag]:
    """Stars mean nothing between a sign and a letter, where an element still does."""
    return [
        tag.model_copy(update={"opening": f"<{name}>", "closing": f"</{name}>"})
        if (name := _AS_HTML.get(tag.opening))
        else tag
        for tag in tags
    ]


def _wrapped(code: str, width: int | None) -> str:
    first, *rest = code.split(_MAY_WRAP)
    written, column = [first], len(first)
    for word in rest:
        full = width is not None and column + 1 + len(word.partition("\n")[0]) > width
        written += ["\n" if full else " ", word]
        column = len(word.rpartition("\n")[2]) + (0 if full or "\n" in word else column + 1)
    return "".join(written)

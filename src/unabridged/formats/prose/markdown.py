"""Markdown and MDX. The page is never written anew: its sentences are replaced where they stand."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import regex
from markdown_it.common.html_blocks import block_names

from unabridged.errors import InputError
from unabridged.formats.document import Document, InputFile, Slot
from unabridged.formats.inline import Piece, compose
from unabridged.formats.prose import html
from unabridged.formats.prose.anchors import Anchors
from unabridged.formats.prose.front_matter import read_front_matter
from unabridged.formats.prose.html_attributes import read_attributes
from unabridged.formats.prose.markdown_blocks import Block, parse_blocks
from unabridged.formats.prose.markdown_inline import APART, JSX_TAG, MAX_DEPTH, inline_pieces
from unabridged.formats.prose.markdown_values import (
    read_fence,
    read_markup,
    read_parameters,
    read_title,
)
from unabridged.formats.prose.markdown_writing import Writer
from unabridged.formats.prose.page import Page, is_phrase
from unabridged.formats.segment import Segment

_NARROWEST = 60
_BETWEEN_SENTENCES = {APART, *block_names}
_CONTAINER_SIGNS = regex.compile(r"(?m)^[>\s]*+(?:(?:[-+*:]|\d+[.)]|\[\^\S+\]:)\s+(?=<))?")
_OWN_ANCHOR = regex.compile(r"\{(?::? ?|/\* ?)#")
_IN_EXPRESSION = regex.compile(r"""(?<=[>"'`])[^<>"'`{}]++""")


def read(file: InputFile) -> Document:
    page = Page(file, file.text())
    _Reader(page).read()
    return page.document()


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page, self._text, self._lines = page, page.text, page.lines
        front = read_front_matter(page)
        lines = zip(page.lines.starts, page.lines, strict=True)
        body = "\n".join(line if start >= front else "" for start, line in lines)
        mdx = page.file.options.format == "mdx" or ".mdx" in page.file.name.lower()[-7:]
        self._blocks, self._references, self._mdx = parse_blocks(body, mdx)
        self._parse = partial(inline_pieces, references=self._references, mdx=self._mdx)
        self._anchors = Anchors(page.text, page.file.linked, self._mdx)
        self._searched = 0
        # Most sentences are written alike.
        self._serialiser = cache(lambda *how: Writer(self._parse, self._mdx, *how).serialise)

    def read(self) -> None:
        self._blocks.reverse()
        while self._blocks:  # which frees each as it is used
            self._block(self._blocks.pop())
        for first, end in (one["map"] for one in self._references.values() if one["title"]):
            start = self._lines.starts[first]
            read_title(
                self._page,
                (start, start + len(self._text[start : self._lines.ends[end - 1]].rstrip())),
            )

    def _block(self, block: Block) -> None:
        page = self._page
        if block.level > MAX_DEPTH:
            raise InputError(
                f"{page.file.name}, line {block.first + 1}: nested over {MAX_DEPTH} deep; "
                "flatten it"
            )
        start, end = self._lines.starts[block.first] + block.column, self._lines.ends[block.end - 1]
        if block.kind == "html_block":
            # The signs of a quotation or a list would read as text, so they become spaces.
            own = self._text[start:end]
            html.read_html(page, _CONTAINER_SIGNS.sub(_blank, own) if block.level else own, start)
        elif block.kind == "tags":
            for tag in regex.finditer(JSX_TAG, self._text, pos=start, endpos=end):
                read_attributes(page, tag[0], tag.start(), tag.span())
        elif block.kind == "shortcodes":
            read_parameters(page, (start, end))
        elif block.kind == "fence":
            read_fence(page, (start, self._lines.ends[block.first]), block.info, block.content)
        elif block.kind == "code_block":
            page.keep(start, block.content)
        elif block.kind == "expression":
            texts = [] if block.content.startswith("{/*") else _IN_EXPRESSION.findall(block.content)
            page.leave_out(start, " ".join(filter(is_phrase, texts)), "text in an expression")
        elif block.kind == "untitled":
            # MkDocs shows the kind, in English, unless it is given a title.
            title = [Piece("text", block.info.capitalize())]
            slashed = "///" in self._text[self._lines.starts[block.first] : start]
            form = " | {}" if slashed else ' "{}"'
            page.add_value((start, start), "title", title, _on_one_line, form.format)
        elif block.content:
            self._inline(block)

    def _inline(self, block: Block) -> None:
        offset, indent = self._positions(block)
        pieces = self._parse(block.content)
        self._read_markup(pieces, offset, block.kind in ("th", "td"))
        lines = block.content.split("\n")
        wrapped = block.kind == "paragraph" and any(
            not line.endswith(("  ", "\\")) for line in lines[:-1]
        )
        width = max(_NARROWEST, *map(len, lines)) if wrapped else None
        newline = self._lines.newline + indent
        at, slots = 0, []
        for apart, run in itertools.groupby(pieces, lambda one: one.name in _BETWEEN_SENTENCES):
            for group in [list(run)] if apart else html.sentences(list(run)):
                edges = list(itertools.accumulate((len(one.code) for one in group), initial=at))
                at = edges[-1]
                group = [_with_target(piece) for piece in group]
                if not (sentence := compose(group)):
                    self._page.keep_pieces(offset(edges[0]), group)
                    continue
                # A link's end may have to change with its text, so the slot takes it in.
                seen = [n for n, one in enumerate(group) if one.kind != "text" or one.code.strip()]
                first, end = min(seen[0], sentence.first), max(seen[-1] + 1, sentence.end)
                frame = tuple(group[first : sentence.first]), tuple(group[sentence.end : end])
                serialise = self._serialiser(block.kind, frame, width, newline)
                start, stop = offset(edges[first]), offset(edges[end] - 1) + 1
                segment = sentence.segment(self._lines.key(start))
                slots.append(Slot(start, stop, segment, serialise))
        if block.kind == "heading" and not _OWN_ANCHOR.search(block.content):
            anchors = self._anchors.of("".join(piece.text for piece in pieces))
            if anchors and slots:
                anchored = partial(self._anchored, anchors, slots[-1].serialise)
                slots[-1] = slots[-1]._replace(serialise=anchored)
        self._page.slots += slots

    def _read_markup(
        self, pieces: Sequence[Piece], offset: Callable[[int], int], cell: bool
    ) -> None:
        slots, at = self._page.slots, 0
        known = len(slots)
        for piece in pieces:
            if piece.kind != "text" and len(piece.code) > 3:
                read_markup(self._page, piece, (offset(at), offset(at + len(piece.code) - 1) + 1))
            at += len(piece.code)
        if cell:
            slots[known:] = [
                slot._replace(serialise=partial(_in_cell, slot.serialise)) for slot in slots[known:]
            ]

    def _anchored(
        self,
        anchors: list[str],
        serialise: Callable[[Segment, str], str],
        segment: Segment,
        text: str,
    ) -> str:
        return serialise(segment, text) + self._anchors.code(anchors, segment.plain(text))

    def _positions(self, block: Block) -> tuple[Callable[[int], int], str]:
        """From a place in a block's content to its place in the file; and what starts its lines."""
        number, cell = block.first, block.kind in ("th", "td")
        starts: list[int] = []
        shifts, at, indent = [], 0, ""
        for line in block.content.split("\n"):
            wanted = line.lstrip().replace("|", "\\|") if cell else line.lstrip()
            first, end = self._lines.starts[number], self._lines.ends[number]
            if starts:
                found = self._text.rfind(wanted, first, end)
                indent = indent or regex.match(r"[>\s]*", self._text[first:found])[0]
            elif block.kind == "paragraph":  # whose text may be the same as a footnote's name
                found = self._text.rfind(wanted, first, end)
            else:
                found = self._text.find(wanted, max(self._searched, first + block.column))
            if not starts:
                found = found if found >= 0 else self._text.find(wanted, first)
                number = bisect.bisect_right(self._lines.starts, found) - 1
            starts.append(at)
            shifts.append(found - at - len(line) + len(line.lstrip()))
            self._searched = found + len(wanted)
            at, number = at + len(line) + 1, number + 1

        def offset(place: int) -> int:
            pipes = block.content.count("|", 0, place + bool(place)) if cell else 0
            return place + pipes + shifts[bisect.bisect_right(starts, place) - 1]

        return offset, indent


def _in_cell(serialise: Callable[[Segment, str], str], segment: Segment, text: str) -> str:
    return str(regex.sub(r"(?<!\\)\|", r"\\|", serialise(segment, text)))


def _on_one_line(text: str) -> str:
    return " ".join(text.split()).replace("<", "&lt;")


def _blank(found: regex.Match) -> str:
    return str(regex.sub(r"\S", " ", found[0]))


def _with_target(piece: Piece) -> Piece:
    return replace(piece, code=piece.hint) if piece.kind == "close" and piece.hint else piece

"""HTML. The parser only finds the text, so all around it stays byte for byte, even if invalid."""

import codecs
import html
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html.parser import HTMLParser
from typing import NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.document import Document, InputFile, Lines, Slot, spliced
from unabridged.formats.inline import WORD, Piece, compose, fused, partners, text_pieces
from unabridged.formats.segment import Segment, has_words

MAX_DEPTH = 512

_PHRASING = """a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q ruby s small
    span strike strong sub sup time u"""
_CODE = {"code", "kbd", "samp", "tt", "var"}
_PICTURES = {"img", "input", "math", "svg"}
_INLINE = {*_PHRASING.split(), *_CODE, *_PICTURES, "br", "wbr", "rp", "rt"}
_KEPT = {*_CODE, "math", "svg", "rp", "rt", "pre", "script", "style", "textarea", "xmp"}
_EMPTY = "area base br col embed hr img input link meta param source track wbr"
_VOID = set(_EMPTY.split())
_END_OPTIONAL = {"p", "li", "dt", "dd", "tr", "td", "th", "option", "thead", "tbody"}
_CHARSET = regex.compile(
    rb"""(?i)<(?:meta\b[^>]{0,200}?charset|\?xml[^>]{0,80}?encoding)\s*=\s*["']?([\w.:-]+)"""
)
_AS_BROWSERS_READ = {"utf-16": "utf-8", "gb2312": "gbk", "windows-874": "cp874"} | dict.fromkeys(
    ("iso-8859-1", "latin1", "us-ascii", "ascii"), "cp1252"
)
_UNWANTED = regex.compile(r"""(?i)\stranslate=["']?no\b|\bnotranslate\b""")
_SPACE = regex.compile(r"[ \t\r\n\f]+")
_GLUED = regex.compile(r"\p{L}[\p{Ll}.!?:]\p{Lu}.")
_TEMPLATE = regex.compile(r"(?s)(\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\{#.{0,300}?#\})")


class _Event(NamedTuple):
    start: int
    kind: str
    name: str = ""
    kept: bool = False


def read(file: InputFile) -> Document:
    encoding = file.encoding or _declared(file.data)
    text = file.text(encoding)
    slots = find_slots(file.name, text, Lines(text))
    return spliced(file.name, text, slots, lambda new: new.encode(encoding, "xmlcharrefreplace"))


def find_slots(name: str, text: str, lines: Lines, offset: int = 0) -> list[Slot]:
    """The sentences of HTML that stands at `offset` in a file with these lines."""
    slots = []
    at = offset + text.startswith("\ufeff")
    for inline, run in itertools.groupby(scan(name, text.removeprefix("\ufeff")), is_inline):
        for pieces in sentences(list(run)) if inline else [list(run)]:
            edges = list(itertools.accumulate((len(one.code) for one in pieces), initial=at))
            at = edges[-1]
            if inline and (sentence := compose(pieces)):
                start = edges[sentence.first]
                segment = sentence.segment(lines.key(start))
                slots.append(Slot(start, edges[sentence.end], segment, _serialise))
    return slots


def is_inline(piece: Piece) -> bool:
    return piece.name in _INLINE or not piece.name


def scan(name: str, text: str) -> Iterator[Piece]:
    """Pieces whose codes add up to the text. An element that is not translated is one piece."""
    events = _Scanner(name).events(text)
    ends = [*(event.start for event in events[1:]), len(text)]
    for event, end in zip(events, ends, strict=False):
        code = text[event.start : end]
        if event.kept:
            words = html.unescape(regex.sub(r"<[^<>]*+>", "", code)).strip()
            silent = event.name in ("rp", "rt")
            yield Piece("alone", "" if silent else words or WORD, code, event.name)
        elif event.kind == "text":
            for place, part in enumerate(_TEMPLATE.split(code)):
                if place % 2:
                    yield Piece("alone", part * part.startswith("{{"), part)
                else:
                    yield from text_pieces(part, _decode)
        else:
            yield tag_piece(code) if event.name else Piece("alone", "", code)


def settle(pieces: Sequence[Piece]) -> list[Piece]:
    """Make lone pieces of footnote signs and of code whose tags came one by one."""

    def whole(start: Piece, words: str) -> str | None:
        if start.name in _CODE or _UNWANTED.search(start.code):
            return words or WORD
        return "" if not words or (start.name == "sup" and not has_words(words)) else None

    return fused(pieces, whole)


def tag_piece(code: str) -> Piece:
    """A single tag or comment."""
    found = regex.match(r"<(/?)([a-zA-Z][\w:-]*)", code)
    name = found[2].lower() if found else ""
    if not found or name in _VOID or code.endswith("/>"):
        return Piece("alone", WORD if name in _PICTURES else "\n" * (name == "br"), code, name)
    return Piece("close" if found[1] else "open", "", code, name)


def sentences(pieces: list[Piece]) -> list[list[Piece]]:
    """A run of inline pieces, in the groups that are translated together."""
    pieces = settle(pieces)
    # A picture at either end is an icon beside the sentence, not a word of it.
    for order in (range(len(pieces)), reversed(range(len(pieces)))):
        for place in order:
            if pieces[place].name in _PICTURES - {"math"}:
                pieces[place] = replace(pieces[place], text="")
            elif pieces[place].text.strip():
                break
    return [labels for group in _apart(pieces) for labels in _labels(group)]


def _apart(pieces: list[Piece]) -> list[list[Piece]]:
    """Links with no words between them are a menu, whose entries are translated one by one."""
    links = sorted(pair for pair in partners(pieces).items() if pieces[pair[0]].name == "a")
    cuts = [0, *(edge for start, last in links for edge in (start, last + 1)), len(pieces)]
    groups = [pieces[start:end] for start, end in itertools.pairwise(cuts)]
    between = "".join(piece.text for group in groups[::2] for piece in group)
    return groups if cuts == sorted(cuts) and not has_words(between) else [pieces]


def _labels(pieces: list[Piece]) -> list[list[Piece]]:
    """Only a style sheet parts `<span>Home</span><span>Help</span>`, which is not one word."""
    pairs = partners(pieces)
    worded = [place for place, piece in enumerate(pieces) if piece.text.strip()]
    depth, depths = 0, {}
    closing = set(pairs.values())
    for place in range(len(pieces)):
        depths[place] = depth = depth + (place in pairs) - (place in closing)
    gaps = [(left, right) for left, right in itertools.pairwise(worded) if left + 1 < right]
    outermost = min((depths[place] for gap in gaps for place in range(*gap)), default=0)
    cuts = [
        place + 1
        for left, right in gaps
        if _GLUED.fullmatch(pieces[left].text[-2:] + pieces[right].text[:2])
        and not any(piece.text for piece in pieces[left + 1 : right])
        for place in range(left + 1, right - 1)
        if depths[place] == outermost and place in closing and place + 1 in pairs
    ]
    return [pieces[start:end] for start, end in itertools.pairwise([0, *cuts, len(pieces)])]


def _decode(code: str) -> str:
    return str(_SPACE.sub(" ", html.unescape(code)))


def _serialise(segment: Segment, text: str) -> str:
    return markup.serialise(text, segment.tags, _quote)


def _quote(text: str) -> str:
    return html.escape(_SPACE.sub(" ", text), quote=False).replace("\xa0", "&nbsp;")


def _declared(data: bytes) -> str:
    """The page's encoding as a browser reads it: a byte-order mark says more than a tag."""
    found = not data.startswith(codecs.BOM_UTF8) and _CHARSET.search(data, 0, 2048)
    label = found[1].decode().lower() if found else "utf-8"
    return _AS_BROWSERS_READ.get(label, label)


class _Scanner(HTMLParser):
    """Notes where each tag and each stretch of text starts."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._events: list[_Event] = []
        self._open: list[str] = []
        self._kept_from: int | None = None
        """The depth of the untranslated element that the parser is in."""

    def events(self, text: str) -> list[_Event]:
        self._starts = [0, *(found.end() for found in regex.finditer("\n", text))]
        try:
            # `close` would try every `<` of an unfinished tag again, in quadratic time.
            self.feed(text)
        except AssertionError:
            raise self._refusal("this <![ section is not valid; remove it") from None
        if rest := self.rawdata:
            self._add("alone" if regex.match(r"<[!?]|<\w+\s+[\w-]+=", rest) else "text")
        return self._events

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _VOID:
            self._add("alone", tag)
            return
        if tag in _END_OPTIONAL and self._open[-1:] == [tag]:
            self._leave(len(self._open) - 1)
        values = {name: (value or "").lower() for name, value in attrs}
        unwanted = values.get("translate") == "no" or "notranslate" in values.get("class", "")
        kept = tag in _KEPT or (unwanted and tag not in ("html", "body"))
        self._add("open", tag, kept)
        if kept and self._kept_from is None:
            self._kept_from = len(self._open)
        if tag not in _END_OPTIONAL or self._kept_from is not None:
            self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise self._refusal(f"nested over {MAX_DEPTH} deep; close or flatten the elements")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open:
            depth = len(self._open) - 1 - self._open[::-1].index(tag)
            if self._kept_from is not None and depth < self._kept_from:
                self._kept_from = None
            self._add("close", tag)
            self._leave(depth)
        else:
            self._add("close", tag)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("alone", tag)

    def handle_data(self, data: str) -> None:
        if not self._events or self._events[-1].kind != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("alone")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _add(self, kind: str, name: str = "", kept: bool = False) -> None:
        if self._kept_from is None:
            line, column = self.getpos()
            self._events.append(_Event(self._starts[line - 1] + column, kind, name, kept))

    def _leave(self, depth: int) -> None:
        del self._open[depth:]
        if self._kept_from is not None and depth <= self._kept_from:
            self._kept_from = None

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self._name}, line {self.getpos()[0]}: {reason}")

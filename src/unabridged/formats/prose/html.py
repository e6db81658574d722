"""HTML. The parser only finds the text, so all around it stays byte for byte, even if invalid."""

import codecs
import html
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import regex

from unabridged.formats import markup
from unabridged.formats.document import BOM, Document, Edit, InputFile, Slot, Span, encoding_label
from unabridged.formats.inline import WORD, Piece, compose, fused, partners
from unabridged.formats.prose.html_attributes import (
    SPACE,
    UNWANTED,
    content_pieces,
    hint_of,
    read_attributes,
    start_tag,
)
from unabridged.formats.prose.html_scanner import CODE, VOID, Attributes, Event, Scanner
from unabridged.formats.prose.page import Page
from unabridged.formats.segment import Segment, has_words
from unabridged.text.languages import Language

_PHRASING = """a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q ruby s small
    span strike strong sub sup time tspan u"""
_PICTURES = {"img", "input", "math", "svg"}
_INLINE = {*_PHRASING.split(), *CODE, *_PICTURES, "br", "wbr", "rp", "rt"}
_UNSEEN = ("rp", "rt", "script", "style")
_QUOTING = {*_PHRASING.split(), "blockquote", "p", "li", "option"}
_MOST_NESTED_PICTURES = 3
_CHARSET = r"""(?i)<(?:meta\b[^>]{0,200}?charset|\?xml[^>]{0,80}?encoding)\s*=\s*["']?([\w.:-]+)"""
_HEAD = 2048
_AS_BROWSERS_READ = {"utf-16": "utf-8", "gb2312": "gbk", "windows-874": "cp874"} | dict.fromkeys(
    ("iso-8859-1", "latin1", "us-ascii", "ascii"), "cp1252"
)
_GLUED = regex.compile(r"\p{L}[\p{Ll}.!?:]\p{Lu}.")
_TAGS = regex.compile(r"<[^<>]*+>")
_PLACED = regex.compile(r"\s(?:x|y|dy)\s*=")


def read(file: InputFile) -> Document:
    encoding = file.encoding or _declared(file.data)
    page = Page(file, file.text(encoding))
    label = encoding_label(encoding)
    for declared in regex.finditer(_CHARSET, page.text, endpos=_HEAD) if file.encoding else ():
        if declared[1].lower() != label:  # a browser must not be misled as we would have been
            page.labels.append(Edit(declared.start(1), declared.end(1), label))
    read_html(page, page.text.removeprefix(BOM), page.text.startswith(BOM))
    return page.document(lambda new: new.encode(encoding, "xmlcharrefreplace"))


def read_html(page: Page, text: str, at: int, within: Span | None = None, depth: int = 0) -> None:
    """Add the sentences and attributes of HTML that stands at `at` in a page."""
    for inline, run in itertools.groupby(_pieces(page, text, at, depth), is_inline):
        if not inline:
            for piece in run:
                page.keep_pieces(at, [piece])
                at += len(piece.code)
            continue
        for pieces in sentences(list(run)):
            edges = list(itertools.accumulate((len(one.code) for one in pieces), initial=at))
            if sentence := compose(pieces):
                start = edges[sentence.first]
                segment = sentence.segment(page.lines.key(start))
                page.slots.append(Slot(start, edges[sentence.end], segment, _serialise, within))
            else:
                page.keep_pieces(at, pieces)
            at = edges[-1]


def is_inline(piece: Piece) -> bool:
    if piece.name == "tspan":  # with a place of its own, it is another label
        return not _PLACED.search(piece.code)
    return piece.name in _INLINE or not piece.name


def _pieces(page: Page, text: str, at: int, depth: int) -> Iterator[Piece]:
    """Pieces whose codes add up to the text. An element that is not translated is one piece."""
    for event, end in Scanner(page.file.name, text, partial(_unwanted, page.file)).events():
        code, span = text[event.start : end], (at + event.start, at + end)
        if event.kind == "text":
            yield from content_pieces(code)
        elif event.kept:
            yield _whole_element(page, event, code, span, depth)
        elif event.name:
            read_attributes(page, code, span[0], span)
            yield tag_piece(code)
        else:
            yield Piece("alone", "", code)


def _whole_element(page: Page, event: Event, code: str, span: Span, depth: int) -> Piece:
    start = start_tag(code)
    read_attributes(page, start, span[0], span)
    if event.name == "textarea" and event.kept == "code":
        content_end = code.lower().rfind("</textarea")
        for line in regex.finditer(r"[^\r\n]+", code, pos=len(start), endpos=content_end):
            pieces = list(content_pieces(line[0]))
            page.add_value(
                (span[0] + line.start(), span[0] + line.end()), "textarea", pieces, _quote
            )
        return Piece("alone", "", code, event.name)
    rest, done = "", 0
    for first, last in ((a - event.start, b - event.start) for a, b in event.islands):
        if depth < _MOST_NESTED_PICTURES:
            read_html(page, code[first:last], span[0] + first, span, depth + 1)
        else:
            page.leave_out(span[0], _TAGS.sub(" ", code[first:last]), "nested too deep")
        rest, done = rest + code[done:first], last
    words = "" if event.name == "svg" else html.unescape(_TAGS.sub("", rest + code[done:])).strip()
    hint = hint_of(start) or (start if event.islands else "")
    return Piece("alone", "" if event.name in _UNSEEN else words or WORD, code, event.name, hint)


def _unwanted(file: InputFile, tag: str, values: Attributes) -> bool:
    """By its mark, or as it quotes a third language."""
    if values.get("translate") == "no" or "notranslate" in values.get("class", ""):
        return tag not in ("html", "body")
    own = Language.find(values["lang"]) if "lang" in values and tag in _QUOTING else None
    return bool(own and not own.is_like(file.source) and not own.is_like(file.target))


def settle(pieces: Sequence[Piece]) -> list[Piece]:
    """Make lone pieces of footnote signs and of code whose tags came one by one."""

    def whole(start: Piece, words: str) -> str | None:
        if start.name in CODE or UNWANTED.search(start.code):
            return words or WORD
        return "" if not words or (start.name == "sup" and not has_words(words)) else None

    return fused(pieces, whole)


def tag_piece(code: str) -> Piece:
    """A single tag or comment."""
    found = regex.match(r"<(/?)([a-zA-Z][\w:-]*)", code)
    name = found[2].lower() if found else ""
    if not found or name in VOID or code.endswith("/>"):
        text = WORD if name in _PICTURES else "\n" * (name == "br")
        return Piece("alone", text, code, name, hint_of(code))
    return Piece("close" if found[1] else "open", "", code, name, hint_of(code))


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


def _serialise(segment: Segment, text: str) -> str:
    return markup.serialise(text, segment.tags, _quote)


def _quote(text: str) -> str:
    """XHTML has no `&nbsp;`."""
    return html.escape(SPACE.sub(" ", text), quote=False).replace("\xa0", "&#160;")


def _declared(data: bytes) -> str:
    """The page's encoding as a browser reads it: a byte-order mark says more than a tag."""
    found = not data.startswith(codecs.BOM_UTF8) and regex.search(_CHARSET.encode(), data[:_HEAD])
    label = found[1].decode().lower() if found else "utf-8"
    return _AS_BROWSERS_READ.get(label, label)

"""A paragraph of OpenDocument as one tagged sentence."""

from collections.abc import Iterator

import regex

from unabridged.formats.document import Change, Passage
from unabridged.formats.inline import WORD, Piece, compose, text_pieces
from unabridged.formats.office.odf_styles import OFFICE, TEXT, Styles
from unabridged.formats.office.parts import Found, Unit
from unabridged.formats.office.runs import (
    CODE,
    PLAIN,
    Formatting,
    Run,
    base_formatting,
    is_typed_code,
    serialise_runs,
    with_formatting,
    with_lone_pieces,
)
from unabridged.formats.segment import has_words
from unabridged.formats.xml_fragments import Fragments, quote
from unabridged.text.xml import Element, local_name

_WRAPPERS = {"a": "link", "meta": "field", "meta-field": "field"}
_SHOWN_AS = {"tab": "\t", "line-break": "\n", "s": " "}
_SPACE = regex.compile(r"[ \t\r\n]+")


def paragraph_units(key: str, element: Element, styles: Styles, running: bool = True) -> Found:
    """A `text:p` or `text:h`. Notes and frames in it are lone tags, and are read on their own."""
    fragments = Fragments(element)
    reader = _Runs(element, styles, fragments)
    runs = list(reader.runs(element, PLAIN))
    text = "".join(piece.text for piece, _ in runs)
    own = styles.features(element)
    usual = base_formatting(runs)
    pieces = with_formatting(with_lone_pieces(runs, usual, _shown_as), usual)
    is_code = any(map(CODE.search, own)) or usual.is_code
    fonts = [" ".join(own | one.features) for piece, one in runs if one and piece.text.strip()]
    if is_code or is_typed_code(text, fonts) or not (sentence := compose(pieces)):
        yield Passage(key, text, "code, or a field that is filled in")
        return

    def write(change: Change) -> None:
        code = serialise_runs(pieces, sentence, change.text, change.segment.tags, usual, reader.run)
        content = fragments.parse(code)
        element.text, element[:] = content.text, list(content)
        element.getparent().attrib.pop(f"{OFFICE}string-value", None)  # it would overrule the text

    yield Unit(sentence.segment(key, running=running), write)


class _Runs:
    """Spans are flattened: the code of a formatting is the start tags of all that hold it."""

    def __init__(self, paragraph: Element, styles: Styles, fragments: Fragments) -> None:
        self._styles, self._fragments = styles, fragments
        self._prefix = f"{paragraph.prefix}:" if paragraph.prefix else ""
        self._after_space = True

    def runs(self, parent: Element, formatting: Formatting) -> Iterator[Run]:
        yield from self._text(parent.text, formatting)
        for child in parent:
            name = local_name(child) if str(child.tag).startswith(TEXT) else ""
            if name == "span":
                features = formatting.features | self._styles.features(child)
                code = formatting.code + self._fragments.edges(child)[0]
                yield from self.runs(child, Formatting(features, code))
            elif name in _WRAPPERS:
                start, end = self._fragments.edges(child)
                yield Piece("open", "", start, name, _WRAPPERS[name]), None
                yield from self.runs(child, formatting)
                yield Piece("close", "", end, name), None
            elif name == "ruby":  # its reading aid is no use in another language
                for base in child.iterchildren("{*}ruby-base"):
                    yield from self.runs(base, formatting)
            elif name != "soft-page-break" and local_name(child):
                yield self._lone(child, formatting)
            yield from self._text(child.tail, formatting)

    def run(self, spans: str, text: str) -> str:
        """Spaces in a row would be read as one."""
        t = self._prefix
        code = regex.sub(r"(?<= ) ", f"<{t}s/>", quote(text))
        code = code.replace("\t", f"<{t}tab/>").replace("\n", f"<{t}line-break/>")
        return self._within(spans, code)

    def _within(self, spans: str, code: str) -> str:
        return spans + code + f"</{self._prefix}span>" * spans.count("<")

    def _text(self, text: str | None, formatting: Formatting) -> Iterator[Run]:
        text = _SPACE.sub(" ", (text or "").replace("\u00ad", ""))
        for piece in text_pieces(text.lstrip(" ") if self._after_space else text):
            self._after_space = piece.text.endswith(" ")
            yield Piece("text", piece.text, self.run(formatting.code, piece.text)), formatting

    def _lone(self, element: Element, formatting: Formatting) -> Run:
        name = local_name(element)
        code = self._within(formatting.code, self._fragments.whole(element))
        is_inline = element.get(f"{TEXT}anchor-type") == "as-char"
        field = "" if len(element) or name == "number" else (element.text or "").strip()
        shown = _SHOWN_AS.get(name) or field or WORD * is_inline
        self._after_space &= not shown
        if name == "s" and element.get(f"{TEXT}c", "1") == "1":
            return Piece("text", " ", code), formatting
        return Piece("alone", shown, code, name, name), None


def _shown_as(formatting: Formatting, text: str) -> str | None:
    """Of code in a sentence, or a raised number."""
    is_raised = any(regex.match(r"position (?:super|[1-9])", one) for one in formatting.features)
    is_lone = text.strip() and (formatting.is_code or (is_raised and not has_words(text)))
    return text.strip() * formatting.is_code if is_lone else None

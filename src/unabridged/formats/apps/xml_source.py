"""Where the elements of an XML file stand in its text, which lxml does not say."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from unabridged.formats.apps.entries import read_text
from unabridged.formats.document import LINE_END, InputFile, Span, UnsupportedFormat
from unabridged.formats.xml_fragments import PROLOG, quote
from unabridged.text.xml import parse_xml

TOKEN = regex.compile(
    r"""(?sx) <!--(?P<comment>.*?)--> | <!\[CDATA\[(?P<cdata>.*?)\]\]> | <\?.*?\?>
    | <(?P<closing>/?)(?P<name>[^\s/>]++) (?:"[^"]*+"|'[^']*+'|[^>"'/]++)*+ (?P<empty>/?)>"""
)
_DECLARED = regex.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
_ATTRIBUTE = regex.compile(r"""\s([^\s=]++)\s*+=\s*+(?|"([^"]*+)"|'([^']*+)')""")
_REFERENCE = regex.compile(r"&(?:#x0*([0-9a-fA-F]{1,6})|#0*([0-9]{1,7})|(lt|gt|amp|quot|apos));")
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}


class Element(NamedTuple):
    source: str
    """The whole file."""
    name: str
    span: Span
    inside: Span
    """Of its content. An empty-element tag has it at its end."""
    comment: str = ""
    """The one before it."""

    def children(self) -> Iterator["Element"]:
        return _elements(self.source, *self.inside)

    def attributes(self) -> dict[str, str]:
        found = _ATTRIBUTE.finditer(self.source, self.span[0], self.inside[0])
        return {one[1]: unescaped(one[2]) for one in found}

    def attribute_span(self, name: str) -> Span | None:
        found = _ATTRIBUTE.finditer(self.source, self.span[0], self.inside[0])
        return next((one.span(2) for one in found if one[1] == name), None)

    def content(self) -> Iterator[str | regex.Match]:
        """Its text with references resolved, and the tags in it."""
        done, end = self.inside
        for token in TOKEN.finditer(self.source, done, end):
            yield unescaped(self.source[done : token.start()])
            if token["cdata"]:
                yield LINE_END.sub("\n", token["cdata"])
            elif token["name"]:
                yield token
            done = token.end()
        yield unescaped(self.source[done:end])

    def text(self) -> str:
        return "".join(part for part in self.content() if isinstance(part, str))


def open_xml(file: InputFile, root: str, otherwise: str) -> tuple[Element, str]:
    """The root of a well-formed file, and the encoding of its translation.

    One with another root is refused: `otherwise` says what it is then.
    """
    legible = file.data.replace(b"\0", b"").decode("ascii", "ignore")  # in any encoding
    if not regex.match(rf"<{root}[\s/>]", legible, pos=PROLOG.match(legible).end()):
        raise UnsupportedFormat(
            f"{file.name}: this is {otherwise}, which is not supported; export its messages as "
            "PO, XLIFF or JSON. If it is plain text all the same, give --format text"
        )
    declared = _DECLARED.match(file.data)
    text, encoding = read_text(file, declared and declared[1].decode())
    parse_xml(text.encode(), file.name, "utf-8")
    return next(_elements(text, PROLOG.match(text).end(), len(text))), encoding


def unescaped(code: str) -> str:
    def character(found: regex.Match) -> str:
        return (
            _NAMED[found[3]] if found[3] else chr(int(found[1], 16) if found[1] else int(found[2]))
        )

    return str(_REFERENCE.sub(character, LINE_END.sub("\n", code)))


def escaped(text: str, newline: str) -> str:
    return quote(text).replace("\n", newline)


def _elements(text: str, start: int, end: int) -> Iterator[Element]:
    depth, comment, first, last_end = 0, "", None, None
    for token in TOKEN.finditer(text, start, end):
        if token["comment"] and not depth:
            # One that follows an element on its line is about that.
            if last_end is None or LINE_END.search(text, last_end, token.start()):
                comment = " ".join(token["comment"].split())
            last_end = None
        if not token["name"]:
            continue
        first = first or token
        depth += -1 if token["closing"] else not token["empty"]
        if not depth:
            inside = first.end(), max(first.end(), token.start())
            yield Element(text, first["name"], (first.start(), token.end()), inside, comment)
            comment, first, last_end = "", None, token.end()

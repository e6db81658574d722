"""Pieces of XML as text and back, for the formats whose inline markup is elements."""

import copy
from xml.sax.saxutils import escape, quoteattr

import regex
from lxml import etree

from unabridged.formats.document import encoding_label, newline_of
from unabridged.text.lines import decode
from unabridged.text.xml import Element, Tree, parse_xml

_DECLARATION = regex.compile(r' xmlns(?::([^=\s]+))?="([^"]*)"')
_ENCODING = regex.compile(r"""<\?xml[^>]*encoding\s*=\s*["']\K[^"']*""")
PROLOG = regex.compile(
    r"""(?sx) \ufeff? (?: \s++ | (?><\?.*?\?>) | (?><!--.*?-->)
    | <!DOCTYPE (?: "[^"]*+" | '[^']*+' | [^>\["']++ | (?>\[.*?\]\s*+(?=>)) )*+ > )*+"""
)
"""All before the root element."""


class Fragments:
    """Serialises elements without the namespace declarations that hold in `scope` anyway."""

    def __init__(self, scope: Element) -> None:
        self._namespaces = scope.nsmap

    def whole(self, element: Element) -> str:
        code = etree.tostring(element, encoding="unicode", with_tail=False)
        start, bracket, rest = code.partition(">")
        known = self._namespaces
        start = _DECLARATION.sub(lambda at: "" if known.get(at[1]) == at[2] else at[0], start)
        return str(start + bracket + rest)

    def edges(self, element: Element) -> tuple[str, str]:
        """The start tag and the end tag."""
        empty = etree.Element(element.tag, element.attrib, element.nsmap)
        empty.text = ""
        start, bracket, end = self.whole(empty).partition(">")
        return start + bracket, end

    def parse(self, code: str) -> Element:
        """An element that holds this content."""
        declarations = "".join(
            f" xmlns{':' + prefix if prefix else ''}={quoteattr(address)}"
            for prefix, address in self._namespaces.items()
        )
        return parse_xml(f"<x{declarations}>{code}</x>".encode(), "a translation").getroot()


def quote(text: str) -> str:
    return escape(text, {"\r": "&#13;"})


def sibling_tag(element: Element, name: str) -> str:
    """A name in the same namespace as an element."""
    return str(element.tag[: element.tag.rfind("}") + 1] + name)


def child_of(parent: Element, name: str, place: int = 0) -> Element:
    """The child of this name, which is put at `place` if there is none."""
    if (found := parent.find(sibling_tag(parent, name))) is None:
        parent.insert(place, found := etree.Element(sibling_tag(parent, name)))
    return found


def serialise(tree: Tree, original: bytes, encoding: str | None = None) -> bytes:
    """A tree's bytes, with the declaration, the line ends and the encoding of its original."""
    declared = "utf-16" if original[:2] in (b"\xff\xfe", b"\xfe\xff") else tree.docinfo.encoding
    old = decode(original, "the original", encoding or declared or "utf-8")
    root = tree.getroot()
    body = etree.tostring(root, encoding="unicode")
    body += "".join(
        "\n" + etree.tostring(copy.copy(one), encoding="unicode") for one in root.itersiblings()
    )
    newline = newline_of(old.lstrip().partition("?>")[2].lstrip() or old)
    prolog = PROLOG.match(old)[0]
    if encoding:
        prolog = _ENCODING.sub(encoding_label(encoding), prolog, 1)
    text = prolog + body.replace("\n", newline) + old[len(old.rstrip()) :]
    return bytes(text.encode(encoding or declared or "utf-8", "xmlcharrefreplace"))

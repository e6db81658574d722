"""The text inside Markdown's own markup: of pictures, titles, shortcodes and fences."""

from functools import partial

import regex
from markdown_it.common.utils import unescapeAll

from unabridged.formats.document import Span
from unabridged.formats.inline import Piece, text_pieces
from unabridged.formats.prose.html_attributes import read_attributes
from unabridged.formats.prose.markdown_inline import ALT, SHORTCODE_VALUE, TITLE
from unabridged.formats.prose.page import Page, is_phrase

_QUOTED = regex.compile(r'"((?:[^"\\]|\\.)*+)"|`([^`]*+)`')
_SHOWN_FENCE = regex.compile(
    r"mermaid|mdx-code-block|\{(?:admonition|note|tip|hint|warning|caution|danger|important)\}"
)


def read_markup(page: Page, piece: Piece, span: Span) -> None:
    """The values in one piece of a paragraph."""
    code = page.text[slice(*span)]
    if code.startswith("<"):
        read_attributes(page, code, span[0], span)
    elif code.startswith("{"):
        read_parameters(page, span)
    elif piece.name in ("img", "a"):
        if alt := ALT.match(code):
            # A picture such as ![logo] is found by its text, which is about to change.
            by_label = code[alt.end() :] in ("", "[]")
            end = span[1] if by_label else span[0] + alt.end()
            enclose = partial(_enclosed, "![", f"][{alt[1]}]" if by_label else "]")
            page.add_value((span[0], end), "alt", _pieces(alt[1]), _ESCAPE["]"], enclose, span)
        if code.endswith(")"):
            read_title(page, span, span)


def read_title(page: Page, span: Span, within: Span | None = None) -> None:
    """That at the end of a link, a picture or a definition."""
    if found := TITLE.search(page.text[slice(*span)]):
        place = span[0] + found.start(2), span[0] + found.end(2)
        page.add_value(place, "title", _pieces(found[2]), _ESCAPE[found[1]], within=within)


def read_parameters(page: Page, span: Span) -> None:
    """Those of a shortcode. Which are shown depends on the theme, so only known ones change."""
    code = page.text[slice(*span)]
    for found in SHORTCODE_VALUE.finditer(code):
        place = span[0] + found.start(2), span[0] + found.end(2)
        pieces = text_pieces(found[2], lambda text: text.replace('\\"', '"'))
        page.add_value(place, found[1], pieces, _in_parameter, within=span)
    others = map("".join, _QUOTED.findall(SHORTCODE_VALUE.sub("", code)))
    page.leave_out(span[0], " ".join(filter(is_phrase, others)), "a shortcode's parameter")


def read_fence(page: Page, line: Span, info: str, content: str) -> None:
    if _SHOWN_FENCE.match(info.strip()):
        page.leave_out(line[0], content, "a diagram or a directive in a code fence")
    else:
        page.keep(line[0], content)
    # A title of one word is a file's name.
    if (title := SHORTCODE_VALUE.search(info)) and " " in title[2]:
        read_parameters(page, line)


def _pieces(code: str) -> list[Piece]:
    return text_pieces(code, lambda text: regex.sub(r"\s*\n[>\s]*", " ", unescapeAll(text)))


def _enclosed(before: str, after: str, code: str) -> str:
    return before + code + after


def _escaped(signs: str, text: str) -> str:
    text = regex.sub(r"[\r\n]+", " ", text)
    return str(regex.sub(rf"[{signs}]|\\(?!\w)|&(?=#?\w+;)", r"\\\g<0>", text))


def _in_parameter(text: str) -> str:
    return " ".join(text.split()).rstrip("\\").replace('\\"', '"').replace('"', '\\"')


_ESCAPE = {
    sign: partial(_escaped, signs) for sign, signs in {"]": r"\[\]<", '"': '"', "'": "'"}.items()
}

"""The attributes of a start tag: those that a reader sees, and those that name the language."""

import html
from collections.abc import Iterator
from functools import partial

import regex

from unabridged.formats.document import Edit, splice
from unabridged.formats.inline import Piece, text_pieces
from unabridged.formats.prose.page import Page, is_phrase
from unabridged.text.languages import Language

SPACE = regex.compile(r"[ \t\r\n\f]+")
UNWANTED = regex.compile(r"""(?i)\stranslate=["']?no\b|\bnotranslate\b""")


def _braces(depth: int) -> str:
    """A bound on the depth keeps the search linear where braces are never closed."""
    inner = f"|{_braces(depth - 1)}" if depth > 1 else ""
    return rf"""\{{(?:[^{{}}"'`]++|"[^"\n]*+"|'[^'\n]*+'|`[^`]*+`|["'`]{inner})*+\}}"""


BRACES = f"(?P<braces>{_braces(8)})"
"""An expression of JSX."""

_NAME = regex.compile(r"<([a-zA-Z][^\s/>]*+)")
_ATTRIBUTE = regex.compile(
    rf"""([^\s"'<>/=]++)\s*+=\s*+("[^"]*+"|'[^']*+'|{BRACES}|[^\s>]++)|[^\s"'<>/=]++"""
)
_SHOWN = regex.compile(
    r"""(?x) alt | title | placeholder | label | abbr | summary | data-(?:bs-|original-)?title
    | data-(?:tooltip|confirm|placeholder|caption)
    | aria-(?:label|description|placeholder|roledescription|valuetext)"""
)
_SHOWN_BY_COMPONENTS = {"description", "caption", "text", "heading", "subtitle", "tooltip"}
_LABELS = ("lang", "xml:lang", "dir")
_SHOWN_META = regex.compile(r"(?i)keywords|(?:\w+[:.])?(?:title|description|image:alt)")
_TEMPLATE = regex.compile(
    r"(?s)(\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\{#.{0,300}?#\}|<[?%].{0,300}?>)"
)
_UNFINISHED = regex.compile(r"\{[{%]|<[?%]")
_STRING = regex.compile(r""""([^"]*+)"|'([^']*+)'|`([^`]*+)`""")


def content_pieces(code: str) -> Iterator[Piece]:
    """Text, in which the expressions of a template are markup."""
    for place, part in enumerate(_TEMPLATE.split(code)):
        if place % 2:
            yield Piece("alone", part * part.startswith("{{"), part)
        else:
            yield from text_pieces(part, lambda text: SPACE.sub(" ", html.unescape(text)))


def start_tag(code: str) -> str:
    """That of a whole element."""
    found = regex.match(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""", code)
    return str(found[0]) if found else code


def hint_of(code: str) -> str:
    """A tag without what is translated in it, to be the same in both languages. Else empty."""
    if "=" not in code:
        return ""
    tag, found = _attributes(code)
    names = [name for name in found if _is_shown(tag, name, found) or name in _LABELS]
    return splice(code, sorted(_set(found[name], "…") for name in names)) if names else ""


def read_attributes(page: Page, code: str, at: int, within: tuple[int, int]) -> None:
    """`code` is a start tag, which stands at `at` in the page."""
    if "=" not in code and code[:5].lower() != "<html":
        return
    tag, found = _attributes(code)
    unwanted = tag != "html" and UNWANTED.search(code)
    for name, one in found.items():
        start, end = at + one.start(2), at + one.end(2)
        sign, value = _unquoted(one[2])
        if _is_shown(tag, name, found) and not one["braces"]:
            pieces = list(content_pieces(value))
            if unwanted:
                page.keep(start, value, 'translate="no"')
            elif any(_UNFINISHED.search(piece.text) for piece in pieces if piece.kind == "text"):
                page.leave_out(
                    start, value, "an attribute that is cut short by a template's quotes"
                )
            else:
                enclose = f"{sign}{{}}{sign}".format
                page.add_value((start, end), name, pieces, _QUOTE[sign], enclose, within)
        elif not unwanted:
            _report(page, start, tag, name, found)
    if not unwanted:
        page.labels += (
            Edit(at + start, at + end, new, within) for start, end, new in _labels(page, tag, found)
        )


def _attributes(code: str) -> tuple[str, dict[str, regex.Match]]:
    if not (tag := _NAME.match(code)):
        return "", {}
    name = tag[1].lower() if tag[1].isupper() else tag[1]
    return name, {one[1].lower(): one for one in _ATTRIBUTE.finditer(code, tag.end()) if one[1]}


def _set(attribute: regex.Match, value: str) -> tuple[int, int, str]:
    return attribute.start(2), attribute.end(2), f'"{value}"'


def _unquoted(code: str) -> tuple[str, str]:
    quoted = len(code) > 1 and code[0] == code[-1] and code[0] in "\"'"
    return (code[0], code[1:-1]) if quoted else ('"', code)


def _value(found: dict[str, regex.Match], name: str) -> str:
    return _unquoted(found[name][2])[1].lower() if name in found else ""


def _is_shown(tag: str, name: str, found: dict[str, regex.Match]) -> bool:
    if name == "value":
        return tag == "input" and _value(found, "type") in ("submit", "button", "reset")
    if name == "content":
        about = _value(found, "name") or _value(found, "property")
        return tag == "meta" and bool(_SHOWN_META.fullmatch(about))
    if tag[:1].isupper() and name in _SHOWN_BY_COMPONENTS:
        return True
    return tag not in ("link", "style") and bool(_SHOWN.fullmatch(name))


def _report(page: Page, at: int, tag: str, name: str, found: dict[str, regex.Match]) -> None:
    """What may be seen, but could break the page if it changed."""
    value = _unquoted(found[name][2])[1]
    if name == "srcdoc":
        page.leave_out(at, regex.sub(r"<[^<>]*+>", " ", html.unescape(value)), "a page in srcdoc")
    elif (tag, name) == ("input", "value") and _value(found, "type") in ("", "text", "search"):
        page.leave_out(at, _TEMPLATE.sub("", value), "the value that a form sends")
    elif tag[:1].isupper() or (found[name]["braces"] and _SHOWN.fullmatch(name)):
        texts = map("".join, _STRING.findall(value)) if found[name]["braces"] else [value]
        page.leave_out(at, " ".join(filter(is_phrase, texts)), f"the property {name} of <{tag}>")


def _labels(page: Page, tag: str, found: dict[str, regex.Match]) -> Iterator[tuple[int, int, str]]:
    """The edits that make the language and the direction the target's."""
    source, target = page.file.source, page.file.target
    direction = "rtl" if target.right_to_left else "ltr"
    wanted = {}
    for name in ("lang", "xml:lang"):
        own = Language.find(label := _value(found, name))
        if own and (tag == "html" or own.is_like(source)) and not target.is_named_by(label):
            wanted[name] = str(target)
    if source.right_to_left != target.right_to_left and _value(found, "dir") in ("ltr", "rtl"):
        wanted["dir"] = direction
    yield from (_set(found[name], value) for name, value in wanted.items())
    if tag == "html":
        added = "" if found.keys() & {"lang", "xml:lang"} else f' lang="{target}"'
        added += ' dir="rtl"' * (target.right_to_left and "dir" not in found)
        yield len("<html"), len("<html"), added


def _quote(sign: str, text: str) -> str:
    return html.escape(SPACE.sub(" ", text), quote=False).replace(sign, html.escape(sign))


_QUOTE = {sign: partial(_quote, sign) for sign in "\"'"}

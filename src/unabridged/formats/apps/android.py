"""Android's string resources: strings, arrays and plurals, with the quoting that aapt2 applies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import regex

from unabridged.formats import placeholders
from unabridged.formats.apps.entries import Catalogue, Form, Value, printf_syntax
from unabridged.formats.apps.xml_source import Element, open_xml
from unabridged.formats.catalogue.messages import string_pieces
from unabridged.formats.catalogue.plurals import CATEGORIES
from unabridged.formats.document import Document, InputFile, Passage, UnsupportedFormat
from unabridged.formats.inline import WORD, Piece, fused
from unabridged.formats.xml_fragments import quote

_SYNTAX = "java-printf"
_SPACE = " \t\r\n"
_SIGN = regex.compile(r'(?s)(?:\\u[0-9a-fA-F]{4})++|\\.?|"|[ \t\r\n]++|[^\\" \t\r\n]++')
_UNSAFE = regex.compile(r"""[\\'"\x00-\x1f]|(?<= ) """)
_ESCAPES = {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_REFERENCE = regex.compile(r"[@?][\w.:+*/-]*")
_CDATA = regex.compile(r"(?s)<!\[CDATA\[(?>.*?\]\]>)")
_IDENTIFIER = regex.compile(r"[a-z\d_.-]*")


def read(file: InputFile) -> Document:
    root, encoding = open_xml(file, "resources", "XML other than Android's resources")
    catalogue = Catalogue(file, root.source, encoding)
    locked = PurePath(file.name).name.startswith("donottranslate") or _is_locked(root)
    for element in root.children():
        _add(catalogue, element, locked, encoding.lower().startswith("utf"))
    if span := root.attribute_span("tools:locale"):
        catalogue.labels.append((*span, file.target.code))
    document = catalogue.document()
    if file.in_folder and not document.segments:
        raise UnsupportedFormat(f"{file.name}: this is Android resources with nothing to translate")
    return document


def _add(catalogue: Catalogue, element: Element, locked: bool, is_unicode: bool) -> None:
    own = element.attributes()
    kind = own.get("type") if element.name == "item" else element.name
    key = own.get("name", "") + f" ({own.get('product')})" * ("product" in own)
    catalogue.place(f"{kind}/{key}", element.span)
    note = f"{element.comment} [CHAR LIMIT={own['maxLength']}]" if "maxLength" in own else ""
    items = [element] if kind == "string" else []
    if kind in ("string-array", "array", "plurals"):
        items = list(element.children())
    values = []
    for place, item in enumerate(items):
        label = item.attributes().get("quantity", place)
        comments = [note or element.comment, "" if item is element else item.comment]
        name = key if item is element else f"{key} [{label}]"
        values.append(_value(item, name, "\n".join(filter(None, comments)).strip(), is_unicode))
    labels = [item.attributes().get("quantity", "") for item in items]
    if locked or _is_locked(element):
        catalogue.kept += [Passage(one.key, one.text, 'translatable="false"') for one in values]
    elif kind == "plurals" and len(set(CATEGORIES) & set(labels)) == len(labels):
        forms = (
            Form(value, item.span, item.attribute_span("quantity") or item.span)
            for value, item in zip(values, items, strict=True)
        )
        catalogue.add_plural(dict(zip(labels, forms, strict=True)))
    # The choices of a preference come in two arrays, of which only one is shown.
    elif (kind == "array" or (kind == "string-array" and "value" in key.lower())) and all(
        _IDENTIFIER.fullmatch(one.text.lstrip("#")) for one in values
    ):
        catalogue.kept += [Passage(one.key, one.text, "a setting") for one in values]
    else:
        for value, item in zip(values, items, strict=True):
            if _is_locked(item):
                catalogue.kept.append(Passage(value.key, value.text, 'translatable="false"'))
            else:
                catalogue.add(value)


def _is_locked(element: Element) -> bool:
    return element.attributes().get("translatable", "").lower() == "false"


def _value(element: Element, key: str, note: str, is_unicode: bool) -> Value:
    start, end = element.inside
    code = element.source[start:end]
    start += len(code) - len(code.lstrip(_SPACE))
    span = start, start + len(code := code.strip(_SPACE))
    if _REFERENCE.fullmatch(code):
        return Value(key, span, "", str)
    wrappers: dict[str, str] = {}
    parts = list(_parts(element._replace(inside=span), wrappers))
    text = "".join(part if isinstance(part, str) else part.text for part in parts)
    syntax = printf_syntax(text, _SYNTAX)
    in_cdata = is_unicode and bool(_CDATA.fullmatch(code))
    write: Callable[[str], str] = _escaped if in_cdata else _in_xml
    write = partial(_wrapped, wrappers) if wrappers else write
    pieces: list[Piece] = []
    for part in parts:
        found = string_pieces(part, syntax) if isinstance(part, str) else []
        pieces += [replace(one, code=write(one.code)) for one in found]
        pieces += [part] if isinstance(part, Piece) else []
    pieces = fused(pieces, lambda start, words: (words or WORD) if _is_xliff(start.name) else None)
    return Value(
        key, span, text, _enclose_cdata if in_cdata else _enclose, note, syntax, pieces, write
    )


def _parts(element: Element, wrappers: dict[str, str]) -> Iterator[str | Piece]:
    """Text as the app sees it, and tags. An `xliff:g` around a placeholder goes to `wrappers`."""
    content, text, is_quoted = list(element.content()), "", False
    if words := [
        n for n, one in enumerate(content) if not isinstance(one, str) or one.strip(_SPACE)
    ]:
        content = content[words[0] : words[-1] + 1]
    for edge, strip in ((0, str.lstrip), (-1, str.rstrip)):
        content[edge] = strip(one, _SPACE) if isinstance(one := content[edge], str) else one
    for place, part in enumerate(content):
        if isinstance(part, str):
            shown, is_quoted = _unquoted(part, is_quoted)
            text += shown
            continue
        pair = content[place : place + 3]
        if _is_xliff(part["name"]) and len(pair) == 3 and _is_wrapper(*pair):
            wrappers.setdefault(str(pair[1]), part[0] + quote(str(pair[1])) + pair[2][0])
            content[place + 2] = ""
            continue
        yield text
        # Quotation ends at a tag that styles the text.
        text, is_quoted = "", is_quoted and _is_xliff(part["name"])
        code = " ".join(part[0].splitlines())
        if part["empty"]:
            yield Piece("alone", "\n" * (part["name"] == "br"), code)
        else:
            yield Piece("close" if part["closing"] else "open", "", code, part["name"])
    yield text


def _is_xliff(name: str) -> bool:
    return name.endswith(":g")


def _is_wrapper(start: regex.Match, text: str, end: regex.Match) -> bool:
    is_pair = (
        not (start["closing"] or start["empty"]) and not isinstance(end, str) and end["closing"]
    )
    return bool(is_pair) and text[:1] == "%" and placeholders.find(text, _SYNTAX) == [text]


def _unquoted(code: str, is_quoted: bool) -> tuple[str, bool]:
    shown = []
    for sign in _SIGN.findall(code):
        if sign == '"':
            is_quoted = not is_quoted
        elif sign[0] == "\\" and len(sign) > 2:
            shown.append(
                bytes.fromhex(sign.replace("\\u", "")).decode("utf-16-be", "surrogatepass")
            )
        elif sign[0] == "\\":
            shown.append({"n": "\n", "t": "\t"}.get(sign[1:], sign[1:]))
        else:
            shown.append(" " if sign[0] in _SPACE and not is_quoted else sign)
    return "".join(shown), is_quoted


def _escaped(text: str) -> str:
    return str(_UNSAFE.sub(lambda at: _ESCAPES.get(at[0]) or f"\\u{ord(at[0]):04x}", text))


def _in_xml(text: str) -> str:
    return quote(_escaped(text))


def _wrapped(wrappers: Mapping[str, str], text: str) -> str:
    pattern = placeholders.pattern(_SYNTAX)
    return str(pattern.sub(lambda at: wrappers.get(at[0], at[0]), _in_xml(text)))


def _enclose(code: str) -> str:
    """Space at an end would be dropped, and `@` or `?` at the start would name a resource."""
    return "\\" * code.startswith(("@", "?")) + str(regex.sub(r"\A | \Z", r"\\u0020", code))


def _enclose_cdata(code: str) -> str:
    return "<![CDATA[" + _enclose(code).replace("]]>", "]]]]><![CDATA[>") + "]]>"

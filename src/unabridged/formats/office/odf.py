"""ODT and ODP, and all that ODS shares with them: frames, notes, comments, forms and charts."""

import itertools
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import regex

from unabridged.errors import InputError
from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.office.archive import Archive
from unabridged.formats.office.odf_paragraph import paragraph_units
from unabridged.formats.office.odf_styles import OFFICE, TABLE, TEXT, Styles, set_language
from unabridged.formats.office.parts import Found, LeftOut, PartReader, Parts, value_unit
from unabridged.text.xml import Element, local_name

CONTENT = "content.xml"

_MANIFEST = "META-INF/manifest.xml"
_PART = regex.compile(r"(?:.*/)?(?:content|styles)\.xml|meta\.xml")
_TEXTS = (
    *("title", "desc", "subject", "description", "footer-decl", "header-decl", "placeholder"),
    *("text-input", "chapter", "bookmark-ref", "reference-ref", "sequence-ref"),
    *("index-title-template", "note-continuation-notice-forward"),
    "note-continuation-notice-backward",
)
_ATTRIBUTES = {
    "a": ["title"],
    "help-message": ["title"],
    "error-message": ["title"],
    "toc-mark": ["string-value"],
    "alphabetical-index-mark": ["string-value", "key1", "key2"],
    **dict.fromkeys(
        ("outline-level-style", "list-level-style-number"), ("num-prefix", "num-suffix")
    ),
    **dict.fromkeys(
        ("button", "checkbox", "radio", "fixed-text", "option", "item"), ("label", "title")
    ),
}
_COMPUTED = (
    *("user-field-get", "user-defined", "variable-set", "variable-get", "conditional-text"),
    *("hidden-text", "drop-down"),
)
# Rows and pages have no text of their own, but naming them frees what they hold.
NAMES = ("p", "h", "table-row", "page", "object-ole", *_TEXTS, *_ATTRIBUTES, *_COMPUTED)

Finder = Callable[[Styles, Iterable[Element]], Found]


def read(file: InputFile) -> Document:
    return document(file, open_archive(file), partial(find, ""))


def open_archive(file: InputFile) -> Archive:
    archive = Archive(file.name, file.data, "OpenDocument")
    if _MANIFEST in archive.names and b"encryption-data" in archive.read(_MANIFEST):
        raise InputError(f"{file.name}: it is encrypted; save it without a password")
    with archive.readable():
        if CONTENT not in archive.names:
            raise zipfile.BadZipFile
    return archive


def document(file: InputFile, archive: Archive, body: Finder, whole: bool = True) -> Document:
    """`body` reads the content. Unless `whole`, no other part is translated."""
    others = sorted(filter(_PART.fullmatch, archive.names.keys() - {CONTENT})) if whole else []
    finders = {CONTENT: body} | {
        part: partial(find, part.removesuffix(".xml").removesuffix("/content") + ", ")
        for part in others
    }
    parts = Parts(
        archive,
        (
            PartReader(part, NAMES, partial(finder, _styles(archive, part)))
            for part, finder in finders.items()
        ),
    )

    def write(changes: Changes) -> bytes:
        trees = parts.write(changes)
        for part in finders if trees and whole else ():
            trees[part] = trees.get(part) or archive.tree(part)
            set_language(trees[part], file.source, file.target)
        return archive.with_parts(trees)

    return Document(file.name, parts.segments, write, kept=parts.kept, left_out=parts.left_out)


def find(prefix: str, styles: Styles, elements: Iterable[Element]) -> Found:
    number, slide = 1, 1
    for element in elements:
        name = local_name(element)
        around = {local_name(one) for one in element.iterancestors()}
        place = f"slide {slide}, {'notes, ' * ('notes' in around)}" if "page" in around else ""
        key = f"{prefix}{place}paragraph {number}"
        if name == "page":
            number, slide = 1, slide + 1
        number += name in ("p", "h")
        yield from units(key, element, styles)


def units(key: str, element: Element, styles: Styles) -> Found:
    name = local_name(element)
    if next(element.iterancestors("{*}tracked-changes"), None) is not None:
        if name in ("p", "h"):
            yield Passage(key, "".join(element.itertext()), "a tracked deletion")
    elif name in ("p", "h"):
        cell = element.getparent()
        if cell.get(f"{OFFICE}value-type", "string") != "string" or cell.get(f"{TABLE}formula"):
            yield Passage(key, "".join(element.itertext()), "a number, or a formula's result")
        else:
            yield from paragraph_units(key, element, styles)
    elif name in _TEXTS and not regex.fullmatch(r"\S+\.\w{3,4}|<\w+>", element.text or ""):
        yield from value_unit(f"{key}, {name}", element)
    elif name in _COMPUTED and element.tag.startswith(TEXT):
        yield LeftOut(key, element.text or "", "the value of a variable, or of a list")
    elif name == "object-ole":
        yield LeftOut(key, "an object", "a file that is embedded")
    for attribute in element.attrib if name in _ATTRIBUTES else ():
        kind = attribute.rpartition("}")[2]
        if kind in _ATTRIBUTES[name] and regex.search(r"\p{L}{2}|\p{Lo}", element.get(attribute)):
            yield from value_unit(f"{key}, {kind}", element, attribute)


def _styles(archive: Archive, part: str) -> Styles:
    """They stand before the first paragraph."""
    found: Iterator[Element] = archive.stream(part, ("style", "p", "h"))
    styles = itertools.takewhile(lambda one: local_name(one) == "style", found)
    return Styles(one for one in styles if local_name(one.getparent()) == "automatic-styles")

"""DOCX: the body, text boxes, headers, footers, notes, comments, forms, charts and SmartArt."""

from collections.abc import Iterable, Iterator
from functools import partial

import regex

from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.office.archive import Archive
from unabridged.formats.office.docx_language import set_language
from unabridged.formats.office.docx_paragraph import Paragraph
from unabridged.formats.office.drawing import drawn_parts, picture_units
from unabridged.formats.office.parts import Found, LeftOut, PartReader, Parts, Unit, value_unit
from unabridged.formats.office.runs import CODE
from unabridged.formats.xml_fragments import sibling_tag
from unabridged.text.xml import Element, local_name

_STORIES = ("document.main", "footnotes", "endnotes", "header", "footer", "comments")
# The elements with text in an attribute: its name, what it is, and how long Word lets it be.
_VALUES = {
    "listItem": ("displayText", "choice", 255),
    "listEntry": ("val", "choice", 50),
    "default": ("val", "form field", 255),
    "statusText": ("val", "help", 138),
    "helpText": ("val", "help", 255),
    "alias": ("val", "control", 64),
    "hyperlink": ("tooltip", "tip", 255),
}
_NAMES = (*_VALUES, "p", "tr", "docPr", "textpath", "delText", "altChunk", "OLEObject")


def read(file: InputFile) -> Document:
    archive = Archive(file.name, file.data, "DOCX")
    types = archive.content_types()

    def of_kind(*kinds: str) -> list[str]:
        return [p for kind in kinds for p in sorted(types) if types[p].endswith(f"{kind}+xml")]

    with archive.readable():
        stories = [
            of_kind(f"ml.{_STORIES[0]}")[0],
            *of_kind(*(f"ml.{one}" for one in _STORIES[1:])),
        ]
    readers = [PartReader(part, _NAMES, partial(_story, part)) for part in stories]
    readers += (PartReader(part, ["lvlText"], _numbering) for part in of_kind("ml.numbering"))
    readers += drawn_parts(types, file.target)
    readers += (
        PartReader(p, ["title", "subject"], _properties) for p in of_kind("core-properties")
    )
    parts = Parts(archive, readers)

    def write(changes: Changes) -> bytes:
        trees = parts.write(changes)
        for part in [*stories, *of_kind("ml.styles", "ml.settings")] if trees else []:
            tree = trees.get(part) or archive.tree(part)
            if set_language(tree, file.source, file.target):
                trees[part] = tree
        for part in stories:
            _unbind(trees[part].iter("{*}dataBinding") if part in trees else ())
        return archive.with_parts(trees)

    return Document(file.name, parts.segments, write, kept=parts.kept, left_out=parts.left_out)


def _story(part: str, elements: Iterable[Element]) -> Found:
    story = part.rpartition("/")[2].removesuffix(".xml")
    number, drop_cap = 1, None
    for element in elements:
        key = f"{story}, paragraph {number}".removeprefix("document, ")
        if local_name(element) != "p":
            yield from _other(key, element)
            continue
        number += 1
        paragraph = Paragraph(element, drop_cap)
        drop_cap = paragraph if paragraph.is_drop_cap and len(paragraph.text) < 4 else None
        if drop_cap:
            continue
        if paragraph.sentence and not CODE.search(paragraph.style):
            yield Unit(paragraph.sentence.segment(key, paragraph.style), paragraph.write)
        else:
            yield Passage(key, paragraph.text, "code, or a field that Word fills in")


def _other(key: str, element: Element) -> Found:
    name = local_name(element)
    if name in _VALUES:
        attribute, kind, longest = _VALUES[name]
        if name == "listItem" and not element.get(sibling_tag(element, attribute)):
            element.set(
                sibling_tag(element, attribute), element.get(sibling_tag(element, "value"), "")
            )
        if element.get(sibling_tag(element, attribute)) not in ("true", "false", "on", "off"):
            yield from value_unit(
                f"{key}, {kind}", element, sibling_tag(element, attribute), longest
            )
    elif name == "docPr":
        yield from picture_units(key, element)
    elif name == "textpath":
        yield from value_unit(f"{key}, WordArt", element, "string")
    elif name == "delText":
        yield Passage(key, element.text or "", "a tracked deletion")
    elif name == "altChunk":
        yield LeftOut(key, "an imported file", "open and save the document in Word to take it in")
    elif name == "OLEObject" and not element.get("ProgID", "").startswith("Equation"):
        yield LeftOut(key, element.get("ProgID") or "an object", "a file that is embedded")


def _numbering(elements: Iterable[Element]) -> Iterator[Unit]:
    """Labels such as "Article %1". A bullet may be a letter, too."""
    for number, element in enumerate(elements, 1):
        if regex.search(
            r"\p{L}{2}|\p{Lo}", element.get(attribute := sibling_tag(element, "val"), "")
        ):
            for unit in value_unit(f"numbering, label {number}", element, attribute):
                yield unit._replace(segment=unit.segment.replace(syntax=""))


def _properties(elements: Iterable[Element]) -> Iterator[Unit]:
    for element in elements:
        yield from value_unit(f"properties, {local_name(element)}", element)


def _unbind(bindings: Iterable[Element]) -> None:
    """Word would fill a bound control again from its data, which is not translated."""
    for binding in list(bindings):
        properties = binding.getparent()
        own = {local_name(one) for one in properties}
        text = "".join(one.text or "" for one in properties.getparent().iter("{*}t"))
        if regex.search(r"\p{L}", text) and not own & {"showingPlcHdr", "date", "dropDownList"}:
            properties.remove(binding)

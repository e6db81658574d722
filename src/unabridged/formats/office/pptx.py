"""PPTX: each slide with its tables, charts, SmartArt, notes and comments; then layouts and masters.

Boxes keep their size. The workbook behind a chart stays, so editing its data brings the old labels
back.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import regex

from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.office.archive import Archive
from unabridged.formats.office.drawing import drawn_parts, paragraph_unit, picture_units
from unabridged.formats.office.parts import Found, LeftOut, PartReader, Parts, value_unit
from unabridged.formats.office.runs import is_typed_code
from unabridged.formats.xml_fragments import child_of
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name

_NAMES = ("p", "cNvPr", "hlinkClick", "text", "oleObj", "section", "title", "subject")
_MAIN = regex.compile(r".*(?:presentationml|powerpoint)\..*main\+xml")
_AFTER_SLIDES = regex.compile(
    r".*(?:\.(?:slide|notesSlide|slideLayout|\w+Master|comments|main)|core-properties)\+xml"
)
_OF_A_SLIDE = {"notesSlide": "notes", "comments": "comments"}
_BASE_STYLES = ("defaultTextStyle", "titleStyle", "bodyStyle", "otherStyle", "notesStyle")
_PROPERTIES = ["{*}pPr", "{*}tblPr", *(f"{{*}}lvl{level}pPr" for level in range(1, 10))]


def read(file: InputFile) -> Document:
    archive = Archive(file.name, file.data, "PPTX")
    parts = Parts(archive, readers := list(_readers(archive, file.target)))

    def write(changes: Changes) -> bytes:
        trees = parts.write(changes)
        for tree in trees.values():  # the language of what is typed there next
            for properties in tree.iter("{*}endParaRPr"):
                properties.set("lang", file.target.with_region)
        if trees and file.source.right_to_left != file.target.right_to_left:
            for part, _, _ in readers:
                trees[part] = trees.get(part) or archive.tree(part)
                _set_direction(trees[part], file.target.right_to_left)
        return archive.with_parts(trees)

    return Document(file.name, parts.segments, write, kept=parts.kept, left_out=parts.left_out)


def _readers(archive: Archive, target: Language) -> Iterator[PartReader]:
    """In the order of the talk."""
    types = archive.content_types()

    def own(part: str, label: str) -> PartReader:
        del types[part]
        return PartReader(part, _NAMES, partial(_find, label, target))

    for number, slide in enumerate(_slides(archive, types), 1):
        if slide in types:
            yield own(slide, f"slide {number}")
        for kind, part in sorted(archive.relations(slide).values()):
            if part in types and kind in _OF_A_SLIDE:
                yield own(part, f"slide {number}, {_OF_A_SLIDE[kind]}")
            elif drawn := list(drawn_parts({part: types.get(part, "")}, target)):
                del types[part]
                yield from drawn
    for part in sorted(filter(lambda part: _AFTER_SLIDES.fullmatch(types[part]), types)):
        yield own(part, part.rpartition("/")[2].removesuffix(".xml"))
    yield from drawn_parts(types, target)


def _slides(archive: Archive, types: dict[str, str]) -> list[str]:
    with archive.readable():
        (main,) = (part for part, kind in types.items() if _MAIN.fullmatch(kind))
    related = archive.relations(main)
    listed = archive.tree(main).iterfind("{*}sldIdLst/{*}sldId")
    ids = (value for one in listed for name, value in one.items() if name.endswith("}id"))
    return [related[one][1] for one in ids if one in related]


def _find(label: str, target: Language, elements: Iterable[Element]) -> Found:
    number = 1
    for element in elements:
        name = local_name(element)
        if name == "p":
            yield from _paragraph(f"{label}, paragraph {number}", element, target)
            number += 1
        elif name == "cNvPr":
            yield from picture_units(label, element)
        elif name == "hlinkClick":
            yield from value_unit(f"{label}, tip", element, "tooltip")
        elif name == "oleObj":
            if not (program := element.get("progId") or "an object").startswith("Equation"):
                yield LeftOut(label, program, "a file that is embedded")
        else:
            yield from value_unit(f"{label}, {name}", element, "name" * (name == "section"))


def _paragraph(key: str, element: Element, target: Language) -> Found:
    text = "".join(one.text or "" for one in element.iter("{*}t"))
    if _is_code(element):
        yield Passage(key, text, "code")
    else:
        yield from (units := list(paragraph_unit(key, element, target, running=True)))
        if not units:
            yield Passage(key, text, "an address, or a field that is filled in")


def _is_code(paragraph: Element) -> bool:
    text = "".join(one.text or "" for one in paragraph.iter("{*}t"))
    fonts = [run.find("{*}rPr/{*}latin") for run in paragraph.iterchildren("{*}r")]
    return is_typed_code(text, ("" if one is None else one.get("typeface", "") for one in fonts))


def _set_direction(tree: Tree, right_to_left: bool) -> None:
    """Alignment names a side of the slide, so it does not follow the direction by itself."""
    old, new = "lr" if right_to_left else "rl"
    for properties in tree.iter(*_PROPERTIES):
        is_base = local_name(properties.getparent()) in _BASE_STYLES
        if is_base or properties.get("rtl") or local_name(properties) == "tblPr":
            properties.set("rtl", str(int(right_to_left)))
        if properties.get("algn", "l" * is_base) == old:
            properties.set("algn", new)
    for paragraph in filter(_is_code, tree.iter("{*}p")):
        child_of(paragraph, "pPr").attrib.update({"rtl": "0", "algn": "l"})

"""DrawingML: the text of shapes, charts and SmartArt, in any kind of Office file."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import regex

from unabridged.formats.document import Change
from unabridged.formats.inline import WORD, Piece, compose, text_pieces
from unabridged.formats.office.parts import Found, PartReader, Unit, value_unit
from unabridged.formats.office.runs import (
    Formatting,
    Run,
    base_formatting,
    serialise_runs,
    with_formatting,
)
from unabridged.formats.xml_fragments import Fragments, child_of, quote
from unabridged.text.languages import Language
from unabridged.text.xml import Element, local_name

_DRAWN = regex.compile(
    r".*(?:\.(?:chart|chartex|chartshapes|drawing|diagramData|diagramDrawing))\+xml"
)
_CACHES = {"strCache", "multiLvlStrCache", "strDim"}


def drawn_parts(
    types: Mapping[str, str], target: Language, cached: bool = True
) -> Iterator[PartReader]:
    """With `cached`, also the labels that a chart has copied from its workbook."""
    for part, kind in types.items():
        if _DRAWN.fullmatch(kind):
            name = part.rpartition("/")[2].removesuffix(".xml")
            yield PartReader(part, ("p", "v", "pt", "cNvPr"), partial(_find, name, target, cached))


def _find(name: str, target: Language, cached: bool, elements: Iterable[Element]) -> Found:
    for number, element in enumerate(elements, 1):
        key, kind = f"{name}, text {number}", local_name(element)
        around = {local_name(one) for one in element.iterancestors()}
        if kind == "p":
            yield from paragraph_unit(key, element, target, running=False)
        elif kind == "cNvPr":
            yield from picture_units(key, element)
        elif cached if around & _CACHES else around & {"tx", "strLit"}:
            yield from value_unit(key, element)


def picture_units(key: str, element: Element) -> Iterator[Unit]:
    """What a screen reader says of a picture."""
    for attribute in ("title", "descr"):
        is_path = regex.search(r"\.\w{3,4}$", element.get(attribute, ""))  # as Office puts there
        if not is_path:
            yield from value_unit(f"{key}, picture", element, attribute)


def paragraph_unit(key: str, element: Element, target: Language, running: bool) -> Iterator[Unit]:
    """An `a:p`, if it has words."""
    fragments, a = Fragments(element), f"{element.prefix}:" if element.prefix else ""

    def run(properties: str, text: str) -> str:
        lines = (
            f"<{a}r>{properties}<{a}t>{quote(line)}</{a}t></{a}r>" for line in text.split("\n")
        )
        return f"<{a}br/>".join(lines)

    runs: list[Run] = []
    content = [one for one in element if local_name(one) not in ("pPr", "endParaRPr")]
    for child in content:
        name, text = local_name(child), "".join(one.text or "" for one in child.iter("{*}t"))
        if name == "r":
            own = Formatting.of(child.find("{*}rPr"), fragments)
            pieces = text_pieces(text.replace("\n", " "))
            runs += ((Piece("text", one.text, run(own.code, one.text)), own) for one in pieces)
        else:
            shown = "\n" if name == "br" else text.strip() or WORD * bool(name)
            runs.append((Piece("alone", shown, fragments.whole(child), name, name), None))
    pieces = with_formatting(runs, usual := base_formatting(runs))
    if not (sentence := compose(pieces)):
        return

    def write(change: Change) -> None:
        code = serialise_runs(pieces, sentence, change.text, change.segment.tags, usual, run)
        at = element.index(content[0])
        element[at : at + len(content)] = list(fragments.parse(code))
        _set_language(element, target)

    yield Unit(sentence.segment(key, running=running), write)


def _set_language(paragraph: Element, target: Language) -> None:
    for run in paragraph.iterchildren("{*}r"):
        child_of(run, "rPr").set("lang", target.with_region)
    if target.right_to_left or paragraph.find("{*}pPr[@rtl='1']") is not None:
        child_of(paragraph, "pPr").set("rtl", str(int(target.right_to_left)))

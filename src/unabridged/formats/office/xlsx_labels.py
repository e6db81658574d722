"""The text around a workbook's cells, and the places that name a sheet, a heading or a value."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import regex
from openpyxl.utils.escape import unescape

from unabridged.formats.document import Change
from unabridged.formats.inline import Piece, compose, text_pieces
from unabridged.formats.office.drawing import drawn_parts
from unabridged.formats.office.parts import Found, LeftOut, PartReader, Unit, value_unit
from unabridged.formats.office.xlsx_book import Book
from unabridged.formats.office.xlsx_cells import Text, escaped, string_content
from unabridged.formats.office.xlsx_formulas import Renaming
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name

_MARGINS = [f"{page}{end}" for page in ("odd", "even", "first") for end in ("Header", "Footer")]
_MARGIN_CODE = regex.compile(r'&&(*SKIP)(*FAIL)|(&(?:"[^"]*"|\d+|K(?:\w{6}|\d\d[+-]\d{3})|.))')
_MESSAGES = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 225, "tooltip": 255}
_FORMULAS = ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula")
_FORMULA_ATTRIBUTES = ("location", "fmlaLink", "fmlaRange", "fmlaTxbx", "textlink")
_IN_PIVOTS = dict.fromkeys(("cacheField", "pivotField", "dataField"), "name") | {
    "s": "v",
    "item": "n",
    "slicer": "caption",
    "timeline": "caption",
    "slicerCacheDefinition": "sourceName",
    "timelineCacheDefinition": "sourceName",
    "pivotTableDefinition": "dataCaption grandTotalCaption rowHeaderCaption colHeaderCaption",
}
_REFERRING = regex.compile(
    r"sheet\b|table\+|chart|drawing\+|pivot|slicer|timeline|controlproperties"
)


def label_readers(book: Book, target: Language) -> Iterator[PartReader]:
    for sheet in book.sheets:
        names = ["row", "dataValidation", "hyperlink", *_MARGINS]
        yield PartReader(sheet.part, names, partial(_sheet_labels, sheet.title))
        for kind, part in book.archive.relations(sheet.part).values():
            if kind in ("comments", "threadedComment"):
                yield PartReader(part, ["text"], partial(_comments, sheet.title))
    # A chart takes its other labels from the cells again when it is opened.
    yield from drawn_parts(book.types, target, cached=False)
    for part in (part for part, kind in book.types.items() if kind.endswith("ml.styles+xml")):
        yield PartReader(part, ["numFmt"], _number_formats)


def referring_parts(book: Book) -> list[str]:
    kinds = ((part, kind.rpartition("ml.")[2]) for part, kind in book.types.items())
    return [part for part, kind in kinds if _REFERRING.search(kind) and part.endswith(".xml")]


def rename(tree: Tree, renaming: Renaming) -> bool:
    """Put the new names wherever a part has the old ones. Returns whether it had any."""
    changed = False
    for element in tree.iter("{*}*"):
        for attribute, new in _renamed(element, renaming):
            if new != (element.get(attribute) if attribute else element.text):
                changed = True
                if attribute:
                    element.set(attribute, new)
                else:
                    element.text = new
    return changed


def _renamed(element: Element, renaming: Renaming) -> Iterator[tuple[str | None, str]]:
    name, texts = local_name(element), renaming.texts

    def mapped(attribute: str, names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        if new := names.get(unescape(element.get(attribute, "")).casefold()):
            yield attribute, escaped(new).replace("\n", "_x000a_")

    if name in (*_FORMULAS, "totalsRowFormula") and (code := element.text):
        rule = next(element.iterancestors("{*}dataValidation"), None)
        if rule is not None and rule.get("type") == "list" and code.startswith('"'):
            items = (one.strip() for one in code[1:-1].replace('""', '"').split(","))
            listed = ",".join(texts.get(one.casefold(), one) for one in items).replace('"', '""')
            yield (
                None,
                f'"{listed}"'
                if listed != ",".join(map(str.strip, code[1:-1].split(",")))
                else code,
            )
        else:
            yield None, renaming.formula(code)
    elif name == "v" and element.getparent().get("t") == "str" and element.text:
        if element.getparent().find("{*}f") is not None:
            yield None, escaped(texts.get(element.text.casefold(), "")) or element.text
    elif name in ("sheet", "worksheetSource"):
        yield from mapped("name" if name == "sheet" else "sheet", renaming.sheets)
    elif name == "calcPr" and texts:  # a text that is joined from others is worked out again
        yield "fullCalcOnLoad", "1"
    elif name == "tableColumn":
        table = element.getroottree().getroot().get("displayName", "").casefold()
        yield from mapped("name", renaming.columns.get(table, {}))
        yield from mapped("totalsRowLabel", texts)
    elif name in _IN_PIVOTS:
        for attribute in _IN_PIVOTS[name].split():
            yield from mapped(attribute, texts)
    elif name in ("filter", "customFilter", "cfRule"):
        yield from mapped("text" if name == "cfRule" else "val", texts)
    elif name not in ("c", "v", "t", "is", "row"):
        own = (one for one in _FORMULA_ATTRIBUTES if element.get(one))
        yield from ((one, renaming.formula(element.get(one))) for one in own)


def _sheet_labels(title: str, elements: Iterable[Element]) -> Iterator[Unit]:
    for element in elements:
        if (name := local_name(element)) in _MARGINS:
            key = f"{title}, {name}"
            yield from value_unit(key, element, None, 255, _margin_pieces, _in_margin)
        elif name != "row":
            place = element.get("sqref") or element.get("ref", "")
            for attribute, longest in _MESSAGES.items():
                yield from value_unit(f"{title}!{place}, {attribute}", element, attribute, longest)


def _margin_pieces(code: str) -> list[Piece]:
    """`&C` starts the middle of a header, `&P` is the page's number, and `&B` is bold."""
    pieces = []
    for place, part in enumerate(_MARGIN_CODE.split(code)):
        if place % 2:
            shown = "\t" if part[1] in "LCR" else "\ufffc" * (part[1] in "PNDTAFZ")
            pieces.append(Piece("alone", shown, part))
        else:
            pieces += text_pieces(part, lambda text: text.replace("&&", "&"))
    return pieces


def _in_margin(text: str) -> str:
    return text.replace("&", "&&")


def _comments(title: str, elements: Iterable[Element]) -> Iterator[Unit]:
    for element in elements:
        key = f"{title}!{element.getparent().get('ref')}, comment"
        text = Text.of(element)
        if not len(element):
            yield from value_unit(key, element)
        elif sentence := compose(text.pieces()[0]):
            yield Unit(sentence.segment(key, running=False), partial(_write_comment, element, text))


def _write_comment(element: Element, text: Text, change: Change) -> None:
    element[:] = string_content(element, text.serialise(change.segment, change.text))


def _number_formats(elements: Iterable[Element]) -> Found:
    for element in elements:
        words = regex.findall(r'"([^"]*)"', element.get("formatCode", ""))
        if text := " ".join(one for one in words if regex.search(r"\p{Ll}{3}", one)):
            yield LeftOut("number formats", text, "text in a number format")

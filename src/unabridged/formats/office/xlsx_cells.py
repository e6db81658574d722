"""The strings of a workbook, and writing them into a sheet's cells."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape

from unabridged.formats.inline import Piece, compose_any, text_pieces
from unabridged.formats.office.runs import (
    PLAIN,
    Formatting,
    Run,
    base_formatting,
    serialise_runs,
    with_formatting,
)
from unabridged.formats.segment import Segment
from unabridged.formats.table.columns import letters
from unabridged.formats.xml_fragments import Fragments, child_of, quote, sibling_tag
from unabridged.text.xml import Element, Tree

_NEEDS_ESCAPE = regex.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_UNSCOPED = Fragments(etree.Element("x"))


class Text(NamedTuple):
    plain: str
    runs: tuple[tuple[str, Formatting], ...] = ()
    """If it has more than the cell's own formatting."""

    @staticmethod
    def of(element: Element) -> "Text":
        runs = [
            (
                unescape("".join(one.text or "" for one in child.iter("{*}t"))),
                Formatting.of(child.find("{*}rPr"), _UNSCOPED),
            )
            for child in element.iterchildren("{*}t", "{*}r")
        ]
        rich = any(formatting != PLAIN for _, formatting in runs)
        return Text("".join(text for text, _ in runs), tuple(runs) if rich else ())

    def pieces(self) -> tuple[list[Piece], Formatting]:
        runs: list[Run] = [
            (Piece("text", piece.text, run_code(formatting.code, piece.text)), formatting)
            for text, formatting in self.runs or [(self.plain, PLAIN)]
            for piece in text_pieces(text)
        ]
        return with_formatting(runs, usual := base_formatting(runs)), usual

    def serialise(self, segment: Segment, text: str) -> str:
        pieces, usual = self.pieces()
        return serialise_runs(pieces, compose_any(pieces), text, segment.tags, usual, run_code)


def escaped(text: str) -> str:
    return str(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))


def run_code(properties: str, text: str) -> str:
    return f'<r>{properties}<t xml:space="preserve">{quote(escaped(text))}</t></r>'


def string_content(parent: Element, runs: str) -> list[Element]:
    """The children of a string, which is one `t` if no run has a formatting."""
    scope = etree.Element("x", nsmap={None: etree.QName(parent).namespace or ""})
    string = Fragments(scope).parse(runs)
    if any(len(run) > 1 for run in string):
        return list(string)
    string[0][0].text = "".join(string.itertext())
    return [string[0][0]]


def cells_of(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row.iterchildren("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        yield column, cell


class Grid:
    """A sheet that is being written."""

    def __init__(self, tree: Tree) -> None:
        self._root, self._rows, number = tree.getroot(), {}, 0
        for row in self._root.iterfind("{*}sheetData/{*}row"):
            self._rows[number := int(row.get("r", number + 1))] = row

    def put(self, row: int, column: int, runs: str, like: int) -> None:
        """Store a string, which is never a formula. A new cell is styled `like` that column's."""
        cells = dict(cells_of(parent := self._rows[row]))
        if column not in cells:
            new = etree.Element(sibling_tag(parent, "c"), r=f"{letters(column)}{row}")
            new.attrib.update({"s": cells[like].get("s", "0")} if like in cells else {})
            parent.insert(sum(other < column for other in cells), new)
            parent.attrib.pop("spans", None)
            cells[column] = new
            # Readers that trust the stated size would not see a new column.
            for size in self._root.findall("{*}dimension"):
                self._root.remove(size)
        string = etree.Element(sibling_tag(parent, "is"))
        string[:] = string_content(parent, runs)
        cells[column].set("t", "inlineStr")
        cells[column][:] = [string]

    def set_direction(self, right_to_left: bool) -> None:
        """That is the side on which column A stands."""
        place = len(list(self._root.iterchildren("{*}sheetPr", "{*}dimension")))
        child_of(views := child_of(self._root, "sheetViews", place), "sheetView")
        for view in views.iterchildren("{*}sheetView"):
            view.set("workbookViewId", view.get("workbookViewId", "0"))
            view.set("rightToLeft", str(int(right_to_left)))

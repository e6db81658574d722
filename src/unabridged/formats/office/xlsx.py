"""XLSX. openpyxl finds the sheets, but would lose charts and pictures, so cells change in place."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from lxml import etree
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS

from unabridged.errors import InputError
from unabridged.formats.document import Changes, Document, InputFile
from unabridged.formats.inline import Piece, adopt_tags, compose, text_pieces
from unabridged.formats.office.ooxml import (
    Archive,
    Formatting,
    Run,
    base_formatting,
    serialise_runs,
    with_formatting,
)
from unabridged.formats.segment import Segment
from unabridged.formats.table import columns
from unabridged.formats.xml_fragments import Fragments, quote, sibling_tag
from unabridged.text.xml import Element, Tree, local_name

MAX_CELL_CHARACTERS = 32_767

_NEEDS_ESCAPE = regex.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN = Formatting(frozenset(), "")


def read(file: InputFile) -> Document:
    book = _Book(file)
    wanted = file.options.columns
    sheets = [book.sheet(title) for title in book.parts]
    choices = columns.choose_each(file.name, {one.title: one.rows for one in sheets}, wanted)
    if not choices or (not wanted and len(choices) < len(sheets)):
        raise columns.no_columns(file.name, [sheet.rows for sheet in sheets], wanted)
    segments, places = [], []
    for sheet in sheets:
        for cell in choices[sheet.title].cells if sheet.title in choices else []:
            if (cell.row, cell.target) not in sheet.fixed and (segment := sheet.segment(cell)):
                segments.append(segment)
                places.append((sheet.title, cell))

    def write(changes: Changes) -> bytes:
        fresh: dict[str, _Sheet] = {}
        for (title, cell), found, change in zip(places, segments, changes, strict=True):
            present = found.source if cell.source == cell.target else found.translation
            if not change or change.text == present:
                continue
            segment = change.segment
            if len(segment.plain(change.text)) > MAX_CELL_CHARACTERS:
                raise InputError(f"{file.name}, {segment.key}: too long for a cell; shorten it")
            sheet = fresh[title] = fresh.get(title) or book.sheet(title)
            sheet.put(
                cell.row,
                cell.target,
                sheet.texts[cell.row, cell.source].serialise(segment, change.text),
                cell.source,
            )
        for title, sheet in fresh.items():
            for (row, column), heading in choices[title].new_headings.items():
                sheet.put(row, column, _run("", heading), column - 1)
        return book.archive.with_parts(
            {book.parts[title]: one.tree for title, one in fresh.items()}
        )

    return Document(file.name, segments, write)


@dataclass(frozen=True)
class _Text:
    """A string of a workbook, which may be in runs of different formatting."""

    element: Element

    def plain(self) -> str:
        parts = (one for one in self.element.iter() if local_name(one) == "t")
        return str(
            unescape("".join(t.text or "" for t in parts if local_name(t.getparent()) != "rPh"))
        )

    def pieces(self) -> tuple[list[Piece], Formatting]:
        runs = list(self._runs())
        return with_formatting(runs, usual := base_formatting(runs)), usual

    def serialise(self, segment: Segment, text: str) -> str:
        pieces, usual = self.pieces()
        sentence = compose(pieces)
        assert sentence is not None
        before, after = pieces[: sentence.first], pieces[sentence.end :]
        return serialise_runs(before, text, segment.tags, after, usual, _run)

    def _runs(self) -> Iterator[Run]:
        for child in self.element:
            if local_name(child) in ("t", "r"):
                properties = child.find(sibling_tag(child, "rPr"))
                formatting = (
                    _PLAIN
                    if properties is None
                    else Formatting.of(properties, Fragments(etree.Element("x")))
                )
                for piece in text_pieces(
                    unescape("".join(t.text or "" for t in child.iter(sibling_tag(child, "t"))))
                ):
                    yield Piece("text", piece.text, _run(formatting.code, piece.text)), formatting


def _run(properties: str, text: str) -> str:
    code = quote(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    return f'<r>{properties}<t xml:space="preserve">{code}</t></r>'


class _Book:
    def __init__(self, file: InputFile) -> None:
        self.archive = archive = Archive(file.name, file.data, "XLSX")
        with archive.readable(), warnings.catch_warnings(action="ignore"):
            self._reader = reader = ExcelReader(
                io.BytesIO(file.data), read_only=True, keep_links=False
            )
            reader.read_manifest()
            reader.read_workbook()
            found = reader.parser.find_sheets()
            self.parts = {
                one.name: to.target for one, to in found if to.Type.endswith("/worksheet")
            }
            shared = reader.package.find(SHARED_STRINGS)
        root = archive.tree(shared.PartName[1:]).getroot() if shared else []
        self._strings = [_Text(one) for one in root if local_name(one) == "si"]

    def sheet(self, title: str) -> "_Sheet":
        with self.archive.readable():
            sheet = _Sheet(title, self.archive.tree(self.parts[title]), self._strings)
            links = get_rels_path(self.parts[title])
            for link in (
                get_dependents(self._reader.archive, links)
                if links in self._reader.valid_files
                else []
            ):
                # Excel refuses a table whose headings differ from those in its definition.
                if link.Type.endswith("/table"):
                    left, top, right, _ = range_boundaries(
                        self.archive.tree(link.target).getroot().get("ref")
                    )
                    sheet.fixed |= {(top, column) for column in range(left, right + 1)}
        return sheet


class _Sheet:
    def __init__(self, title: str, tree: Tree, strings: list[_Text]) -> None:
        self.title, self.tree = title, tree
        self.rows: dict[int, dict[int, str]] = {}
        self.texts: dict[tuple[int, int], _Text] = {}
        self.fixed: set[tuple[int, int]] = set()
        """Cells that must not be written: formulas, numbers and the headings of tables."""
        self._cells: dict[int, dict[int, Element]] = {}
        root, number = tree.getroot(), 0
        for row in root.iterfind(f"{self._tag('sheetData')}/{self._tag('row')}"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row.iterchildren(self._tag("c")):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                self._cells.setdefault(number, {})[column] = cell
                self._read(cell, (number, column), strings)

    def segment(self, cell: columns.Cell) -> Segment | None:
        text = self.texts.get((cell.row, cell.source))
        if not text or not (sentence := compose(text.pieces()[0])):
            return None
        key = f"{self.title}!{columns.letters(cell.target)}{cell.row}"
        segment = sentence.segment(key, cell.heading, running=False)
        given = self.texts.get((cell.row, cell.target)) if cell.source != cell.target else None
        if given and (own := compose(given.pieces()[0]) or compose(given.pieces()[0], trim=False)):
            translation, tags = adopt_tags(segment, own.source, own.tags)
            return segment.model_copy(
                update={"translation": translation, "tags": tags, "reviewed": True}
            )
        return segment

    def put(self, row: int, column: int, runs: str, like: int) -> None:
        """Store a string, which is never a formula. A new cell is styled `like` that column's."""
        cells = self._cells[row]
        if column not in cells:
            new = etree.Element(self._tag("c"), r=f"{columns.letters(column)}{row}")
            new.attrib.update({"s": cells[like].get("s", "0")} if like in cells else {})
            parent = next(iter(cells.values())).getparent()
            parent.insert(sum(other < column for other in cells), new)
            parent.attrib.pop("spans", None)
            cells[column] = new
            # Readers that trust the stated size would not see a new column.
            for size in self.tree.getroot().findall(self._tag("dimension")):
                size.getparent().remove(size)
        string = Fragments(
            etree.Element("x", nsmap={None: etree.QName(cells[column]).namespace})
        ).parse(runs)
        if all(len(run) == 1 for run in string):
            string[0][0].text = "".join(string.itertext())
            string[:] = [string[0][0]]
        string.tag = self._tag("is")
        cells[column].set("t", "inlineStr")
        cells[column][:] = [string]

    def _read(self, cell: Element, place: tuple[int, int], strings: list[_Text]) -> None:
        value, inline = cell.findtext(self._tag("v")), cell.find(self._tag("is"))
        text = (
            _Text(inline)
            if inline is not None
            else strings[int(value)]
            if value and cell.get("t") == "s"
            else None
        )
        if cell.find(self._tag("f")) is not None or (value and not text):
            self.fixed.add(place)
            self.rows.setdefault(place[0], {})[place[1]] = "=" if not value else f"={value}"
        elif text and (plain := text.plain().strip()):
            self.texts[place] = text
            self.rows.setdefault(place[0], {})[place[1]] = plain

    def _tag(self, name: str) -> str:
        return sibling_tag(self.tree.getroot(), name)

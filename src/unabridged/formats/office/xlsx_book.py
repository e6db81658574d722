"""What a workbook holds: its sheets' texts, its tables and lists, and what its formulas need."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import regex
from openpyxl.utils.escape import unescape

from unabridged.formats.office.archive import Archive
from unabridged.formats.office.xlsx_cells import Text, cells_of
from unabridged.formats.office.xlsx_formulas import Area, Dependencies, strings_in
from unabridged.formats.table.columns import letters
from unabridged.text.xml import Element, local_name

_LIST = regex.compile(r'"((?:[^"]|"")*+)"')


class Table(NamedTuple):
    part: str
    name: str
    area: Area
    headings: list[str]


class Choices(NamedTuple):
    """A validation whose list is written out."""

    key: str
    areas: list[Area]
    items: list[str]


@dataclass
class Sheet:
    title: str
    part: str
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    """A formula or a number starts with `=`."""
    texts: dict[tuple[int, int], Text] = field(default_factory=dict)
    """Those that are more than their entry in `rows`."""
    tables: list[Table] = field(default_factory=list)
    lists: list[Choices] = field(default_factory=list)
    strings: dict[str, str] = field(default_factory=dict)
    """Those in its formulas, each with the key of a cell that has it."""

    def text(self, row: int, column: int) -> Text | None:
        plain = self.rows.get(row, {}).get(column, "=")
        return self.texts.get((row, column)) or (None if plain.startswith("=") else Text(plain))

    def key(self, row: int, column: int) -> str:
        return f"{self.title}!{letters(column)}{row}"

    def cells(self) -> Iterator[tuple[int, int, str]]:
        for number, row in self.rows.items():
            yield from ((number, n, text) for n, text in row.items() if not text.startswith("="))


class Book:
    def __init__(self, archive: Archive) -> None:
        self.archive, self.types, self.needs = archive, archive.content_types(), Dependencies()
        with archive.readable():
            self.part = dict(archive.relations("").values())["officeDocument"]
            root, related = archive.tree(self.part).getroot(), archive.relations(self.part)
            shared = dict(related.values()).get("sharedStrings")
            strings = [*map(Text.of, archive.stream(shared, ["si"]))] if shared else []
            self.titles = [one.attrib["name"] for one in root.find("{*}sheets")]
            self.sheets = []
            for one in root.find("{*}sheets"):
                own = "".join(value for name, value in one.items() if name.endswith("}id"))
                if related.get(own, "?")[0] == "worksheet":
                    self.sheets.append(
                        self._sheet(Sheet(one.get("name"), related[own][1]), strings)
                    )
            for name in root.iter("{*}definedName"):
                self.needs.add(name.get("name").casefold(), "", name.text or "")
            self._read_pivot_sources()
        self.needs.finish({one.title: Area.parse(one.title, "") for one in self.sheets})

    def _sheet(self, sheet: Sheet, strings: list[Text]) -> Sheet:
        number = 0
        for element in self.archive.stream(
            sheet.part, ["row", "dataValidation", "conditionalFormatting"]
        ):
            if local_name(element) != "row":
                self._read_rule(sheet, element)
            elif local_name(element.getparent()) == "sheetData":
                number = int(element.get("r", number + 1))
                for column, cell in cells_of(element):
                    self._read_cell(sheet, number, column, cell, strings)
        for kind, part in self.archive.relations(sheet.part).values():
            if kind == "table":
                self._read_table(sheet, part)
            elif kind == "pivotTable":  # which writes its cells again from its source
                place = self.archive.tree(part).find("{*}location").get("ref")
                self.needs.read.add(Area.parse(sheet.title, place))
        return sheet

    def _read_cell(
        self, sheet: Sheet, row: int, column: int, cell: Element, strings: list[Text]
    ) -> None:
        value, inline, formula = cell.findtext("{*}v"), cell.find("{*}is"), cell.find("{*}f")
        text = strings[int(value)] if value and cell.get("t") == "s" else None
        text = Text.of(inline) if inline is not None else text
        if formula is None and value and cell.get("t") == "str":
            text = Text(unescape(value))
        if formula is not None and formula.text:
            shared = Area.parse(
                "", formula.get("ref", "A1") if formula.get("t") == "shared" else "A1"
            )
            spread = shared.right - shared.left, shared.bottom - shared.top
            result = value or "" if cell.get("t") == "str" else ""
            self.needs.add(
                (sheet.title.casefold(), column), sheet.title, formula.text, result, spread
            )
            for string in strings_in(formula.text):
                sheet.strings.setdefault(string, sheet.key(row, column))
        if formula is not None or (value and not text):
            sheet.rows.setdefault(row, {})[column] = f"={value or ''}"
        elif text and (plain := text.plain.strip()):
            sheet.rows.setdefault(row, {})[column] = plain
            if text.runs or plain != text.plain or plain.startswith("="):
                sheet.texts[row, column] = text

    def _read_rule(self, sheet: Sheet, rule: Element) -> None:
        """A validation or a conditional format compares its own cells with texts or other cells."""
        place = rule.get("sqref") or rule.findtext("{*}sqref") or ""
        areas = [Area.parse(sheet.title, one) for one in place.split()]
        formulas = [one.text for one in rule.iter("{*}formula", "{*}formula1", "{*}f") if one.text]
        listed = rule.get("type") == "list"
        if listed and formulas and (found := _LIST.fullmatch(formulas[0])):
            items = [one.strip() for one in found[1].replace('""', '"').split(",")]
            sheet.lists.append(Choices(f"{sheet.title}!{place}", areas, items))
        elif listed and formulas:
            self.needs.add((sheet.title.casefold(), 0), sheet.title, formulas[0])
        if listed or any(map(strings_in, formulas)):
            for area in areas:
                self.needs.read.add(area)

    def _read_table(self, sheet: Sheet, part: str) -> None:
        root = self.archive.tree(part).getroot()
        name, area = root.attrib["displayName"], Area.parse(sheet.title, root.get("ref"))
        headings = [unescape(one.get("name")) for one in root.iter("{*}tableColumn")]
        headed = root.get("headerRowCount") != "0"
        body = area._replace(top=area.top + headed)
        for own in (name, "[]"):
            self.needs.define(own, body)
        for column, heading in enumerate(headings, area.left):
            self.needs.define(f"{name}[{heading}]", body._replace(left=column, right=column))
        if root.get("tableType") == "queryTable":  # which takes its headings from elsewhere
            self.needs.inspected.add(area._replace(bottom=area.top))
        if headed:
            sheet.tables.append(Table(part, name, area, headings))

    def _read_pivot_sources(self) -> None:
        """A pivot table groups equal values. A calculated field has their names in its formula."""
        tables = {one.name: one.area for sheet in self.sheets for one in sheet.tables}
        caches = [part for part, kind in self.types.items() if "pivotCacheDefinition" in kind]
        for root in (self.archive.tree(part).getroot() for part in caches):
            self.needs.texts |= {one.get("v", "").casefold() for one in root.iter("{*}s")}
            named = any(
                one.get("formula") for one in root.iter("{*}cacheField", "{*}calculatedItem")
            )
            reach = self.needs.inspected if named else self.needs.read
            for source in root.iter("{*}worksheetSource"):
                if source.get("ref") and source.get("sheet"):
                    reach.add(Area.parse(source.get("sheet"), source.get("ref")))
                elif source.get("name") in tables:
                    reach.add(tables[source.get("name")])
                else:
                    function = "GETPIVOTDATA" if named else "COUNTA"
                    self.needs.add(("", 0), "", f"{function}({source.get('name', '')})")

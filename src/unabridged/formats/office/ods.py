"""ODS. A cell whose wording a formula, a rule or a filter may read stays, so no result changes."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import regex

from unabridged.errors import InputError, option
from unabridged.formats.document import Document, InputFile, Passage
from unabridged.formats.office import odf
from unabridged.formats.office.odf_paragraph import paragraph_units
from unabridged.formats.office.odf_styles import OFFICE, TABLE, Styles
from unabridged.formats.office.parts import Found, LeftOut
from unabridged.formats.office.xlsx_formulas import Area
from unabridged.formats.segment import has_words
from unabridged.formats.table import columns
from unabridged.text.xml import Element, local_name

MAX_COLUMNS = 16_384

_SHEET = r"\$?(?:'(?P<sheet>(?:[^']|'')++)'|(?P<sheet>[^\s.:'\[\]]*+))"
_CORNER = rf"{_SHEET}\.(?P<corner>[$A-Z\d]{{1,12}}+)"
_RANGE = regex.compile(rf"(?<![^\s\[]){_CORNER}(?::{_CORNER})?")
_STRING = regex.compile(r'"((?:[^"]|"")*+)"')
_REFERENCE = regex.compile(r"\[[^\[\]]*+\]")
_NAME = regex.compile(r"([\p{L}_][\w.]*+)(\()?")
# These give the same for any text as for any other.
_BLIND = regex.compile(
    r"SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNT(?:A|BLANK)?|STDEV.*|VAR.*|PRODUCT|ROUND.*|ABS|SQRT"
    r"|ROWS?|COLUMNS?|IS(?:BLANK|TEXT|NUMBER)|LARGE|SMALL|RANK"
)
_RULES = (
    "content-validation",
    "condition",
    "filter-condition",
    "source-cell-range",
    "named-expression",
)
_NAMED = {"named-range": "cell-range-address", "database-range": "target-range-address"}
_UNNAMED = regex.compile(r"(?i)(?:sheet)?\P{L}*")


class _Cell(NamedTuple):
    element: Element
    sheet: str
    rows: range
    columns: range
    """Equal cells side by side are stored as one."""

    @property
    def key(self) -> str:
        return f"{self.sheet}!{columns.letters(self.columns.start)}{self.rows.start}"

    @property
    def text(self) -> str:
        return "\n".join("".join(one.itertext()) for one in self.element.iterchildren("{*}p"))

    @property
    def is_text(self) -> bool:
        kind = self.element.get(f"{OFFICE}value-type", "string")
        return kind == "string" and not self.element.get(f"{TABLE}formula")


def read(file: InputFile) -> Document:
    archive, wanted = odf.open_archive(file), file.options.columns
    book = _Book(archive.stream(odf.CONTENT, ("table-row", *_RULES, *_NAMED)))
    whole = not wanted or "*" in wanted
    if not whole:
        if not (choices := columns.choose_each(file.name, book.sheets, wanted)):
            raise columns.no_columns(file.name, list(book.sheets.values()), wanted)
        chosen = [(sheet, cell) for sheet, own in choices.items() for cell in own.cells]
        if any(cell.source != cell.target for _, cell in chosen):
            raise InputError(
                f"{file.name}: {option('columns')} cannot fill one column of ODS from another; "
                "save it as XLSX"
            )
        book.chosen = {(sheet, cell.row, cell.source) for sheet, cell in chosen}
    names = [Passage(f"{sheet}, name", sheet, "a sheet's name") for sheet in book.sheets]
    named = [one for one in names if whole and not _UNNAMED.fullmatch(one.text)]
    kept = [one for one in names if one not in named]
    found = odf.document(file, archive, book.find, whole)
    return replace(found, kept=[*found.kept, *kept], left_out=[*found.left_out, *named])


class _Book:
    def __init__(self, elements: Iterable[Element]) -> None:
        self.sheets: dict[str, dict[int, dict[int, str]]] = defaultdict(dict)
        self.chosen: set[tuple[str, int, int]] | None = None
        self._areas: set[Area] = set()
        """Those whose wording matters. A sheet's name is empty if any sheet may be meant."""
        self._texts: set[str] = set()
        self._used: set[str] = set()
        names: dict[str, list[str]] = defaultdict(list)
        for one in _cells(elements):
            if isinstance(one, _Cell):
                self._add_cell(one)
            elif address := _NAMED.get(local_name(one)):
                names[one.get(f"{TABLE}name", "").casefold()].append(one.get(TABLE + address, ""))
            else:
                self._add_rule(one)
        for address in (one for name in self._used for one in names.get(name, ())):
            self._areas.update(_areas(address, "", relative="$" not in address.rpartition(".")[2]))
        self._rows = cache(self._rows_read)

    def find(self, styles: Styles, elements: Iterable[Element]) -> Found:
        for number, one in enumerate(_cells(elements), 1):
            if isinstance(one, _Cell):
                yield from self._cell_units(one, styles)
            elif self.chosen is None and not local_name(one.getparent()).endswith("table-cell"):
                table = next(one.iterancestors(f"{TABLE}table"), None)
                sheet = "rules" if table is None else table.get(f"{TABLE}name", "rules")
                yield from odf.units(f"{sheet}, text {number}", one, styles)

    def _cell_units(self, cell: _Cell, styles: Styles) -> Found:
        place, text = (cell.sheet, cell.rows.start, cell.columns.start), cell.text
        if self.chosen is not None and place not in self.chosen:
            yield Passage(cell.key, text, "not in the chosen columns")
        elif not cell.is_text:
            is_worded = cell.element.get(f"{OFFICE}value-type") == "string" and has_words(text)
            if is_worded and not text.startswith(("#", "Err:")):
                yield LeftOut(cell.key, text, "a formula's result")
        elif has_words(text) and self._is_read(cell):
            yield LeftOut(cell.key, text, "a formula's result may depend on its wording")
        else:
            for number, one in enumerate(list(cell.element.iterchildren("{*}p")), 1):
                key = cell.key + f", line {number}" * (number > 1)
                yield from paragraph_units(key, one, styles, running=False)

    def _add_cell(self, cell: _Cell) -> None:
        if formula := cell.element.get(f"{TABLE}formula"):
            self._add_formula(formula, cell.sheet)
        if text := cell.text:
            row = self.sheets[cell.sheet].setdefault(cell.rows.start, {})
            row[cell.columns.start] = text if cell.is_text else "="

    def _add_rule(self, element: Element) -> None:
        values = {key.rpartition("}")[2]: value for key, value in element.items()}
        code = values.get("condition") or values.get("expression") or values.get("value", "")
        self._texts |= {one.replace('""', '"').casefold() for one in _STRING.findall(code)}
        self._add_formula(f"RULE({code})", "", relative=True)
        self._areas.update(_areas(values.get("cell-range-address", ""), ""))
        if local_name(element) == "filter-condition":
            self._texts |= {one.get(f"{TABLE}value", "").casefold() for one in element.iter("{*}*")}
        elif '"' in code:  # such as a colour for the cells that hold a word
            for key, address in element.getparent().items():
                if key.endswith("}target-range-address"):
                    self._areas.update(_areas(address, ""))

    def _add_formula(self, formula: str, sheet: str, relative: bool = False) -> None:
        code = _STRING.sub('""', formula.partition("=")[2] if sheet else formula)
        bare = _REFERENCE.sub("0", code)
        found = _NAME.findall(bare)
        calls = {name.upper() for name, bracket in found if bracket}
        if calls and all(map(_BLIND.fullmatch, calls)) and not set(bare) & set("&=<>"):
            return
        self._used |= {name.casefold() for name, bracket in found if not bracket}
        self._texts |= {label.casefold() for label in regex.findall(r"'([^']++)'", bare)}
        if "INDIRECT" in calls:
            self._areas.add(Area.parse("", ""))
        for reference in _REFERENCE.findall(code):
            for area in _areas(reference, sheet, relative):
                self._areas.add(Area.parse(area.sheet, "") if "OFFSET" in calls else area)

    def _is_read(self, cell: _Cell) -> bool:
        if cell.text.strip().casefold() in self._texts:
            return True
        for column in cell.columns:
            tops, bottoms = self._rows(cell.sheet.casefold(), column)
            if (above := bisect.bisect(tops, cell.rows[-1])) and bottoms[above - 1] >= cell.rows[0]:
                return True
        return False

    def _rows_read(self, sheet: str, column: int) -> tuple[list[int], list[int]]:
        """Where each area in a column starts, and how far down it or one before it reaches."""
        own = (one for one in self._areas if one.sheet in (sheet, ""))
        spans = sorted((one.top, one.bottom) for one in own if one.left <= column <= one.right)
        return [top for top, _ in spans], list(itertools.accumulate((b for _, b in spans), max))


def _areas(address: str, sheet: str, relative: bool = False) -> Iterator[Area]:
    """A `relative` address moves with the cell that it is applied to, down its columns."""
    for found in _RANGE.finditer(address):
        sheets = {name.replace("''", "'") for name in found.captures("sheet") if name} or {sheet}
        code = ":".join(found.captures("corner"))
        if relative and not regex.search(r"\$\d", code):
            code = regex.sub(r"\d", "", code)
        yield Area.parse(sheets.pop() if len(sheets) == 1 else "", code)


def _cells(elements: Iterable[Element]) -> Iterator[_Cell | Element]:
    """The elements, with each row of a sheet as those of its cells that hold anything."""
    ends: dict[str, int] = defaultdict(lambda: 1)
    for element in elements:
        tables = list(element.iterancestors(f"{TABLE}table"))
        if local_name(element) != "table-row" or len(tables) != 1:
            yield element
            continue
        sheet, column = tables[0].get(f"{TABLE}name", "sheet"), 1
        rows = range(ends[sheet], ends[sheet] + _repeats(element, "rows"))
        ends[sheet] = rows.stop
        for cell in element.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            own = range(column, column := column + min(_repeats(cell, "columns"), MAX_COLUMNS))
            if len(cell) or cell.get(f"{TABLE}formula"):
                yield _Cell(cell, sheet, rows, own)


def _repeats(element: Element, kind: str) -> int:
    count = element.get(f"{TABLE}number-{kind}-repeated", "")
    return int(count) if regex.fullmatch(r"[1-9][0-9]{0,8}", count) else 1

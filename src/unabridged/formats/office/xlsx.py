"""XLSX. A library would lose charts and pictures in saving it, so its parts change in place."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.document import Change, Changes, Document, InputFile, Passage
from unabridged.formats.inline import compose, compose_any
from unabridged.formats.office.archive import Archive
from unabridged.formats.office.parts import Parts
from unabridged.formats.office.xlsx_book import Book, Sheet
from unabridged.formats.office.xlsx_cells import Grid, run_code
from unabridged.formats.office.xlsx_labels import label_readers, referring_parts, rename
from unabridged.formats.office.xlsx_terms import LONGEST_TITLE, MAX_CELL_CHARACTERS, Terms
from unabridged.formats.segment import Segment, has_words
from unabridged.formats.table import columns
from unabridged.formats.table.cells import beside
from unabridged.text.xml import Tree

_UNNAMED = regex.compile(r"(?i)(?:sheet|chart) ?\d*")
_SHOWN = regex.compile(r"\p{Lu}\p{Ll}{2}|\p{L}{3} \p{L}|\p{Lo}")


class _Place(NamedTuple):
    """A cell; or with no cell, an item of a list; or with no sheet either, a sheet's name."""

    sheet: Sheet | None
    cell: columns.Cell | None


def read(file: InputFile) -> Document:
    return _Workbook(file).document()


class _Workbook:
    def __init__(self, file: InputFile) -> None:
        self._file, wanted = file, file.options.columns
        self._book = book = Book(Archive(file.name, file.data, "XLSX"))
        self._whole = not wanted or "*" in wanted
        tables = {one.title: one.rows for one in book.sheets}
        self._choices = columns.choose_each(file.name, tables, wanted)
        if not self._choices or (not wanted and len(self._choices) < len(tables)):
            raise columns.no_columns(file.name, list(tables.values()), wanted)
        self._terms = Terms(book, self._choices)
        self._segments: list[Segment] = []
        self._places: list[_Place] = []
        self._kept: list[Passage] = []
        self._left_out: list[Passage] = []
        for sheet in book.sheets:
            self._read_cells(sheet)
            self._read_lists(sheet)
        self._read_titles()
        self._labels = Parts(book.archive, label_readers(book, file.target) if self._whole else ())

    def document(self) -> Document:
        labels = self._labels
        return Document(
            self._file.name,
            [*self._segments, *labels.segments],
            self._write,
            kept=[*self._kept, *labels.kept],
            left_out=[*self._left_out, *labels.left_out],
        )

    def _read_cells(self, sheet: Sheet) -> None:
        choice = self._choices.get(sheet.title, columns.Choice([], {}))
        self._kept += columns.unchosen(sheet.title, sheet.rows, choice)
        for cell in choice.cells:
            key, text = sheet.key(cell.row, cell.target), sheet.rows[cell.row][cell.source]
            if cell.source == cell.target and self._terms.is_fixed(sheet, cell.row, cell.source):
                self._left_out.append(
                    Passage(key, text, "a formula's result depends on its wording")
                )
            elif cell.target in sheet.rows[cell.row] and not sheet.text(cell.row, cell.target):
                self._left_out.append(Passage(key, text, "its cell holds a number or a formula"))
            elif segment := _segment(sheet, cell):
                limit = self._terms.longest.get(text.casefold())
                self._segments.append(segment.replace(max_length=limit) if limit else segment)
                self._places.append(_Place(sheet, cell))
        for text, key in sheet.strings.items() if self._whole else ():
            if _SHOWN.search(text) and has_words(text) and not self._terms.follows(text):
                self._left_out.append(Passage(key, text, "text in a formula"))

    def _read_lists(self, sheet: Sheet) -> None:
        for key, item in self._terms.list_items(sheet, self._whole):
            if item.casefold() in self._terms.fixed:
                self._left_out.append(
                    Passage(key, item, "a formula's result depends on its wording")
                )
            else:
                self._add(_Place(sheet, None), key, item, self._terms.longest[item.casefold()])

    def _read_titles(self) -> None:
        for title in filter(has_words, self._book.titles):
            key = f"{title}, name"
            if not self._whole or _UNNAMED.fullmatch(title):
                self._kept.append(Passage(key, title, "a sheet's name"))
            elif self._terms.is_fixed_title(title):
                self._left_out.append(
                    Passage(key, title, "a formula or a control finds it by name")
                )
            else:
                self._add(_Place(None, None), key, title, LONGEST_TITLE)

    def _add(self, place: _Place, key: str, text: str, limit: int) -> None:
        self._segments.append(Segment(key=key, source=markup.escape(text), max_length=limit))
        self._places.append(place)

    def _write(self, changes: Changes) -> bytes:
        archive, count = self._book.archive, len(self._segments)
        trees = self._labels.write(changes[count:])
        own = list(self._changed(changes[:count]))
        renaming = self._terms.renaming(
            [one for place, one in own if _is_in_place(place)],
            [one for place, one in own if not place.sheet],
        )
        grid = cache(
            lambda part: Grid(trees.setdefault(part, trees.get(part) or archive.tree(part)))
        )
        written = {id(place.sheet): place.sheet for place, _ in own if place.cell}
        for filled in filter(None, written.values()):
            for (row, column), heading in self._choices[filled.title].new_headings.items():
                grid(filled.part).put(row, column, run_code("", heading), column - 1)
        changed = {id(place): change for place, change in own}
        for place, segment in zip(self._places, self._segments, strict=True):
            sheet, cell = place
            if sheet and cell and (text := sheet.text(cell.row, cell.source)):
                change = changed.get(id(place))
                new = change and change.text
                if cell.source == cell.target:
                    new = self._terms.settled(renaming, sheet, cell, segment, change)
                if new:
                    code = text.serialise(change.segment if change else segment, new)
                    grid(sheet.part).put(cell.row, cell.target, code, cell.source)
        if any(renaming):
            for part in referring_parts(self._book):
                tree: Tree = trees.get(part) or archive.tree(part)
                if rename(tree, renaming):
                    trees[part] = tree
        source, target = self._file.source, self._file.target
        if trees and self._whole and source.right_to_left != target.right_to_left:
            for sheet in self._book.sheets:
                grid(sheet.part).set_direction(target.right_to_left)
        return archive.with_parts(trees)

    def _changed(self, changes: Changes) -> Iterator[tuple[_Place, Change]]:
        for place, found, change in zip(self._places, self._segments, changes, strict=True):
            filling = place.cell and place.cell.source != place.cell.target
            if change and change.text != (found.translation if filling else found.source):
                if len(change.segment.plain(change.text)) > MAX_CELL_CHARACTERS:
                    raise InputError(
                        f"{self._file.name}, {found.key}: too long for a cell; shorten it"
                    )
                yield place, change


def _is_in_place(place: _Place) -> bool:
    return bool(place.sheet and (not place.cell or place.cell.source == place.cell.target))


def _segment(sheet: Sheet, cell: columns.Cell) -> Segment | None:
    text = sheet.text(cell.row, cell.source)
    if not text or not (sentence := compose(text.pieces()[0])):
        return None
    segment = sentence.segment(sheet.key(cell.row, cell.target), cell.heading, running=False)
    given = sheet.text(cell.row, cell.target) if cell.source != cell.target else None
    return beside(segment, compose_any(given.pieces()[0])) if given else segment

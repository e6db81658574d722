"""The texts of a workbook that are compared or referred to, and so need one translation each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import regex

from unabridged.formats import markup
from unabridged.formats.document import Change
from unabridged.formats.office.xlsx_book import Book, Sheet
from unabridged.formats.office.xlsx_formulas import Renaming
from unabridged.formats.segment import Segment, has_words
from unabridged.formats.table.columns import Cell, Choice

LONGEST_TITLE = 31
MAX_CELL_CHARACTERS = 32_767

_LONGEST_STRING = 255
"""Of a list, a heading, or a string in a formula."""
_NOT_IN_TITLE = regex.compile(r"[\[\]:*?/\\\s]+|^'+|'+$")
# A criterion would take it for a number, a truth value, a comparison or a pattern.
_NO_TERM = regex.compile(r"(?i)\P{L}*|true|false|[<>=].*")


class Terms:
    """All texts are held in `casefold`, as Excel compares them."""

    def __init__(self, book: Book, choices: Mapping[str, Choice]) -> None:
        self._book, needs = book, book.needs
        self._read, self._inspected = cache(needs.read.rows), cache(needs.inspected.rows)
        self._headings = {
            (sheet.title, table.area.top, table.area.left + place): table
            for sheet in book.sheets
            for table in sheet.tables
            for place in range(len(table.headings))
        }
        self.fixed = set(needs.fixed)
        """Those that must stay: a formula looks inside one, or an unchosen cell has it too."""
        self._in_cells: set[str] = set()
        self._chosen_columns: set[tuple[str, int]] = set()
        for sheet in book.sheets:
            cells = choices[sheet.title].cells if sheet.title in choices else []
            chosen = {(one.row, one.source) for one in cells if one.source == one.target}
            self._chosen_columns |= {(sheet.title.casefold(), column) for _, column in chosen}
            for row, column, text in sheet.cells():
                if self._is_term(sheet, row, column):
                    free = (row, column) in chosen and not self._is_inspected(sheet, row, column)
                    (self._in_cells if free else self.fixed).add(text.casefold())
        self.longest: dict[str, int] = {}
        """For an item of a list, its share of the room that the list has."""
        for choice in (one for sheet in book.sheets for one in sheet.lists):
            room = _LONGEST_STRING - len(choice.items) + 1
            total = sum(map(len, choice.items)) or 1
            for item in choice.items:
                share = max(len(item), room * len(item) // total)
                self.longest[item.casefold()] = min(share, self.longest.get(item.casefold(), share))
        self._listed: set[str] = set()

    def is_fixed(self, sheet: Sheet, row: int, column: int) -> bool:
        return (
            self._is_term(sheet, row, column) and sheet.rows[row][column].casefold() in self.fixed
        )

    def is_fixed_title(self, title: str) -> bool:
        if self._book.needs.names_sheets:
            return True
        in_text = regex.compile(rf"(?i){regex.escape(title)}(?:'|&apos;)?!")
        archive = self._book.archive
        others = (one for one in archive.names if one.endswith(".vml") or "drawings/_rels" in one)
        texts = [
            *self._book.needs.texts,
            *(archive.read(one).decode(errors="replace") for one in others),
        ]
        return any(map(in_text.search, texts))

    def follows(self, text: str) -> bool:
        """Whether a string of a formula is translated along with a cell or a list."""
        key = text.casefold().removeprefix("<>").removeprefix("=")
        return key not in self.fixed and (key in self._in_cells or key in self._listed)

    def list_items(self, sheet: Sheet, whole: bool) -> Iterator[tuple[str, str]]:
        """The key and text of each item that no cell has, of the lists in chosen columns."""
        for key, areas, items in sheet.lists:
            if whole or any(
                title == area.sheet and area.left <= column <= area.right
                for title, column in self._chosen_columns
                for area in areas
            ):
                for number, item in enumerate(items, 1):
                    own = item.casefold()
                    if has_words(item) and own not in self._in_cells and own not in self._listed:
                        self._listed.add(own)
                        yield f"{key}, choice {number}", item

    def renaming(self, texts: Sequence[Change], titles: Sequence[Change]) -> Renaming:
        """A person's translation of a term wins over the machine's."""
        known = (self._in_cells | self._listed) - self.fixed
        wanted: dict[str, tuple[str, str]] = {}
        for old, new in _plain(sorted(texts, key=lambda change: not change.reviewed)):
            if (key := old.casefold()) in known:
                new = regex.sub(r"\s*[,\n]\s*", "; ", new) if key in self.longest else new
                wanted.setdefault(key, (old, new))
        others = {*known, *self.fixed, *self._book.needs.texts}
        terms = _distinct(wanted.values(), others, MAX_CELL_CHARACTERS)
        for choice in (one for sheet in self._book.sheets for one in sheet.lists):
            # Excel would not open the file. Some item is past its share, and so is flagged.
            if (
                len(",".join(terms.get(one.casefold(), one) for one in choice.items))
                > _LONGEST_STRING
            ):
                terms = {k: v for k, v in terms.items() if k not in map(str.casefold, choice.items)}
        names = [(old, _NOT_IN_TITLE.sub(" ", new).strip(" '")) for old, new in _plain(titles)]
        sheets = _distinct(names, map(str.casefold, self._book.titles), LONGEST_TITLE)
        by_table = {
            table.name.casefold(): own
            for table in self._headings.values()
            if (
                own := {
                    k: terms[k] for one in table.headings if (k := one.strip().casefold()) in terms
                }
            )
        }
        unnamed = {old: new for own in by_table.values() for old, new in own.items()}
        return Renaming(terms, sheets, by_table | ({"": unnamed} if unnamed else {}))

    def settled(
        self, renaming: Renaming, sheet: Sheet, cell: Cell, segment: Segment, change: Change | None
    ) -> str | None:
        """The tagged text to write in a cell, if any."""
        own = change and change.text
        if not self._is_term(sheet, cell.row, cell.source):
            return own
        if (
            change
            and change.reviewed
            and (sheet.title, cell.row, cell.source) not in self._headings
        ):
            return own
        term = renaming.texts.get(segment.plain().casefold())
        if term is None or (change and change.segment.plain(change.text) == term):
            return term and own
        return markup.escape(term)

    def _is_term(self, sheet: Sheet, row: int, column: int) -> bool:
        heading = (sheet.title, row, column) in self._headings
        read = row in self._read(sheet.title, column)
        return heading or read or self._is_inspected(sheet, row, column)

    def _is_inspected(self, sheet: Sheet, row: int, column: int) -> bool:
        return row in self._inspected(sheet.title, column)


def _plain(changes: Iterable[Change]) -> Iterator[tuple[str, str]]:
    return ((one.segment.plain(), one.segment.plain(one.text)) for one in changes)


def _distinct(
    pairs: Iterable[tuple[str, str]], others: Iterable[str], longest: int
) -> dict[str, str]:
    """New names by the old. One that is taken gets the old one after it, as in "Fertig (Done)"."""
    pairs = list(pairs)
    taken = set(others) - {old.casefold() for old, _ in pairs}
    found = {}
    for number, (old, new) in enumerate(pairs, 2):
        both = f"{old} ({new})" if _NO_TERM.fullmatch(new) else f"{new} ({old})"
        numbered = f"{new[: longest - len(str(number)) - 3]} ({number})"
        cut = new[:longest].rstrip(" '") if len(new) > longest else new
        usable = (
            one
            for one in (cut, both, numbered)
            if len(one) <= longest and not _NO_TERM.fullmatch(one)
        )
        name = next((one for one in usable if one.casefold() not in taken), old)
        taken.add(name.casefold())
        found[old.casefold()] = name
    return found

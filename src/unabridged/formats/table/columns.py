"""Finding the chosen columns of a table, and the cells in them that need translating."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from unabridged.errors import InputError, option
from unabridged.formats.document import Passage
from unabridged.formats.segment import count_words, has_words
from unabridged.text.tables import HEADER_WITHIN, heading

Rows = Mapping[int, Mapping[int, str]]
"""The text of a table's cells by row and column, both from 1."""


class NoColumns(InputError):
    tables: Sequence[Rows] = ()
    """Those that there are to choose from."""


class Cell(NamedTuple):
    row: int
    source: int
    target: int
    heading: str


class Choice(NamedTuple):
    cells: list[Cell]
    new_headings: dict[tuple[int, int], str]
    """By row and column."""


def letters(column: int) -> str:
    return letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""


def choose(name: str, rows: Rows, wanted: Sequence[str]) -> Choice | None:
    """None if the table lacks a column. Only columns that are named by heading have a header."""
    used = sorted({column for row in rows.values() for column in row})
    if "*" in wanted or (not wanted and len(used) <= 1):
        return Choice(list(_cells(rows, {column: column for column in used}, 0)), {})
    width = max(used, default=0)
    for number in [*list(rows)[:HEADER_WITHIN], 0] if wanted else []:
        header = rows.get(number, {})
        pairs = [_pair(name, one, header, width) for one in wanted]
        if all(source for source, _, _ in pairs) and (not number or any(n for _, _, n in pairs)):
            columns, new = {}, {}
            for (source, target, _), own in zip(pairs, wanted, strict=True):
                if not target:
                    target = width = width + 1
                    new[number, target] = own.partition(":")[2]
                columns[target] = source
            return Choice(list(_cells(rows, columns, number)), new if number else {})
    return None


def choose_each(name: str, sheets: Mapping[str, Rows], wanted: Sequence[str]) -> dict[str, Choice]:
    """A sheet may have only some of the headings. Empty if a column is on no sheet at all."""
    choices, missing = {}, set(wanted)
    for title, rows in sheets.items():
        own = wanted
        if not (choice := choose(name, rows, own)):
            own = [one for one in wanted if _is_headed(choose(name, rows, [one]))]
            choice = choose(name, rows, own) if own else None
        if choice:
            choices[title] = choice
            missing -= set(own)
    return {} if missing else choices


def unchosen(key: str, rows: Rows, choice: Choice) -> list[Passage]:
    """The text of all other cells, as one passage."""
    chosen = {(cell.row, column) for cell in choice.cells for column in (cell.source, cell.target)}
    others = (
        text
        for number, row in rows.items()
        for column, text in row.items()
        if (number, column) not in chosen and not text.startswith("=")
    )
    text = "\n".join(filter(count_words, others))
    return [Passage(key, text, "not in the chosen columns")] if text else []


def _is_headed(choice: Choice | None) -> bool:
    return bool(choice and any(cell.heading for cell in choice.cells))


def no_columns(name: str, tables: Sequence[Rows], wanted: Sequence[str]) -> InputError:
    firsts = (max(list(rows.values())[:HEADER_WITHIN], key=len, default={}) for rows in tables)
    known = ", ".join(dict.fromkeys(text[:30] for row in firsts for text in row.values()))[:300]
    if not known:
        return InputError(f"{name}: the table is empty")
    fault = f"no header row names {', '.join(wanted)}" if wanted else "no columns are chosen"
    error = NoColumns(f"{name}: {fault}; give {option('columns')} some of: {known}")
    error.tables = tables
    return error


def _pair(name: str, wanted: str, header: Mapping[int, str], width: int) -> tuple[int, int, bool]:
    """The source and target columns, 0 if there is none; and whether a heading named either."""
    names = [wanted] if ":" not in wanted or _headed(name, wanted, header) else wanted.split(":", 1)
    headed = [_headed(name, one, header) for one in names]
    found = [
        column or _counted(one, width + n)
        for n, (column, one) in enumerate(zip(headed, names, strict=True))
    ]
    return found[0], found[-1], bool(headed[0])


def _headed(name: str, wanted: str, header: Mapping[int, str]) -> int:
    found = [column for column, text in header.items() if heading(text) == heading(wanted) != ""]
    if len(found) > 1:
        raise InputError(
            f"{name}: two columns are called {wanted!r}; rename one, or give its letter"
        )
    return found[0] if found and not wanted.isdigit() else 0


def _counted(wanted: str, width: int) -> int:
    if regex.fullmatch(r"[0-9]{1,5}", wanted):
        return int(wanted) * (int(wanted) <= width)
    named = wanted.upper() if len(wanted) == 1 else wanted
    return next((column for column in range(1, width + 1) if letters(column) == named), 0)


def _cells(rows: Rows, sources: Mapping[int, int], header_row: int) -> Iterator[Cell]:
    header = rows.get(header_row, {})
    for number, row in rows.items():
        if number > header_row and row != header:
            for target, source in sorted(sources.items()):
                text = row.get(source, "")
                if not text.startswith("=") and has_words(text):
                    yield Cell(number, source, target, header.get(source, ""))

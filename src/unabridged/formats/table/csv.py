"""CSV and TSV. Each cell is found where it stands, so the others keep their quoting and spacing."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping

import regex

from unabridged.errors import InputError
from unabridged.formats.document import BOM, Change, Changes, Document, InputFile, Lines, splice
from unabridged.formats.segment import Segment
from unabridged.formats.table import columns
from unabridged.formats.table.cells import cell_segment, cell_text
from unabridged.text.tables import find_separator

_FORMULA_START = tuple("=+-@\t\r")
_STATED = regex.compile(r"(?i)\ufeff?sep=([\t;,|])(?![^\r\n])")
"""A first line that tells Excel the separator."""

Spans = list[tuple[int, int]]


def read(file: InputFile) -> Document:
    text = file.text()
    separator = _separator(file, text)
    rows = _texts(text, _rows(file.name, text, separator))
    choice = columns.choose(file.name, rows, file.options.columns)
    if choice is None:
        raise columns.no_columns(file.name, [rows], file.options.columns)
    segments = [_segment(cell, rows[cell.row]) for cell in choice.cells]

    def write(changes: Changes) -> bytes:
        new = {place: _as_text(title, "") for place, title in choice.new_headings.items()}
        for cell, change in zip(choice.cells, changes, strict=True):
            row = rows[cell.row]
            if change and (own := _serialised(cell, row, change)) != row.get(cell.target):
                new[cell.row, cell.target] = _as_text(own, row[cell.source])
        # A new column reaches through every row, so that all stay equally long.
        for (first, column), number in itertools.product(choice.new_headings, rows):
            if number > first:
                new.setdefault((number, column), "")
        spans = dict(enumerate(_rows(file.name, text, separator), 1))
        written = splice(text, _edits(text, spans, new, separator))
        # Without the mark, Excel would read the file in the encoding that it had.
        recoded = codecs.lookup(file.encoding or "utf-8").name != "utf-8"
        return (BOM + written.removeprefix(BOM) if recoded else written).encode()

    return Document(file.name, segments, write, kept=columns.unchosen("other cells", rows, choice))


def _segment(cell: columns.Cell, row: Mapping[int, str]) -> Segment:
    given = None if cell.source == cell.target else row.get(cell.target)
    key = f"{columns.letters(cell.target)}{cell.row}"
    return cell_segment(key, cell.heading, row[cell.source], given)


def _serialised(cell: columns.Cell, row: Mapping[int, str], change: Change) -> str:
    if cell.target in row and change.text == _segment(cell, row).translation:
        return row[cell.target]
    return cell_text(row[cell.source], change)


def _edits(
    text: str, spans: dict[int, Spans], new: dict[tuple[int, int], str], separator: str
) -> Iterator[tuple[int, int, str]]:
    widths = {number: len(row) for number, row in spans.items()}
    for (number, column), value in sorted(new.items()):
        row = spans[number]
        start, end = row[column - 1] if column <= len(row) else (row[-1][1], row[-1][1])
        old = text[start:end]
        value = value.replace("\t", " ") if separator == "\t" else value
        # A sign that is new to the cell might be taken for the file's separator.
        misleads = separator != "\t" and set(value) & set("\t;,|") - set(old)
        if misleads or (old.lstrip(" ").startswith('"') and old.rstrip(" ").endswith('"')):
            code = _quoted(value, separator, csv.QUOTE_ALL)
        else:
            lead = len(old) - len(old.lstrip())
            code = _quoted(value, separator, csv.QUOTE_MINIMAL) if value else ""
            code = (
                code if code.startswith('"') else old[:lead] + code + old[lead + len(old.strip()) :]
            )
        yield start, end, separator * (column - widths[number]) + code
        widths[number] = max(widths[number], column)


def _quoted(value: str, separator: str, quoting: int) -> str:
    csv.writer(line := io.StringIO(), delimiter=separator, quoting=quoting).writerow([value])  # type: ignore[arg-type]
    return line.getvalue().removesuffix("\r\n")


def _as_text(text: str, source: str) -> str:
    """With an apostrophe if a spreadsheet would run it. A list's dash that the source has stays."""
    harmless = text[:1] == source[:1] and not set(text) & set("=(|!")
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_START) and not harmless else text


def _separator(file: InputFile, text: str) -> str:
    wanted = file.options.columns

    def has_header(sample: list[list[str]]) -> bool:
        rows = {n: dict(enumerate(row, 1)) for n, row in enumerate(sample, 1) if any(row)}
        return bool(wanted and columns.choose(file.name, rows, wanted))

    tabbed = (file.options.format or file.name).lower().endswith(("tsv", "tsv.gz"))
    if tabbed and "\t" in text:
        return "\t"
    if stated := _STATED.match(text):
        return str(stated[1])
    return find_separator(text, has_header, "\t" if tabbed else ",")


def _rows(name: str, text: str, separator: str) -> Iterator[Spans]:
    end = rf"(?=[{separator}\r\n]|\Z)"
    # Tab-separated corpora have no quoting, so there a lone quotation mark is only text.
    inside = r'[^"\t]' if separator == "\t" else '[^"]'
    bare = "" if separator == "\t" else '(?! *")'
    cell = regex.compile(
        rf'(?: *+"(?:{inside}++|"")*+" *+{end}|{bare}[^{separator}\r\n]*+)'
        rf"(?P<end>[{separator}]|\r\n?|\n|\Z)"
    )
    row: Spans = []
    at = int(text.startswith(BOM))
    while at < len(text) or row:
        if not (found := cell.match(text, at)):
            raise InputError(
                f"{name}, {Lines(text).key(at)}: a quoted cell does not end properly; double any "
                "quotation mark inside it"
            )
        row.append((at, found.start("end")))
        at = found.end()
        if found["end"] != separator:
            yield row
            row = []


def _texts(text: str, spans: Iterable[Spans]) -> columns.Rows:
    rows = {}
    for number, row in enumerate(spans, 1):
        cells = {
            column: _unquoted(text[start:end].strip()) for column, (start, end) in enumerate(row, 1)
        }
        filled = {column: cell for column, cell in cells.items() if cell}
        if filled and not (number == 1 and _STATED.match(text)):
            rows[number] = filled
    return rows


def _unquoted(code: str) -> str:
    quoted = regex.fullmatch(r'"((?:[^"]++|"")*+)"', code)
    return str(quoted[1].replace('""', '"').strip()) if quoted else code

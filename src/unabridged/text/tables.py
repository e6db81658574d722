"""CSV and TSV files as spreadsheets save them, read by the names in their header."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from unabridged.errors import InputError
from unabridged.text.lines import read_lines

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 100_000
HEADER_WITHIN = 30
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_QUOTED_CELL = re.compile(
    rf'(?<![^{_SEPARATORS}\r\n\ufeff]) *+"(?:[^"]++|"")*+" *+(?![^{_SEPARATORS}\r\n])'
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")

# What we call a column -> the headings that mean it, the preferred one first.
Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Row:
    """The wanted cells of one row, and where it stands, for messages."""

    cells: dict[str, str]
    place: str

    def number(self, column: str) -> float:
        """A cell as a number, with a decimal point or a decimal comma."""
        written = self.cells[column].strip().replace("\N{MINUS SIGN}", "-")
        value = float(written.replace(",", ".")) if _NUMBER.fullmatch(written) else math.nan
        if not math.isfinite(value):
            raise InputError(
                f"{self.place}: the {column} is {written!r}; write a plain number such as 72.5"
            )
        return value


def find_separator(
    text: str, has_header: Callable[[list[list[str]]], bool] = lambda _: False, usual: str = ""
) -> str:
    """The separator under which the first rows have the wanted header, and most are equally long.

    A table that may have one column has its `usual` one, unless most rows agree on another.
    """

    sample = text[:_SAMPLE_CHARACTERS]
    # What stands inside a quoted cell separates nothing.
    lines = _QUOTED_CELL.sub('""', sample).replace("\r", "\n").split("\n")
    lines = list(filter(None, lines))[:_SAMPLE_ROWS]

    def merit(separator: str) -> tuple[bool, int, int]:
        stream, quote = io.StringIO(sample, newline=""), None if separator == "\t" else '"'
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, quotechar=quote)
        widths = Counter(line.count(separator) for line in lines if separator in line)
        even = max(widths.values(), default=0)
        is_headed = has_header(list(islice(reader, _SAMPLE_ROWS)))
        after_quotes = sum(f'""{separator}' in line for line in lines)
        return is_headed, even if not usual or 2 * even > len(lines) else 0, after_quotes

    return max(usual + _SEPARATORS, key=merit)


def read_table(
    path: Path, required: Columns, optional: Columns | None = None, encoding: str = "utf-8"
) -> list[Row]:
    """The rows under the first line that names every required column.

    That line also settles the separator. Titles above it, empty rows and repeats of it are skipped.
    """
    lines = _lines(path, encoding)
    separator = find_separator(
        "\n".join(lines[:_SAMPLE_ROWS]), lambda rows: bool(_find_header(rows, required))
    )
    titles = (
        next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
        for line in lines
    )
    if not (found := _find_header(titles, required)):
        wanted_names = " and ".join(f"{names[0]!r}" for names in required.values())
        raise InputError(
            f"{path}: no header row was found; add one that names the columns {wanted_names}, "
            "separated by tabs, commas or semicolons"
        )
    start, header = found
    places = _locate({**required, **(optional or {})}, header)
    for place in places.values():
        if header.count(header[place]) > 1:
            raise InputError(f"{path}: two columns are called {header[place]!r}; rename one")
    rows = []
    for number, cells in _split(path, lines, start + 1, separator, len(header)):
        if not "".join(cells).strip() or [*map(heading, cells)] == header:
            continue
        if len(cells) <= max(places.values()) or "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} headings; "
                f"complete or remove the row, and put quotes around text that holds {separator!r}"
            )
        wanted = {name: cells[place].strip() for name, place in places.items()}
        rows.append(Row(wanted, f"{path}, line {number}"))
    return rows


def read_rows(path: Path, encoding: str = "utf-8") -> list[tuple[int, list[str]]]:
    """Each row that is not empty, after its line's number, for a table that may have no header.

    Empty cells at a row's end are left out.
    """
    lines = _lines(path, encoding)
    separator = find_separator("\n".join(lines[:_SAMPLE_ROWS]))
    rows = []
    for number, cells in _split(path, lines, 0, separator, 2):
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].lower().startswith("sep="):
            rows.append((number, cells))
    return rows


def text_cell(text: str) -> str:
    """Text on one line, marked with an apostrophe where a spreadsheet would run it as a formula."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def _lines(path: Path, encoding: str) -> list[str]:
    lines = list(read_lines(path, encoding))
    if any("\r" in line for line in lines[:HEADER_WITHIN]):
        raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF ends")
    return lines


def _find_header(rows: Iterable[list[str]], required: Columns) -> tuple[int, list[str]] | None:
    for index, row in enumerate(islice(rows, HEADER_WITHIN)):
        if len(_locate(required, header := [*map(heading, row)])) == len(required):
            return index, header
    return None


def heading(cell: str) -> str:
    """A column's name as it is compared: `Post-Edit` and `post edit` are `post_edit`."""
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def _locate(columns: Columns, header: list[str]) -> dict[str, int]:
    found = {
        name: [header.index(one) for one in map(heading, names) if one in header]
        for name, names in columns.items()
    }
    return {name: places[0] for name, places in found.items() if places}


def _split(
    path: Path, lines: list[str], start: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of the line where it starts."""
    body = lines[start:]
    if separator == "\t" and all(line.count("\t") >= width - 1 for line in body if line.strip()):
        rows = [line.split("\t") for line in body]
        if not is_quoted(cell for row in rows for cell in row):
            return enumerate(rows, start + 1)
    return split_quoted(path, body, separator, start, width)


def is_quoted(cells: Iterable[str]) -> bool:
    """Corpora are tab-separated with no quoting, so there a lone quotation mark is only text."""
    return all(_QUOTED.fullmatch(cell) for cell in cells if '"' in cell)


def split_quoted(
    path: Path, lines: Iterable[str], separator: str, start: int = 0, width: int = 2
) -> Iterator[tuple[int, list[str]]]:
    """As a stream, the rows of lines in which quotation marks enclose cells."""
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: {error}; check the quotation marks, and that every row "
            f"has {width} cells"
        ) from None

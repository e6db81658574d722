"""Reading a parallel corpus as a stream: two files, or one table, TMX, JSON Lines or Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from unabridged.corpus.columns import Sides, names_languages
from unabridged.errors import ConfigError, InputError, require
from unabridged.text import tables
from unabridged.text.lines import (
    READ_ERRORS,
    check_equal_lengths,
    check_rereadable,
    format_suffix,
    is_text,
    open_binary,
    read_lines,
    wrong_encoding,
)
from unabridged.text.tmx import stream_tmx

UNREADABLE = {
    "bad_bytes": "the line has NUL, or bytes that are not of its encoding",
    "malformed": "the row lacks a side, has too many cells, or is not JSON",
}
TABLES, JSON_LINES = (".tsv", ".tab", ".csv"), (".jsonl", ".ndjson", ".json")
ONE_FILE = (*TABLES, *JSON_LINES, ".tmx", ".parquet")
"""The endings of a file that holds both sides."""

_SAMPLE_ROWS = 200
_PARQUET_ROWS = 4096
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')


class Row(NamedTuple):
    line: int
    """From 1. In TMX it counts units, and in Parquet rows."""
    source: str
    target: str
    fault: str | None = None
    """One of `UNREADABLE`."""


@dataclass(frozen=True)
class Corpus:
    """It can be read more than once. Each pass yields (source, target), but for unreadable rows."""

    files: tuple[Path, ...]
    sides: Sides = field(default_factory=Sides)
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if len(self.files) not in (1, 2):
            raise ConfigError(f"a corpus is one file or two, and {len(self.files)} were given")

    def __str__(self) -> str:
        return " and ".join(map(str, self.files))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((row.source, row.target) for row in self.rows() if row.fault is None)

    def rows(self) -> Iterator[Row]:
        """Every row. What is wrong with a file as a whole is raised before the first."""
        suffix = self._suffix
        if len(self.files) == 2:
            pairs = zip(*map(self._lines, self.files), strict=True)
            return (_row(number, *pair) for number, pair in enumerate(pairs, 1))
        if suffix == ".tmx":
            return self._units()
        if suffix == ".parquet":
            return self._records(enumerate(_parquet_records(self.files[0]), 1))
        if suffix in JSON_LINES:
            lines = enumerate(self._lines(self.files[0]), 1)
            return self._records((number, _parsed(line)) for number, line in lines if line.strip())
        return self._table()

    @cached_property
    def _suffix(self) -> str:
        """That of the first file, once the files are known to be fit to read."""
        for path in self.files:
            check_rereadable(path)
        whole = [path for path in self.files if format_suffix(path) in (".tmx", ".parquet")]
        if whole and len(self.files) == 2:
            raise ConfigError(f"{whole[0]} holds both sides; give it alone")
        if not whole:
            check_equal_lengths(self.files, [self._count_lines(path) for path in self.files])
        return format_suffix(self.files[0])

    def _lines(self, path: Path) -> Iterator[str]:
        return read_lines(path, self.encoding, strict=False)

    def _count_lines(self, path: Path) -> int:
        """Refuse a file that is in another encoding throughout, as dropping would gut it."""
        count = bad = first = accented = 0
        for count, line in enumerate(self._lines(path), 1):
            if not is_text(line):
                bad, first = bad + 1, first or count
            elif not line.isascii():
                accented += 1
        if bad and (bad == count or bad > max(3, count / 5, 10 * accented)):
            raise wrong_encoding(str(path), first, self.encoding)
        return count

    def _units(self) -> Iterator[Row]:
        path, source, target = self.files[0], self.sides.source, self.sides.target
        if source is None or target is None:
            raise ConfigError(f"say which languages of {path} to read, with --from and --to")
        pairs = enumerate(stream_tmx(path, source, target), 1)
        return (_row(number, *map(_one_line, pair or ("", ""))) for number, pair in pairs)

    def _records(self, records: Iterator[tuple[int, Any]]) -> Iterator[Row]:
        """The first few settle the keys."""
        flat = ((number, record, _flattened(record)) for number, record in records)
        sample = list(islice(flat, _SAMPLE_ROWS))
        if not sample:
            return
        keys = list(dict.fromkeys(key for *_, fields in sample for key in fields))
        if not keys:
            raise InputError(f"{self}: no line is a JSON object; write one object on each line")
        if not (places := self.sides.among(keys)):
            raise self._no_sides(keys)
        for number, record, fields in chain(sample, flat):
            source, target = (fields.get(keys[place], ()) for place in places)
            if isinstance(source, str | None) and isinstance(target, str | None):
                yield _row(number, _one_line(source or ""), _one_line(target or ""))
            else:
                yield _row(number, str(record), "", "malformed")

    def _table(self) -> Iterator[Row]:
        start, (source, target), header = self._layout
        width = max(len(header), source + 1, target + 1)
        for number, cells in self._cells():
            if number <= start or (header and cells == header):
                continue
            if len(cells) <= max(source, target):
                yield _row(number, " ".join(cells), "", "malformed")
            elif not self.sides.numbers and "".join(cells[width:]).strip():
                # A separator inside a text has moved the cells after it.
                yield _row(number, " ".join(cells), "", "malformed")
            else:
                yield _row(number, _one_line(cells[source]), _one_line(cells[target]))

    @cached_property
    def _layout(self) -> tuple[int, tuple[int, int], list[str]]:
        """The line of the header or 0, the places of the two sides, and the header."""
        sample, numbers = list(islice(self._cells(), _SAMPLE_ROWS)), self.sides.numbers
        widths = sorted(max(n for n, c in enumerate(row, 1) if c.strip()) for _, row in sample)
        usual = widths[len(widths) // 2] if widths else 2
        for number, cells in sample[: tables.HEADER_WITHIN]:
            if places := self.sides.among(cells):
                return number, numbers or places, cells
            if names_languages(cells):
                if not numbers:
                    raise self._no_sides(cells)
                return number, numbers, cells
            if len(cells) >= usual and all(map(str.strip, cells[:usual])):
                break  # Only a title may stand above a header, and this is a whole row.
        if usual < 2:
            raise InputError(
                f"{self} has one column; give its translation too, or one file of TSV, TMX, "
                "JSON Lines or Parquet"
            )
        if not numbers and (usual > 2 or self.sides.columns):
            raise self._no_sides(sample[0][1] if sample else [])
        return 0, numbers or (0, 1), []

    def _cells(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, after the number of its line."""
        path = self.files[0]
        separator, quoted = self._dialect
        if quoted:
            rows = tables.split_quoted(path, self._lines(path), separator)
        else:
            rows = enumerate((line.split(separator) for line in self._lines(path)), 1)
        return ((number, cells) for number, cells in rows if "".join(cells).strip())

    @cached_property
    def _dialect(self) -> tuple[str, bool]:
        """The separator, and whether quotation marks enclose cells."""
        path = self.files[0]
        sample = [line for line in islice(self._lines(path), _SAMPLE_ROWS) if line.strip()]
        if any("\r" in line for line in sample[:1]):
            raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF ends")
        tabbed = 2 * sum("\t" in line for line in sample) >= len(sample)
        # The commas of a lone file of sentences must not be taken for separators.
        if not tabbed and format_suffix(path) in TABLES:
            return tables.find_separator("\n".join(sample)), True
        if sample and all(line.startswith('"') for line in sample):
            return "\t", tables.is_quoted(cell for line in sample for cell in line.split("\t"))
        if _has_spanning_cells(sample):
            return "\t", True
        # Other writers quote only a cell that needs it. Marks around any other are its own.
        needed = False
        for line in self._lines(path):
            for cell in line.split("\t") if '"' in line else ():
                needed = '"' not in cell or (tables.is_quoted([cell]) and _needs_quotes(cell[1:-1]))
                if not needed:
                    return "\t", False
        return "\t", needed

    def _no_sides(self, names: Sequence[str]) -> InputError:
        shown = ", ".join(repr(name[:30]) for name in names[:12])
        return InputError(
            f"{self}: cannot tell the source and the target among {shown}; check --from and --to, "
            "or name the two with --columns, which in a table may be numbers, such as 2,4"
        )


def read_texts(path: Path, sides: Sides, encoding: str) -> Iterator[str]:
    """The lines of a file of one language, or both sides of a file that has two."""
    if format_suffix(path) in ONE_FILE:
        return chain.from_iterable(Corpus((path,), sides, encoding))
    return read_lines(path, encoding, strict=False)


def _row(number: int, source: str, target: str, fault: str | None = None) -> Row:
    if is_text(source) and is_text(target):
        return Row(number, source, target, fault)
    shown = (text.encode(errors="replace").decode().replace("\0", "?") for text in (source, target))
    return Row(number, next(shown), next(shown), "bad_bytes")


def _has_spanning_cells(lines: Sequence[str]) -> bool:
    """Whether quotation marks enclose tabs or line breaks, and only then are the rows even."""
    bare = _QUOTED_CELL.sub("", "\n".join(lines))
    before, after = ({line.count("\t") for line in rows} for rows in (lines, bare.split("\n")))
    return '"' not in bare and len(after) == 1 < len(before)


def _needs_quotes(text: str) -> bool:
    return any(mark in text for mark in '",;')


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()


def _parsed(line: str) -> Any:
    """A line that is not JSON stays as it is."""
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return line


def _flattened(record: Any) -> Mapping[str, Any]:
    """The keys of a `translation` object, as on the Hugging Face hub, stand beside the others."""
    if not isinstance(record, dict):
        return {}
    inner = record.get("translation")
    if not isinstance(inner, dict):
        return record
    return inner | {key: record[key] for key in record if key not in (*inner, "translation")}


def _parquet_records(path: Path) -> Iterable[dict[str, Any]]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with open_binary(path) as stream:
            for batch in parquet.ParquetFile(stream).iter_batches(_PARQUET_ROWS):
                yield from batch.to_pylist()
    except (arrow.ArrowException, UnicodeError, *READ_ERRORS) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path} as Parquet: {reason}; check the file") from None

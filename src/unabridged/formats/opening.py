"""The formats by suffix, and opening a file as one of them."""

import importlib
from dataclasses import replace
from pathlib import PurePath
from typing import Literal, NamedTuple

from unabridged.errors import ConfigError, InputError, require
from unabridged.formats.document import Document, InputFile
from unabridged.formats.options import FileOptions
from unabridged.text.languages import Language

MAX_FILE_BYTES = 50_000_000

_OFFICE = "application/vnd.openxmlformats-officedocument"


class Format(NamedTuple):
    name: str
    module: str
    """Its `read` turns a `InputFile` into a `Document`."""
    media_type: str
    library: str | None = None
    kind: Literal["document", "keyed", "bilingual"] = "document"
    """How a translation is found again: by its place, by its key, or beside its source."""


_PO = Format("po", "catalogue.po", "text/x-gettext-translation", "polib", "bilingual")
_XLIFF = Format("xliff", "catalogue.xliff", "application/xliff+xml", kind="bilingual")
_JSON = Format("json", "catalogue.json", "application/json", kind="keyed")
_HTML = Format("html", "prose.html", "text/html")
_MARKDOWN = Format("markdown", "prose.markdown", "text/markdown", "markdown_it")
FORMATS = {
    ".txt": Format("text", "prose.plain", "text/plain"),
    ".po": _PO,
    ".pot": _PO,
    ".xlf": _XLIFF,
    ".xliff": _XLIFF,
    ".json": _JSON,
    ".arb": _JSON,
    ".srt": Format("srt", "prose.subtitles", "application/x-subrip", "pysubs2"),
    ".vtt": Format("vtt", "prose.subtitles", "text/vtt", "pysubs2"),
    ".html": _HTML,
    ".htm": _HTML,
    ".xhtml": _HTML._replace(media_type="application/xhtml+xml"),
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".docx": Format("docx", "office.docx", f"{_OFFICE}.wordprocessingml.document", "docx"),
    ".csv": Format("csv", "table.csv", "text/csv"),
    ".tsv": Format("tsv", "table.csv", "text/tab-separated-values"),
    ".xlsx": Format("xlsx", "office.xlsx", f"{_OFFICE}.spreadsheetml.sheet", "openpyxl"),
}
SUFFIXES = tuple(FORMATS)


def format_of(name: str, wanted: str | None = None) -> Format | None:
    """The format that is asked for by its name or suffix, or else that of the file's name."""
    if wanted is None:
        return FORMATS.get(PurePath(name).suffix.lower())
    by_name = {one.name: one for one in reversed(FORMATS.values())}
    if found := FORMATS.get("." + wanted.lower().lstrip(".")) or by_name.get(wanted.lower()):
        return found
    raise ConfigError(f"format is {wanted!r}; use one of {', '.join(sorted(by_name))}")


def output_name(name: str) -> str:
    """A template's translation is a catalogue."""
    return name[:-1] if name.lower().endswith(".pot") else name


def open_document(
    name: str,
    data: bytes,
    source: Language,
    target: Language,
    options: FileOptions | None = None,
    encoding: str = "utf-8",
) -> Document:
    """Read a file's bytes. The same bytes and options always give the same segments."""
    return read(InputFile(name, data, source, target, options or FileOptions(), encoding))


def read(file: InputFile) -> Document:
    found = format_of(file.name, file.options.format)
    if found is None:
        raise InputError(f"{file.name}: this format is not supported; use {', '.join(SUFFIXES)}")
    if len(file.data) > MAX_FILE_BYTES:
        raise InputError(f"{file.name}: over {MAX_FILE_BYTES // 10**6} MB; split the file")
    if found.library:
        require(found.library, "files")
    document: Document = importlib.import_module(f"{__package__}.{found.module}").read(file)
    return replace(document, media_type=found.media_type, output_name=output_name(file.name))
